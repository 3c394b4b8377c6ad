#include "split/in_bag_sample.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "bagwood/weights.hpp"
#include "base/padding.hpp"
#include "data/derive.hpp"
#include "split/weight_unit.hpp"

namespace bagwood {
namespace {

/// Sums of counts must fit 32 bits.
constexpr double kMostCounted = 0x1p30;

template <class T>
const T* copy_rows(const T* source, std::size_t stride, std::size_t outputs,
                   const std::vector<std::int32_t>& rows, Stack<T>& memory) {
  if (source == nullptr) return nullptr;
  T* const copy = memory.take(outputs * rows.size());
  T* next = copy;
  for (std::size_t output = 0; output < outputs; ++output) {
    for (const std::int32_t row : rows) *next++ = source[output * stride + row];
  }
  return copy;
}

}  // namespace

InBagSample::InBagSample(const TrainingSet& set)
    : set_(set),
      columns_(set.features.columns.data()),
      label_shift_(31 - (set.shape.is_classifier() ? bit_width(set.shape.classes[0] - 1) : 0)),
      count_mask_(static_cast<std::int32_t>((1U << label_shift_) - 1)),
      rows_(set.rows() + 2 * kPad),
      tags_(set.rows() + 2 * kPad) {
  std::fill_n(rows_.data(), rows_.size(), 0);
  std::fill_n(tags_.data(), tags_.size(), 0);
}

void InBagSample::load(const TreeSample& sample) {
  view_ = {set_.labels.empty() ? nullptr : set_.labels.data(),
           set_.values.empty() ? nullptr : set_.values.data(), nullptr, set_.rows()};
  is_compact_ = false;
  weight_unit_ = 1;
  const bool weighted = sample.weights != nullptr || sample.balance_classes;
  if (weighted || sample.counts == nullptr || !load_counts(sample.counts)) {
    load_weights(sample);
  }
  given_ = view_;
}

void InBagSample::use_pseudo_targets(const std::int32_t* rows, int size, const double* targets) {
  double* const by_row = pseudo_targets_.reserve(set_.rows());
  double least = targets[0];
  double greatest = targets[0];
  for (int i = 0; i < size; ++i) {
    by_row[rows[i]] = targets[i];
    least = std::min(least, targets[i]);
    greatest = std::max(greatest, targets[i]);
  }
  least_pseudo_target_ = least;
  greatest_pseudo_target_ = greatest;
  view_.values = by_row;
}

Number InBagSample::value_at(std::int32_t given_row, std::uint32_t feature) const {
  return feature_value(set_.table, set_.shape, given_row, feature);
}

void InBagSample::recode(std::uint32_t feature, const std::int32_t* codes, bool has_missing,
                         int least_rows) {
  if (own_columns_.empty()) {
    own_columns_ = set_.features.columns;
    own_codes_.resize(own_columns_.size());
    columns_ = own_columns_.data();
  }
  const Codes source = source_column(feature).codes;
  EncodedColumn& column = own_columns_[feature];
  column.listed = EncodedColumn::kNotListed;
  column.has_missing = has_missing;
  column.least_rows = static_cast<std::uint8_t>(least_rows);
  if (column.levels > column.codes.mask && column.codes.mask > 0) {  // NaN's code must fit too.
    column.codes.mask = ++column.codes.log_width == 2 ? -1 : 0xffff;
  }
  column.codes.fill(own_codes_[feature].reserve(column.codes.bytes_for(set_.rows())), set_.rows(),
                    [=](std::size_t row) { return codes[source[static_cast<std::int32_t>(row)]]; });
}

std::int32_t InBagSample::tag(std::size_t row, std::uint32_t count) const {
  const std::uint32_t label = view_.labels != nullptr ? view_.labels[row] : 0;
  return static_cast<std::int32_t>(label << label_shift_ | count);
}

/// False if the counts do not fit the tags.
bool InBagSample::load_counts(const std::uint32_t* counts) {
  const std::uint32_t* sources = set_.source_rows.data();
  std::int32_t* __restrict rows = rows_.data();
  std::int32_t* __restrict tags = tags_.data();
  std::size_t size = 0;
  std::uint64_t total = 0;
  std::uint32_t bound = 0;
  for (std::size_t first = 0; first < set_.rows(); first += kBatch) {
    const std::size_t count = std::min<std::size_t>(kBatch, set_.rows() - first);
    std::array<std::uint32_t, kBatch> drawn;
    std::array<std::int32_t, kBatch> tagged;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) drawn[i] = in_register(counts[sources[first + i]]);
    for (std::size_t i = 0; i < count; ++i) {
      tagged[i] = tag(first + i, drawn[i]);
      total += drawn[i];
      bound |= drawn[i];
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) {
      rows[size] = static_cast<std::int32_t>(first + i);
      tags[size] = tagged[i];
      size += static_cast<std::size_t>(drawn[i] != 0);
    }
  }
  size_ = static_cast<int>(size);
  count_bound_ = static_cast<std::int32_t>(bound);
  total_weight_ = static_cast<double>(total);
  return count_bound_ <= count_mask_ && total_weight_ <= kMostCounted;
}

