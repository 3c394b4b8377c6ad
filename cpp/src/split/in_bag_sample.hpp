// The training set as one tree sees it: its sample's rows, with their weights.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/memory.hpp"
#include "data/training_set.hpp"

namespace bagwood {

/// What makes one tree of an ensemble differ from the next. Arrays are in the caller's row order.
struct TreeSample {
  const std::uint32_t* counts = nullptr;  ///< How often each row was drawn; null for once each.
  const double* weights = nullptr;        ///< A factor for each row; may be null.
  bool balance_classes = false;
  std::vector<std::uint32_t> features;
  std::uint64_t key = 0;
};

/// Of a node's first targets. `middle` is that of the row halfway through the node.
struct TargetRange {
  double least;
  double middle;
  double greatest;
};

/// Each row in the sample has a number and a tag. A tag is the row's first label, shifted up, and
/// its weight in the bits below. If the weights are not all whole numbers that fit there, the tags
/// hold 1 and real_weights() has them.
class InBagSample {
 public:
  /// The most rows that use_compact_copy() takes.
  static constexpr int kMostCompactRows = 8192;

  explicit InBagSample(const TrainingSet& set);

  void load(const TreeSample& sample);

  const Shape& shape() const { return set_.shape; }
  std::size_t all_rows() const { return set_.rows(); }

  /// The sample, in the order of the rows. Growing partitions both arrays in place, and may touch
  /// 8 elements past the end.
  int size() const { return size_; }
  std::int32_t* rows() const { return rows_.data(); }
  std::int32_t* tags() const { return tags_.data(); }

  int label_shift() const { return label_shift_; }
  std::int32_t count_mask() const { return count_mask_; }
  std::int32_t count_bound() const { return count_bound_; }  ///< No count is greater.

  /// What a weight of 1 here is in the caller's terms.
  double weight_unit() const { return weight_unit_; }
  double total_weight() const { return total_weight_; }
  const double* real_weights() const { return view_.weights; }

  double weight(std::int32_t row, std::int32_t tag) const {
    return view_.weights != nullptr ? view_.weights[row] : tag & count_mask_;
  }

  const std::int32_t* labels(std::size_t output) const {
    return view_.labels + output * view_.stride;
  }
  const double* values(std::size_t output) const { return view_.values + output * view_.stride; }

  /// The node must be the one that was last relabelled, if any was.
  BAGWOOD_INLINE TargetRange target_range(const std::int32_t* rows, int size) const {
    const double middle = view_.values[rows[size / 2]];
    if (is_relabelled()) return {least_pseudo_target_, middle, greatest_pseudo_target_};
    return {view_.values[rows[0]], middle, view_.values[rows[size - 1]]};
  }

  /// From now on, values(0) gives these targets for a node's rows, which are then no longer in
  /// their order.
  void use_pseudo_targets(const std::int32_t* rows, int size, const double* targets);
  bool is_relabelled() const { return view_.values != given_.values; }

  /// values() as it was before any relabelling.
  const double* given_values(std::size_t output) const {
    return given_.values + output * given_.stride;
  }

  /// A row's number in the TrainingSet, from which its number in a compact copy differs.
  std::int32_t set_row(std::int32_t row) const { return is_compact_ ? compact_rows_[row] : row; }

  const EncodedColumn& column(std::uint32_t feature) const { return columns_[feature]; }
  const EncodedColumn& source_column(std::uint32_t feature) const {
    return set_.features.columns[feature];
  }

  /// Null for a feature that has none.
  const LevelCensus* census(std::uint32_t feature) const {
    const auto found = set_.censuses.find(feature);
    return found != set_.censuses.end() ? &found->second : nullptr;
  }

  /// A row's number in the caller's table.
  std::int32_t given_row(std::int32_t row) const {
    return static_cast<std::int32_t>(set_.source_rows[set_row(row)]);
  }

  /// A cell as the caller gave it, or as it is derived from those.
  Number value_at(std::int32_t given_row, std::uint32_t feature) const;

  /// From now on, code c of the source column reads as codes[c]. The other two are as in
  /// EncodedColumn.
  void recode(std::uint32_t feature, const std::int32_t* codes, bool has_missing, int least_rows);

  BAGWOOD_INLINE const Codes& codes(std::uint32_t feature) {
    if (!is_compact_) return column(feature).codes;
    if (copies_[feature].number != copy_number_) copy_column(feature);
    return copies_[feature].codes;
  }

  /// Whether compact copies would repay their making, if each split reads `max_features` columns.
  bool gains_from_compact_copy(int max_features) const;

  /// Renumbers these rows from 0 and serves compact copies of their data, which stay in the cache
  /// while their subtree grows. Other rows cannot be read until leave_compact_copy(). Without
  /// it, a fit on three million rows takes 1.15 to 1.3 times as long.
  void use_compact_copy(std::int32_t* rows, int size);
  void leave_compact_copy();
  bool is_compact() const { return is_compact_; }

 private:
  struct View {
    const std::int32_t* labels = nullptr;
    const double* values = nullptr;
    const double* weights = nullptr;
    std::size_t stride = 0;
  };

  struct Copy {
    Codes codes;
    std::uint64_t number = 0;
  };

  std::int32_t tag(std::size_t row, std::uint32_t count) const;
  bool load_counts(const std::uint32_t* counts);
  void load_weights(const TreeSample& sample);
  void balance_classes();
  void copy_column(std::uint32_t feature);

  const TrainingSet& set_;
  const EncodedColumn* columns_;
  std::vector<EncodedColumn> own_columns_;  ///< Once any is recoded.
  std::vector<Buffer<std::uint8_t>> own_codes_;
  int label_shift_;
  std::int32_t count_mask_;

  Buffer<std::int32_t> rows_;
  Buffer<std::int32_t> tags_;
  Buffer<double> weights_;
  int size_ = 0;
  std::int32_t count_bound_ = 0;
  double total_weight_ = 0;
  double weight_unit_ = 1;
  View given_;
  View view_;  ///< What the search reads: `given_`, or a relabelling of it.

  Buffer<double> pseudo_targets_;
  double least_pseudo_target_ = 0;
  double greatest_pseudo_target_ = 0;

  bool is_compact_ = false;
  std::uint64_t copy_number_ = 0;
  View full_view_;
  std::vector<std::int32_t> compact_rows_;
  std::vector<Copy> copies_;
  Stack<std::uint8_t> copied_codes_;
  Stack<std::int32_t> copied_labels_;
  Stack<double> copied_reals_;
};

}  // namespace bagwood
