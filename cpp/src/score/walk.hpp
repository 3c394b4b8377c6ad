// Taking encoded rows down trees.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bagwood/forest.hpp"
#include "base/kernel.hpp"
#include "model/tree.hpp"
#include "score/row_encoder.hpp"
#include "score/top_nodes.hpp"

namespace bagwood {

/// Some of the encoded rows, each through some neighbouring trees. Trees that have orders walk
/// alone, after RowEncoder::rank_for().
struct Walk {
  const Forest& forest;
  RowEncoder& encoder;
  Span<std::uint32_t> rows;  ///< Among the encoder's chosen rows, and all of them for top nodes.
  std::size_t first_tree;
  std::size_t trees = 1;
  const TopNodes* top_nodes = nullptr;  ///< For every tree, or null to walk from the roots.
};

/// Writes the leaves reached, tree by tree and in the order of `rows`.
BAGWOOD_DECLARE_KERNEL(void find_leaves(const Walk& walk, const Node** leaves))

}  // namespace bagwood