void InBagSample::load_weights(const TreeSample& sample) {
  double* weights = weights_.reserve(set_.rows());
  size_ = 0;
  for (std::size_t row = 0; row < set_.rows(); ++row) {
    const std::uint32_t source = set_.source_rows[row];
    weights[row] = (sample.counts != nullptr ? sample.counts[source] : 1) *
                   (sample.weights != nullptr ? sample.weights[source] : 1);
    rows_[size_] = static_cast<std::int32_t>(row);
    size_ += static_cast<int>(weights[row] > 0);
  }
  if (sample.balance_classes) balance_classes();
  weight_unit_ = to_common_unit(weights, rows_.data(), size_, count_mask_);

  double greatest = 0;
  bool whole = true;
  total_weight_ = 0;
  for (int i = 0; i < size_; ++i) {
    const double weight = weights[rows_[i]];
    total_weight_ += weight;
    greatest = std::max(greatest, weight);
    whole = whole && weight <= count_mask_ && static_cast<std::int32_t>(weight) == weight;
  }
  whole = whole && total_weight_ <= kMostCounted;
  for (int i = 0; i < size_; ++i) {
    tags_[i] = tag(rows_[i], whole ? static_cast<std::uint32_t>(weights[rows_[i]]) : 1);
  }
  count_bound_ = whole ? static_cast<std::int32_t>(greatest) : 1;
  view_.weights = whole ? nullptr : weights;
}

/// With several outputs, a row's factors for each are multiplied.
void InBagSample::balance_classes() {
  std::vector<double> factors(shape().width());
  for (std::size_t output = 0; output < shape().outputs; ++output) {
    for (int i = 0; i < size_; ++i) factors[labels(output)[rows_[i]]] += weights_[rows_[i]];
  }
  double* first = factors.data();
  for (const std::uint32_t classes : shape().classes) {
    balance_class_totals(first, classes);
    first += classes;
  }
  for (std::size_t output = 0; output < shape().outputs; ++output) {
    for (int i = 0; i < size_; ++i) weights_[rows_[i]] *= factors[labels(output)[rows_[i]]];
  }
}

bool InBagSample::gains_from_compact_copy(int max_features) const {
  // A subtree reads each of its rows about ten levels deep, so a copy of a column is used
  // 10 * max_features / columns times.
  const std::vector<EncodedColumn>& columns = set_.features.columns;
  constexpr std::size_t kFitsCache = std::size_t{2} << 20;
  std::size_t bytes = set_.values.size() * sizeof(double);
  for (const EncodedColumn& column : columns) {
    if (column.codes.bytes == nullptr) return false;
    bytes += column.codes.bytes_for(set_.rows());
  }
  return bytes > kFitsCache && set_.rows() > std::size_t{4} * kMostCompactRows &&
         columns.size() <= std::size_t{12} * max_features && columns.size() <= 512;
}

void InBagSample::use_compact_copy(std::int32_t* rows, int size) {
  compact_rows_.assign(rows, rows + size);
  std::iota(rows, rows + size, 0);
  copies_.resize(shape().split_features());
  copied_codes_.clear();
  copied_labels_.clear();
  copied_reals_.clear();
  ++copy_number_;
  is_compact_ = true;

  const View full = full_view_ = given_;
  const std::size_t outputs = shape().outputs;
  // With one output, the tags have the labels.
  view_ = given_ = {
      outputs == 1 ? nullptr
                   : copy_rows(full.labels, full.stride, outputs, compact_rows_, copied_labels_),
      copy_rows(full.values, full.stride, outputs, compact_rows_, copied_reals_),
      copy_rows(full.weights, 0, 1, compact_rows_, copied_reals_), compact_rows_.size()};
}

void InBagSample::leave_compact_copy() {
  view_ = given_ = full_view_;
  is_compact_ = false;
}

void InBagSample::copy_column(std::uint32_t feature) {
  const Codes source = column(feature).codes;
  Copy& copy = copies_[feature];
  copy = {source, copy_number_};
  const std::size_t size = compact_rows_.size();
  copy.codes.fill(
      copied_codes_.take(source.bytes_for(size)), size,
      [source, rows = compact_rows_.data()](std::size_t i) { return source.word(rows[i]); });
}

}  // namespace bagwood
