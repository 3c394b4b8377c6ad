// The thresholds that a tree stores for its cuts.
#pragma once

#include <cstdint>

#include "split/splitter.hpp"
#include "split/threshold.hpp"

BAGWOOD_KERNEL_BEGIN

class Thresholds {
 public:
  explicit Thresholds(SearchSpace& space)
      : space_(space), is_random_(space.rules.splitter == Splitter::random) {}

  /// `begin` is where the cut's node starts among the sample's rows.
  BAGWOOD_INLINE void set(int begin, Cut& cut) {
    set(cut, [&](std::int32_t code) {
      return space_.data.value_at(space_.data.given_row(row_with(begin, cut, code)), cut.feature);
    });
  }

  /// The same for every visit(begin, cut) that for_each(visit) makes.
  template <class ForEach>
  BAGWOOD_INLINE void set_all(const ForEach& for_each) {
    // A column that does not keep its values has them read from the caller's table. That takes two
    // cache misses each, which overlap only in short loops.
    const InBagSample& data = space_.data;
    cells_.clear();
    if (!space_.features.all_have_values()) {
      for_each([&](int begin, const Cut& cut) BAGWOOD_INLINE_LAMBDA {
        if (!reads_table(cut)) return;
        for (const std::int32_t code : {cut.below, cut.above}) {
          *cells_.extend(1) = {cut.feature, row_with(begin, cut, code), {}};
        }
      });
    }
    for (std::size_t i = 0; i < cells_.size(); ++i) cells_[i].row = data.given_row(cells_[i].row);
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      cells_[i].value = data.value_at(cells_[i].row, cells_[i].feature);
    }
    std::size_t reads = 0;
    for_each([&](int /*begin*/, Cut& cut) BAGWOOD_INLINE_LAMBDA {
      set(cut, [&](std::int32_t code) {
        return cells_[reads++ / 2 * 2 + static_cast<std::size_t>(code == cut.above)].value;
      });
    });
  }

 private:
  struct Cell {
    std::uint32_t feature;
    std::int32_t row;
    Number value;
  };

  /// Whether set() asks for the values of both the cut's codes.
  BAGWOOD_INLINE bool reads_table(const Cut& cut) const {
    const EncodedColumn& column = space_.data.column(cut.feature);
    return !column.has_values() && cut.below >= 0 && cut.above < column.levels;
  }

  template <class ValueOf>
  BAGWOOD_INLINE void set(Cut& cut, const ValueOf& value_of) const {
    const EncodedColumn& column = space_.data.column(cut.feature);
    if (!is_random_) {
      cut.threshold = midway_threshold(column, cut.below, cut.above, value_of);
    } else if (cut.above == column.levels) {  // The rest is NaN.
      cut.threshold = threshold_above(column.value(cut.below));
    } else {
      cut.threshold =
          stored_threshold(cut.threshold, column.value(cut.below), column.value(cut.above));
    }
  }

  /// A row of the partitioned node that has one of the cut's two codes.
  BAGWOOD_INLINE std::int32_t row_with(int begin, const Cut& cut, std::int32_t code) const {
    const std::int32_t* row = space_.data.rows() + begin + (code == cut.above ? cut.left_size : 0);
    while (space_.features.code(cut.feature, *row) != code) ++row;
    return *row;
  }

  SearchSpace& space_;
  bool is_random_;
  List<Cell> cells_;
};

BAGWOOD_KERNEL_END
