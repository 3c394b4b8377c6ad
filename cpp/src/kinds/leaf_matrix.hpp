// The leaves' targets laid out for vectors, for forests whose trees have few and large leaves.
//
// The targets are put in ascending *slots*. A slot has one word for each tree, which names a leaf
// with that target and the mass that it has there. A target that several leaves of a tree share
// takes several slots. The mass of a slot for a row is then a masked sum of its words.
//
// A sixteen-way search tree leads to a short run of slots. Each of its nodes has a cache line for
// every leaf, with the leaf's mass up to the end of each child, so a step adds one line a tree.
//
// Masses are rounded to whole numbers, so the search answers only where rounding cannot matter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/kernel.hpp"
#include "base/padding.hpp"

namespace bagwood {

class TreeTargets;

struct LeafMatrix {
  static constexpr int kBranches = 16;
  static constexpr int kWidthStep = kPad;
  static constexpr std::uint32_t kUncertain = ~0U;

  struct alignas(64) Line {
    std::int32_t masses[kBranches];
  };

  /// Nothing if the trees have too many leaves, or too few of the targets each, for it to pay.
  static std::optional<LeafMatrix> of(const std::vector<TreeTargets>& trees, std::size_t targets);

  std::size_t trees = 0;
  std::size_t width = 0;  ///< The words in a slot: one for each tree, and padding.

  /// The lines of a tree in a node. The last is all 0, and stands for a tree that has no vote.
  std::uint32_t lines_per_tree = 0;

  int mass_bits = 0;           ///< A word is a leaf's number, shifted above these.
  std::int32_t leaf_mass = 0;  ///< The whole mass of any leaf.

  std::vector<std::int32_t> words;   ///< Slots by `width`.
  std::vector<std::uint32_t> ranks;  ///< Each slot's target.

  std::size_t run = 0;                    ///< The slots under a child of the lowest nodes.
  std::vector<std::vector<Line>> levels;  ///< From the root down, as nodes by trees by leaves.
};

/// A row's leaves, and the masses that it is to reach, where each leaf has a mass of 1.
struct MatrixQuery {
  const std::uint32_t* leaves;  ///< By tree. Any number past a tree's leaves gives it no vote.
  const double* bars;
  std::size_t bar_count;
  std::int32_t* scratch;  ///< Twice LeafMatrix::width, and all 0 at first.
};

/// Writes for each bar the least rank at which the leaves' mass reaches it, or kUncertain.
BAGWOOD_DECLARE_KERNEL(void search_matrix(const LeafMatrix& matrix, const MatrixQuery& query,
                                          std::uint32_t* ranks))

}  // namespace bagwood
