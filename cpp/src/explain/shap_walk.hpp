// The kernel for path-dependent SHAP values and their interactions.
#pragma once

#include <cstddef>
#include <vector>

#include "base/kernel.hpp"
#include "base/padding.hpp"
#include "base/parallel.hpp"
#include "explain/row_splitter.hpp"
#include "explain/shap_tree.hpp"

namespace bagwood {

/// A block of rows, and their sums over the trees so far.
struct ShapRows {
  static constexpr std::size_t kWideGroup = std::size_t{4} * kPad;
  static constexpr std::size_t kNarrowGroup = kPad / 2;

  RowSplitter splitter;
  std::size_t columns;
  std::size_t width;
  bool has_pairs;
  std::size_t group = kWideGroup;  ///< The rows whose sums lie side by side.

  /// Groups by entries() by width by rows. With pairs, the diagonal has the SHAP values, and entry
  /// (i, j) has the part of the interaction from splits on column i that lie below those on j.
  std::vector<double> sums{};

  std::size_t entries() const { return has_pairs ? columns * columns : columns; }
};

/// Adds a tree's values to the sums. The splitter must be using that tree.
BAGWOOD_DECLARE_KERNEL(void add_shap_values(const ShapTree& tree, ShapRows& rows, Worker& worker))

}  // namespace bagwood
