// Sending the rows of a training set down a tree by their codes.
//
// The scorer would first encode every column of every row, which for one tree on a wide table costs
// more than growing the tree did.
#pragma once

#include <cstdint>
#include <vector>

#include "data/training_set.hpp"
#include "model/tree.hpp"

namespace bagwood {

/// A tree's nodes in preorder, so that a left child follows its parent.
struct RoutedNode {
  std::uint32_t right = 0;    ///< 0 at a leaf.
  std::uint32_t feature = 0;  ///< Or a leaf's payload.
  std::uint32_t begin = 0;    ///< The node's rows are these of the list that was routed.
  std::uint32_t end = 0;

  bool is_leaf() const { return right == 0; }
};

/// Reorders ascending `rows` so that each node's are together. The set's columns must have kept
/// their values.
std::vector<RoutedNode> route(const TrainingSet& set, const Tree& tree,
                              std::vector<std::int32_t>& rows);

}  // namespace bagwood
