// The kernel for SHAP values against a background.
#pragma once

#include <cstddef>

#include "base/kernel.hpp"
#include "base/padding.hpp"
#include "base/parallel.hpp"
#include "explain/row_splitter.hpp"
#include "explain/shap_game.hpp"

namespace bagwood {

/// A block of rows to explain, a block of the background, and the sums over their pairs.
struct BackgroundBlock {
  static constexpr std::size_t kMostRows = 1024;
  static constexpr std::size_t kMostBackground = 128;

  /// How far apart two outputs' sums lie.
  static std::size_t stride(const Shape& shape) {
    return round_up<std::size_t>(shape.features, kPad / 2);
  }

  RowSplitter& rows;
  RowSplitter& background;
  double* sums;       ///< Rows by width by stride().
  std::size_t depth;  ///< Of the deepest tree.
};

/// Adds the values of every tree.
BAGWOOD_DECLARE_KERNEL(void add_background_values(const ShapGame& game,
                                                  const BackgroundBlock& block, Worker& worker))

}  // namespace bagwood
