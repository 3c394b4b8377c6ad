// A tree, and a chunk of rows, as the SHAP kernel reads them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagwood/score.hpp"
#include "base/kernel.hpp"
#include "base/parallel.hpp"
#include "model/tree_writer.hpp"

namespace bagwood {

struct ShapNode {
  static constexpr std::uint32_t kNone = ~0U;

  SplitCondition condition;
  bool is_leaf = false;
  std::uint32_t depth = 0;
  std::uint32_t earlier = kNone;  ///< The depth of the nearest ancestor with the same feature.
  std::uint32_t first_share = 0;  ///< With `end_share`, a leaf's prediction.
  std::uint32_t end_share = 0;
  double left_share = 0;  ///< Of its weight.
  double cover = 1;       ///< The product of the shares taken at ancestors with the same feature.
};

struct ShapTree {
  ShapTree(const Tree& packed, const Shape& shape, Voting voting);

  const Tree& tree;
  std::vector<ShapNode> nodes;  ///< In preorder.
  std::vector<Share> shares;    ///< Of two classes, only the second's.
  std::vector<double> expected;
  std::size_t depth = 0;
  std::size_t most_features = 0;  ///< Distinct ones, on a path.
};

inline bool mirrors_first_class(const Shape& shape) {
  return shape.classes.size() == 1 && shape.classes[0] == 2;
}

/// Gauss-Legendre points and weights on 0 to 1, exact for polynomials below degree 2 * size.
struct Quadrature {
  explicit Quadrature(std::size_t size);

  std::vector<double> points;
  std::vector<double> weights;
};

/// Rows in groups of kRows, each group feature by feature.
struct ShapRows {
  static constexpr std::size_t kRows = 32;

  const Table& table;
  const Shape& shape;
  std::size_t first = 0;
  std::size_t count = 0;
  bool are_exact = true;         ///< Whether doubles hold all the cells.
  std::vector<double> cells{};   ///< Groups by features by kRows. A category is its number.
  std::vector<double> totals{};  ///< Groups by features by width by kRows.
};

/// Adds the tree's values to the totals. The quadrature has points for half of most_features.
BAGWOOD_DECLARE_KERNEL(void add_shap_values(const ShapTree& tree, const Quadrature& quadrature,
                                            ShapRows& rows, Worker& worker))

}  // namespace bagwood
