// Looking inside a fitted forest.
#pragma once

#include <cstddef>
#include <cstdint>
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
  std::vector<double> threshold;             ///< Values up to it go left; -2 at a leaf.
  std::vector<std::uint8_t> missing_go_to_left;
  std::vector<std::int64_t> n_node_samples;
  std::vector<double> weighted_n_node_samples;
  std::vector<double> impurity;
  std::vector<double> value;  ///< Nodes by Shape::width().
};

NodeTable node_table(const Forest& forest, std::size_t tree);

struct TreeSize {
  std::size_t nodes = 0;
  std::size_t depth = 0;
};

TreeSize tree_size(const Forest& forest, std::size_t tree);

/// The nodes that rows pass through, as a CSR matrix of rows by all the trees' nodes.
struct DecisionPaths {
  std::vector<std::int64_t> nodes;
  std::vector<std::int64_t> row_starts;
  std::vector<std::int64_t> tree_starts;  ///< The number of each tree's root, and then the total.
};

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

PruningPath pruning_path(const Forest& forest, std::size_t tree);

/// The same trees for data with `features` columns, in which column i has become columns[i].
Forest move_features(const Forest& forest, const std::vector<std::uint32_t>& columns,
                     std::size_t features);

}  // namespace bagwood
