// Taking staged rows down trees.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bagwood/forest.hpp"
#include "base/kernel.hpp"
#include "model/tree.hpp"
#include "score/crown.hpp"
#include "score/stage.hpp"

namespace bagwood {

/// Some of the staged rows, each through some neighbouring trees. Trees that have orders walk
/// alone, after Stager::rank_for().
struct Walk {
  const Forest& forest;
  Stager& stager;
  Span<std::uint32_t> rows;  ///< Numbered from the first staged row.
  std::size_t first_tree;
  std::size_t trees = 1;
  const Crown* crowns = nullptr;  ///< For every tree, or null to walk from the roots.
};

/// Writes the leaves reached, tree by tree and in the order of `rows`.
BAGWOOD_DECLARE_KERNEL(void find_leaves(const Walk& walk, const Node** leaves))

}  // namespace bagwood
