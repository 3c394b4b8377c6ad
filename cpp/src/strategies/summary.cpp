#include "strategies/summary.hpp"

#include <algorithm>

#include "model/impurity.hpp"

namespace bagwood {
namespace {

Statistics count(const NodeSample& node) {
  double total = 0;
  for (int i = 0; i < node.size(); ++i) total += node.weight(i);
  return {node.size(), total, 0};
}

}  // namespace

ClassSummariser::ClassSummariser(const InBagSample& data, Criterion criterion, Pacer& pacer)
    : data_(data), criterion_(criterion), pacer_(pacer), by_column_(data.shape().width()) {}

void ClassSummariser::summarise(const Run& run) {
  const NodeSample node(data_, run);
  const auto label = [tags = data_.tags() + run.begin, shift = data_.label_shift()](int i) {
    return static_cast<std::uint32_t>(tags[i] >> shift);
  };
  const std::size_t outputs = data_.shape().outputs;
  statistics_ = count(node);
  shares_.clear();
  if (outputs == 1 && label(0) == label(run.size - 1)) {
    shares_.push_back({label(0), 1});
    statistics_.weight *= data_.weight_unit();
    return;
  }
  for (int i = 0; i < run.size;) {
    Share share{label(i), 0};
    for (; i < run.size && label(i) == share.column; ++i) share.probability += node.weight(i);
    shares_.push_back(share);
  }
  for (std::size_t output = 1; output < outputs; ++output) add_later_output(run, output);
  for (Share& share : shares_) {
    share.probability /= statistics_.weight;
    statistics_.impurity += class_impurity(criterion_, share.probability);
  }
  statistics_.impurity /= static_cast<double>(outputs);
  statistics_.weight *= data_.weight_unit();
}

/// Adds the weights of its classes, which are not in runs as the first output's are.
void ClassSummariser::add_later_output(const Run& run, std::size_t output) {
  const NodeSample node(data_, run);
  const std::int32_t* rows = data_.rows() + run.begin;
  const std::int32_t* labels = data_.labels(output);
  pacer_.add(run.size);
  const auto first = static_cast<std::ptrdiff_t>(shares_.size());
  for (int i = 0; i < run.size; ++i) {
    const auto column = static_cast<std::uint32_t>(labels[rows[i]]);
    if (by_column_[column] == 0) shares_.push_back({column, 0});
    by_column_[column] += node.weight(i);
  }
  std::sort(shares_.begin() + first, shares_.end(),
            [](const Share& a, const Share& b) { return a.column < b.column; });
  for (auto share = shares_.begin() + first; share != shares_.end(); ++share) {
    share->probability = std::exchange(by_column_[share->column], 0);
  }
}

Summary ClassSummariser::summary() const {
  Summary summary{statistics_, by_column_};
  for (const Share& share : shares_) summary.prediction[share.column] = share.probability;
  return summary;
}

void ClassSummariser::describe(TreeWriter& writer) {
  for (const Share& share : shares_) by_column_[share.column] = share.probability;
  writer.describe(statistics_, by_column_.data());
  for (const Share& share : shares_) by_column_[share.column] = 0;
}

ValueSummariser::ValueSummariser(const InBagSample& data, Criterion criterion, Pacer& pacer)
    : data_(data), criterion_(criterion), pacer_(pacer), prediction_(data.shape().outputs) {}

void ValueSummariser::summarise(const Run& run) {
  const NodeSample node(data_, run);
  statistics_ = count(node);
  // The scale keeps products finite, and rounds nothing.
  const double scale = scale_to_bits(statistics_.weight, 0);
  for (std::size_t output = 0; output < prediction_.size(); ++output) {
    const double prediction = prediction_[output] = criterion_ == Criterion::absolute_error
                                                        ? weighted_median(node, output)
                                                        : mean(node, output);
    double deviations = 0;
    for (int i = 0; i < node.size(); ++i) {
      deviations +=
          node.weight(i) * scale * deviation(criterion_, node.target(i, output), prediction);
    }
    statistics_.impurity += deviations / (statistics_.weight * scale);
  }
  statistics_.impurity /= static_cast<double>(prediction_.size());
  statistics_.weight *= data_.weight_unit();
}

/// A mean is taken from the target nearest 0, or from 0 if they lie on both sides of it. Equal
/// targets then give exactly their value, and an offset costs no precision.
double ValueSummariser::mean(const NodeSample& node, std::size_t output) const {
  double least = node.target(0, output);
  double greatest = node.target(node.size() - 1, output);
  for (int i = 0; output > 0 && i < node.size(); ++i) {  // Only the first output is sorted.
    least = std::min(least, node.target(i, output));
    greatest = std::max(greatest, node.target(i, output));
  }
  const double base = std::clamp(0.0, least, greatest);
  const double scale = scale_to_bits(statistics_.weight, 0);
  double excess = 0;
  for (int i = 0; i < node.size(); ++i) {
    excess += node.weight(i) * scale * (node.target(i, output) - base);
  }
  return base + excess / (statistics_.weight * scale);
}

/// Midway between two values if the weight divides exactly there.
double ValueSummariser::weighted_median(const NodeSample& node, std::size_t output) {
  const int size = node.size();
  pacer_.add(std::int64_t{16} * size);
  by_value_.clear();
  for (int i = 0; i < size; ++i) by_value_.emplace_back(node.target(i, output), node.weight(i));
  const auto by_first = [](const auto& a, const auto& b) { return a.first < b.first; };
  if (!std::is_sorted(by_value_.begin(), by_value_.end(), by_first)) {
    std::sort(by_value_.begin(), by_value_.end());
  }
  const double half = statistics_.weight / 2;
  const double rounding = data_.real_weights() != nullptr ? half * size * 0x1p-52 : 0;
  double so_far = 0;
  for (int i = 0; i + 1 < size; ++i) {
    so_far += by_value_[i].second;
    if (so_far > half + rounding) return by_value_[i].first;
    if (so_far >= half - rounding) return (by_value_[i].first + by_value_[i + 1].first) / 2;
  }
  return by_value_.back().first;
}

}  // namespace bagwood
