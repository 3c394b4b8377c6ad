// A tree as a plain list of nodes with all their statistics, for everything but scoring.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "model/category_tables.hpp"
#include "model/statistics.hpp"
#include "model/tree.hpp"
#include "model/tree_writer.hpp"

namespace bagwood {

struct PlainNode {
  SplitCondition condition;
  std::size_t right = 0;  ///< 0 at a leaf. The left child is the next node.
  Statistics statistics;
  std::uint32_t payload = 0;  ///< A leaf's, in the tree that it was unpacked from.

  bool is_leaf() const { return right == 0; }
};

struct PlainTree {
  std::vector<PlainNode> nodes;     ///< In preorder.
  std::vector<double> predictions;  ///< Nodes by width, if asked for.
  CategoryTables tables;            ///< Kept with the predictions.
};

enum class Predictions : std::uint8_t { drop, keep };

PlainTree unpack(const Tree& tree, const Shape& shape, Predictions predictions);

/// Packs the nodes that the root leads to. Nodes made leaves since unpack() cut their subtrees off.
std::shared_ptr<const Tree> pack(const PlainTree& tree, TreeWriter& writer);

/// For each entry of Tree::nodes, its index in preorder.
std::vector<std::uint32_t> preorder_numbers(const Tree& tree, const Shape& shape);

}  // namespace bagwood
