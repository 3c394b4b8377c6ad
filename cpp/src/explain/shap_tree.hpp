// A tree as the list of steps that gives its path-dependent SHAP values, whatever the row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "explain/shap_game.hpp"

namespace bagwood {

/// Gauss-Legendre points and weights on 0 to 1, exact for polynomials below degree 2 * size.
struct Quadrature {
  Quadrature() = default;
  explicit Quadrature(std::size_t size);

  /// How many points integrate the SHAP values of paths with this many distinct columns.
  static std::size_t points_for(std::size_t columns);

  std::vector<double> points;
  std::vector<double> weights;
};

/// An inner node. The root is at level 1, and a branch is twice its node's level, plus 1 on the
/// right. Branch 0 leads to the root.
struct ShapSplit {
  Node node;
  std::uint32_t column;
  std::uint32_t branch;     ///< That leads to this node.
  std::uint32_t earlier;    ///< The branch taken at the nearest ancestor on the same column, or 0.
  std::uint32_t end_merge;  ///< The merges before this index come before the next split.
  double left_share;        ///< Of its weight.
  double cover;             ///< The product of the shares taken at ancestors on the same column.

  std::uint32_t level() const { return branch / 2 + 1; }
};

/// Makes an inner node's expectation, in one number of the prediction, from its children's. Those
/// of inner nodes are in numbered slots. Slot 0 stands for a constant: a leaf's value, or the 0 of
/// a subtree in which a class does not occur.
struct ShapMerge {
  std::uint32_t level;
  std::uint32_t output;  ///< An index into a prediction.
  std::uint32_t left;
  std::uint32_t right;
  std::uint32_t result;
  double left_constant;
  double right_constant;
};

struct ShapTree {
  ShapTree(const ShapGame& game, std::size_t index);

  std::size_t bytes() const;

  std::vector<ShapSplit> splits;  ///< In preorder.
  std::vector<ShapMerge> merges;  ///< In postorder.
  std::vector<double> expected;
  std::size_t levels = 1;
  std::size_t slots = 1;
  Quadrature quadrature;
};

}  // namespace bagwood
