// Taking staged rows down trees.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bagwood/forest.hpp"
#include "bagwood/table.hpp"
#include "base/kernel.hpp"
#include "model/tree.hpp"
#include "score/crown.hpp"
#include "score/stage.hpp"

namespace bagwood {

/// Some of the staged rows, each through some neighbouring trees.
struct Walk {
  const Forest& forest;
  const Table& table;  ///< Detours read the exact values from it.
  const StagedRows& staged;
  Span<std::uint32_t> rows;  ///< Numbered from the first staged row.
  std::size_t first_tree;
  std::size_t trees;
  const Crown* crowns;     ///< For every tree, or null to walk from the roots.
  StagedColumns& columns;  ///< Read only by crowns.
};

/// Writes the leaves reached, tree by tree and in the order of `rows`.
BAGWOOD_DECLARE_KERNEL(void find_leaves(const Walk& walk, const Node** leaves))

}  // namespace bagwood
