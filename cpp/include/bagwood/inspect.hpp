// Looking inside a fitted forest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "bagwood/execution.hpp"
#include "bagwood/forest.hpp"
#include "bagwood/table.hpp"

namespace bagwood {

/// A tree as arrays with an entry per node, in scikit-learn's terms. Nodes are in preorder.
struct NodeTable {
  std::vector<std::int64_t> children_left;   ///< -1 at a leaf.
  std::vector<std::int64_t> children_right;  ///< -1 at a leaf.
  std::vector<std::int64_t> feature;         ///< -2 at a leaf.
  std::vector<double> threshold;  ///< Values up to it go left; -2 at a leaf, NaN for categories.
  std::vector<std::uint8_t> missing_go_to_left;
  std::vector<std::int64_t> n_node_samples;
  std::vector<double> weighted_n_node_samples;
  std::vector<double> impurity;
  std::vector<double> value;  ///< Nodes by Shape::width().

  /// What `threshold` lacks of the exact one. It is 0 except between integers past 2^53.
  std::vector<double> threshold_remainder;
};

/// Unpacks the tree with this index.
NodeTable node_table(const Forest& forest, std::size_t tree);

/// For each of these nodes, the values of the categories that it sends left; none at other nodes.
std::vector<std::vector<double>> left_categories(const Forest& forest, std::size_t tree,
                                                 const std::vector<std::size_t>& nodes);

/// A tree from another library. Its nodes may be in any order, with the root first.
struct ForeignTree {
  NodeTable nodes;
  Criterion criterion = Criterion::gini;
  bool is_clipped = false;  ///< By monotonic constraints, so that inner values must be kept.

  /// For each node that splits categories, a flag for each category.
  std::map<std::size_t, std::vector<std::uint8_t>> goes_left;
};

/// A forest of that one tree, which predicts as the original does.
Forest import_tree(const ForeignTree& tree, const Shape& shape);

/// The number of nodes, leaves included, and the most splits from the root to a leaf.
struct TreeSize {
  std::size_t nodes = 0;
  std::size_t depth = 0;
};

/// Measures the tree with this index, without unpacking it.
TreeSize tree_size(const Forest& forest, std::size_t tree);

/// The nodes that rows pass through, as a CSR matrix of rows by all the trees' nodes.
struct DecisionPaths {
  std::vector<std::int64_t> nodes;
  std::vector<std::int64_t> row_starts;
  std::vector<std::int64_t> tree_starts;  ///< The number of each tree's root, and then the total.
};

/// Finds each row's path through every tree. A tree's nodes are numbered as in node_table().
DecisionPaths decision_paths(const Forest& forest, const Table& features,
                             const Execution& execution = {});

/// Each feature's share of a tree's decrease in impurity, averaged over the trees. They sum to 1,
/// or are all 0 if no split decreased it.
std::vector<double> feature_importances(const Forest& forest, const Execution& execution = {});

/// The values of ccp_alpha at which a tree shrinks, and its leaves' total impurity from each on.
struct PruningPath {
  std::vector<double> ccp_alphas;
  std::vector<double> impurities;
};

/// Follows the minimal cost-complexity pruning of the tree with this index.
PruningPath pruning_path(const Forest& forest, std::size_t tree);

/// The same trees for data with `features` columns, in which column i has become columns[i]. A
/// column that no tree uses may be given an index past the last.
Forest move_features(const Forest& forest, const std::vector<std::uint32_t>& columns,
                     std::size_t features);

}  // namespace bagwood
