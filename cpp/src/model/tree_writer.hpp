// Builds a Tree from its nodes, given in preorder. Growing, pruning and importing all end here.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/memory.hpp"
#include "model/category_tables.hpp"
#include "model/statistics.hpp"
#include "model/tree.hpp"

namespace bagwood {

/// One of a leaf's classes: its column in a prediction, and its probability.
struct Share {
  std::uint32_t column;
  double probability;
};

/// The arrays of a tree, or of a subtree that was grown apart.
struct TreeParts {
  List<Node> nodes;
  List<double> values;
  List<std::uint32_t> shares;
  List<std::uint32_t> counted_shares;  ///< The same in the counted form, until one cannot be.
  List<std::uint8_t> statistics;
  std::vector<OverflowNode> overflow_nodes;
  std::uint32_t depth = 0;
};

class TreeWriter {
 public:
  /// With `describes_inner`, describe() must come before each split().
  TreeWriter(const Shape& shape, Criterion criterion, bool describes_inner);

  bool describes_inner() const { return describes_inner_; }

  void describe(const Statistics& statistics, const double* prediction);

  /// `rows` is how many training rows the node has.
  BAGWOOD_INLINE void split(const SplitCondition& condition, std::int64_t rows) {
    const auto left = static_cast<std::uint32_t>(parts_.nodes.size());
    parts_.nodes.extend(2);
    split_at(current_.node, left, condition, rows);
    current_ = {left, current_.depth + 1};
    reach_depth(current_.depth);
    *waiting_.extend(1) = {left + 1, current_.depth};
  }

  /// A subtree whose shape is known can be written without a branch on the kind of each node:
  /// first all its splits, each with split_at(), and then all its leaves, both in preorder.
  struct Subtree {
    std::uint32_t root;
    std::uint32_t children;  ///< Those of its split k are 2k and 2k + 1 nodes further on.
  };

  /// leaf_at(k, subtree) gives the node of leaf k.
  template <class LeafAt>
  BAGWOOD_INLINE Subtree open_subtree(std::uint32_t splits, const LeafAt& leaf_at) {
    const Subtree subtree{current_.node, static_cast<std::uint32_t>(parts_.nodes.size())};
    parts_.nodes.extend(std::size_t{2} * splits);
    NodeAtDepth* const later = waiting_.extend(splits);
    for (std::uint32_t i = 0; i < splits; ++i) later[i] = {leaf_at(splits - i, subtree), 0};
    current_.node = leaf_at(0, subtree);
    return subtree;
  }

  /// Such a subtree's depth must be told.
  void reach_depth(std::uint32_t depth) { parts_.depth = std::max(parts_.depth, depth); }

  BAGWOOD_INLINE void split_at(std::uint32_t index, std::uint32_t left,
                               const SplitCondition& condition, std::int64_t rows) {
    if (rows >= busy_rows_) note_busy(index, rows);
    Node& node = parts_.nodes[index];
    if (!pack_split({condition, left - index}, offset_shift_, node)) {
      node = {Node::kOverflow | static_cast<std::uint32_t>(parts_.overflow_nodes.size()), 0};
      parts_.overflow_nodes.push_back({condition, left - index});
    }
  }

  /// A leaf of one class, in a tree with one output.
  BAGWOOD_INLINE void class_leaf(std::uint32_t label, PureCounts counts) {
    close_leaf(label, counts);
  }

  /// A leaf of one value, in a tree with one output.
  BAGWOOD_INLINE void value_leaf(double value, PureCounts counts) {
    close_leaf(parts_.values.size(), counts);
    *parts_.values.extend(1) = value;
  }

  /// A leaf of any classifier. The shares are in column order, and there is at least one.
  void shares_leaf(const std::vector<Share>& shares, Statistics statistics);

  /// Any leaf, from all the columns of its prediction.
  void leaf(const double* prediction, const Statistics& statistics);

  /// Gives the tree, with those of the orders that it uses, and starts on the next.
  std::shared_ptr<const Tree> finish(const CategoryTables& tables);

  /// Gives the tree unpacked, for splice(), and starts on the next.
  TreeParts take_subtree();

  /// The same as writing the subtree's nodes here, if it has too few rows to hold a top node.
  void splice(const TreeParts& subtree, std::int64_t rows);

 private:
  struct NodeAtDepth {
    std::uint32_t node;
    std::uint32_t depth;
  };

  struct Busy {
    std::uint32_t node;
    std::int64_t rows;
  };

  void start();
  void note_busy(std::uint32_t node, std::int64_t rows);
  std::uint64_t outline_top_nodes();
  void count_shares(const std::vector<Share>& shares, double weight);
  std::vector<std::uint32_t> category_words(const CategoryTables& tables);

  template <class Record>
  BAGWOOD_INLINE void record(const Record& statistics) {
    parts_.statistics.end_at(write_record(parts_.statistics.extend(kLongestRecord), statistics));
  }

  template <class Record>
  BAGWOOD_INLINE void close_leaf(std::size_t payload, const Record& statistics) {
    parts_.nodes[current_.node] = {static_cast<std::uint32_t>(payload), 0};
    current_ = waiting_.pop();
    record(statistics);
  }

  Shape shape_;
  std::size_t width_;
  std::size_t classes_;  ///< The payloads below this are the leaves of one class.
  int offset_shift_;
  Criterion criterion_;
  bool describes_inner_;
  bool has_dense_leaves_;

  NodeAtDepth current_{};
  List<NodeAtDepth> waiting_;  ///< Right children, above one entry for the last leaf to pop.
  std::int64_t busy_rows_ = 0;
  std::vector<Busy> busy_;  ///< The candidates for the top nodes.
  TreeParts parts_;
  std::vector<Share> shares_;
  Slab slab_;
};

}  // namespace bagwood
