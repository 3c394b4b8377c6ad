// A tree's busiest nodes, in a form that takes a vector of rows through all of them at once.
//
// Asking every row every question costs a fraction of an instruction per row and node, where a
// step of the walk costs a dozen. So it pays for nodes that more than about one row in 32 reaches.
// The method is QuickScorer's (Lucchese et al., 2015): the ways out of the top nodes are numbered
// from left to right, a row that a node would send right rules out the exits of its left subtree,
// and the first exit that remains is the row's. Without top nodes, a batch takes 1.7 times as long
// on regression trees of depth 6, and 2.7 times as long on the shuttle and mammography sets.
#pragma once

#include <array>
#include <cstdint>

#include "model/tree.hpp"

namespace bagwood {

/// A key with its top bit flipped, for a signed comparison.
inline std::int32_t signed_key(std::uint32_t key) {
  return static_cast<std::int32_t>(key ^ 1U << 31);
}

struct TopNodes {
  struct Question {
    std::uint32_t selector;   ///< The link, less its offset.
    std::int32_t threshold;   ///< From signed_key().
    std::int32_t kept;        ///< The bits of a key that are compared.
    std::uint32_t ruled_out;  ///< A bit for each exit.
  };

  TopNodes(const Tree& tree, const Shape& shape);

  int size = 0;
  std::uint32_t inner_exits = 0;  ///< A bit for each exit that is no leaf.
  std::array<Question, kMostTopNodes> questions;
  std::array<const Node*, kMostTopNodes + 1> exits;
};

}  // namespace bagwood
