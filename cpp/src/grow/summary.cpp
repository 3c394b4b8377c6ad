#include "grow/summary.hpp"

#include <algorithm>

#include "model/impurity.hpp"

namespace bagwood {

Summariser::Summariser(const InBagSample& data, Criterion criterion)
    : data_(data), criterion_(criterion), prediction_(data.shape().width()) {}

void Summariser::summarise(int begin, int size) {
  rows_ = data_.rows() + begin;
  tags_ = data_.tags() + begin;
  size_ = size;
  double total = 0;
  for (int i = 0; i < size; ++i) total += weight(i);
  statistics_ = {size, total, 0};

  const std::size_t outputs = data_.shape().outputs;
  if (data_.shape().is_classifier()) {
    summarise_classes();
  } else {
    const double scale = scale_to_bits(total, 0);  // Keeps products finite, and rounds nothing.
    for (std::size_t output = 0; output < outputs; ++output) {
      const double* values = data_.values(output);
      const double prediction = prediction_[output] = centre(output);
      double deviations = 0;
      for (int i = 0; i < size; ++i) {
        deviations += weight(i) * scale * deviation(criterion_, values[rows_[i]], prediction);
      }
      statistics_.impurity += deviations / (total * scale);
    }
  }
  statistics_.impurity /= static_cast<double>(outputs);
}

void Summariser::summarise_classes() {
  shares_.clear();
  const std::int32_t first_label = tags_[0] >> data_.label_shift();
  if (data_.shape().outputs == 1 && first_label == tags_[size_ - 1] >> data_.label_shift()) {
    shares_.push_back({static_cast<std::uint32_t>(first_label), 1});
    return;
  }
  for (int i = 0; i < size_;) {
    const std::int32_t label = tags_[i] >> data_.label_shift();
    double class_weight = 0;
    for (; i < size_ && tags_[i] >> data_.label_shift() == label; ++i) class_weight += weight(i);
    shares_.push_back({static_cast<std::uint32_t>(label), class_weight});
  }
  for (std::size_t output = 1; output < data_.shape().outputs; ++output) {
    const std::int32_t* labels = data_.labels(output);
    const auto first = static_cast<std::ptrdiff_t>(shares_.size());
    for (int i = 0; i < size_; ++i) {
      const auto column = static_cast<std::uint32_t>(labels[rows_[i]]);
      if (prediction_[column] == 0) shares_.push_back({column, 0});
      prediction_[column] += weight(i);
    }
    std::sort(shares_.begin() + first, shares_.end(),
              [](const Share& a, const Share& b) { return a.column < b.column; });
    for (auto share = shares_.begin() + first; share != shares_.end(); ++share) {
      share->probability = std::exchange(prediction_[share->column], 0);
    }
  }
  for (Share& share : shares_) {
    share.probability /= statistics_.weight;
    statistics_.impurity += class_impurity(criterion_, share.probability);
  }
}

/// A mean is taken from the target nearest 0, or from 0 if they lie on both sides of it. Equal
/// targets then give exactly their value, and an offset costs no precision.
double Summariser::centre(std::size_t output) {
  const double* values = data_.values(output);
  if (criterion_ == Criterion::absolute_error) return weighted_median(values);
  const auto by_value = [&](std::int32_t a, std::int32_t b) { return values[a] < values[b]; };
  const auto [least, greatest] = output == 0 ? std::pair(rows_, rows_ + size_ - 1)
                                             : std::minmax_element(rows_, rows_ + size_, by_value);
  const double origin = std::clamp(0.0, values[*least], values[*greatest]);
  const double scale = scale_to_bits(statistics_.weight, 0);
  double excess = 0;
  for (int i = 0; i < size_; ++i) excess += weight(i) * scale * (values[rows_[i]] - origin);
  return origin + excess / (statistics_.weight * scale);
}

/// Midway between two values if the weight divides exactly there.
double Summariser::weighted_median(const double* values) {
  by_value_.clear();
  for (int i = 0; i < size_; ++i) by_value_.emplace_back(values[rows_[i]], weight(i));
  const auto by_first = [](const auto& a, const auto& b) { return a.first < b.first; };
  if (!std::is_sorted(by_value_.begin(), by_value_.end(), by_first)) {
    std::sort(by_value_.begin(), by_value_.end());
  }
  const double half = statistics_.weight / 2;
  const double rounding = data_.real_weights() != nullptr ? half * size_ * 0x1p-52 : 0;
  double so_far = 0;
  for (int i = 0; i + 1 < size_; ++i) {
    so_far += by_value_[i].second;
    if (so_far > half + rounding) return by_value_[i].first;
    if (so_far >= half - rounding) return (by_value_[i].first + by_value_[i + 1].first) / 2;
  }
  return by_value_.back().first;
}

double Summariser::level() const {
  if (!data_.shape().is_classifier()) return prediction_[0];
  return shares_.back().column == 1 ? shares_.back().probability : 0;
}

void Summariser::clip_level(double lower, double upper) {
  const double clipped = std::clamp(level(), lower, upper);
  if (clipped == level()) return;
  if (data_.shape().is_classifier()) {
    shares_ = {{0, 1 - clipped}, {1, clipped}};
  } else {
    prediction_[0] = clipped;
  }
}

void Summariser::write_leaf(TreeWriter& writer) const {
  if (data_.shape().is_classifier()) {
    writer.shares_leaf(shares_, statistics_);
  } else {
    writer.leaf(prediction_.data(), statistics_);
  }
}

Summary Summariser::summary() const {
  Summary summary{statistics_, prediction_};
  for (const Share& share : shares_) summary.prediction[share.column] = share.probability;
  return summary;
}

void Summariser::describe(TreeWriter& writer) {
  for (const Share& share : shares_) prediction_[share.column] = share.probability;
  writer.describe(statistics_, prediction_.data());
  for (const Share& share : shares_) prediction_[share.column] = 0;
}

}  // namespace bagwood
