// Builds a Tree from its nodes, given in preorder. Growing, pruning and importing all end here.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/memory.hpp"
#include "model/statistics.hpp"
#include "model/tree.hpp"

namespace bagwood {

/// One of a leaf's classes: its column in a prediction, and its probability.
struct Share {
  std::uint32_t column;
  double probability;
};

class TreeWriter {
 public:
  /// With `describes_inner`, describe() must come before each split().
  TreeWriter(const Shape& shape, Criterion criterion, bool describes_inner);

  bool describes_inner() const { return describes_inner_; }

  void describe(const Statistics& statistics, const double* prediction);

  /// `rows` is how many training rows the node has.
  BAGWOOD_INLINE void split(const Test& test, std::int64_t rows) {
    if (rows >= busy_rows_) note_busy(rows);
    const auto left = static_cast<std::uint32_t>(nodes_.size());
    nodes_.extend(2);
    const std::uint64_t offset = left - current_.node;
    const std::uint64_t link =
        offset << offset_shift_ | (test.feature + 1) << 1 | test.missing_left;
    if (link >> 32 == 0 && test.threshold.is_float()) {
      nodes_[current_.node] = {order_key(static_cast<float>(test.threshold.high)),
                               static_cast<std::uint32_t>(link)};
    } else {
      nodes_[current_.node] = {Node::kDetour | static_cast<std::uint32_t>(detours_.size()), 0};
      detours_.push_back({test, offset});
    }
    current_ = {left, current_.depth + 1};
    depth_ = std::max(depth_, current_.depth);
    *waiting_.extend(1) = {left + 1, current_.depth};
  }

  /// A leaf of one class, in a tree with one output.
  BAGWOOD_INLINE void class_leaf(std::uint32_t label, PureCounts counts) {
    close_leaf(label, counts);
  }

  /// A leaf of one value, in a tree with one output.
  BAGWOOD_INLINE void value_leaf(double value, PureCounts counts) {
    close_leaf(values_.size(), counts);
    *values_.extend(1) = value;
  }

  /// A leaf of any classifier. The shares are in column order, and there is at least one.
  void shares_leaf(const std::vector<Share>& shares, const Statistics& statistics);

  /// Any leaf, from all the columns of its prediction.
  void leaf(const double* prediction, const Statistics& statistics);

  /// Gives the tree, and starts on the next.
  std::shared_ptr<const Tree> finish();

 private:
  struct Place {
    std::uint32_t node;
    std::uint32_t depth;
  };

  struct Busy {
    std::uint32_t node;
    std::int64_t rows;
  };

  void start();
  void note_busy(std::int64_t rows);
  std::uint64_t outline_crown();

  template <class Record>
  BAGWOOD_INLINE void record(const Record& statistics) {
    statistics_.end_at(write_record(statistics_.extend(kLongestRecord), statistics));
  }

  template <class Record>
  BAGWOOD_INLINE void close_leaf(std::size_t payload, const Record& statistics) {
    nodes_[current_.node] = {static_cast<std::uint32_t>(payload), 0};
    current_ = waiting_.pop();
    record(statistics);
  }

  Shape shape_;
  std::size_t width_;
  int offset_shift_;
  Criterion criterion_;
  bool describes_inner_;

  Place current_{};
  List<Place> waiting_;  ///< Right children, above one entry for the last leaf to pop.
  std::uint32_t depth_ = 0;
  std::int64_t busy_rows_ = 0;
  std::vector<Busy> busy_;  ///< The candidates for the crown.
  List<Node> nodes_;
  List<double> values_;
  List<std::uint32_t> columns_;
  List<std::uint8_t> statistics_;
  std::vector<Detour> detours_;
  std::vector<Share> shares_;
  Slab slab_;
};

}  // namespace bagwood
