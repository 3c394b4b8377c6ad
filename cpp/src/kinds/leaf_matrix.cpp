#include "kinds/leaf_matrix.hpp"

#include <algorithm>
#include <limits>

#include "base/bits.hpp"
#include "kinds/leaf_targets.hpp"

namespace bagwood {
namespace {

/// Calls visit(number, leaf) for each of a tree's leaves.
template <class Visit>
void for_leaves(const TreeTargets& tree, const Visit& visit) {
  for (std::uint32_t number = 0; number < tree.codes().size(); ++number) {
    visit(number, tree.leaf(tree.codes()[number]));
  }
}

/// The first slot of each target, and then the number of slots.
std::vector<std::size_t> place_targets(const std::vector<TreeTargets>& trees, std::size_t targets) {
  std::vector<std::uint32_t> most(targets);
  std::vector<std::uint32_t> counts(targets);
  for (const TreeTargets& tree : trees) {
    for_leaves(tree, [&](std::uint32_t, const LeafDistribution& leaf) {
      for (std::uint32_t i = 0; i < leaf.size; ++i) ++counts[leaf.ranks[i]];
    });
    for (std::size_t rank = 0; rank < targets; ++rank) {
      most[rank] = std::max(most[rank], counts[rank]);
      counts[rank] = 0;
    }
  }
  std::vector<std::size_t> firsts(targets + 1);
  for (std::size_t rank = 0; rank < targets; ++rank) firsts[rank + 1] = firsts[rank] + most[rank];
  return firsts;
}

/// A mass is a difference of rounded shares, so that a leaf's errors do not add up.
void fill_slots(const std::vector<TreeTargets>& trees, const std::vector<std::size_t>& firsts,
                LeafMatrix& matrix) {
  for (std::uint32_t rank = 0; rank + 1 < firsts.size(); ++rank) {
    matrix.ranks.resize(firsts[rank + 1], rank);
  }
  matrix.words.resize(matrix.ranks.size() * matrix.width);
  std::vector<std::size_t> next;
  for (std::size_t tree = 0; tree < trees.size(); ++tree) {
    next = firsts;
    for_leaves(trees[tree], [&](std::uint32_t number, const LeafDistribution& leaf) {
      const auto name = static_cast<std::int32_t>(number << matrix.mass_bits);
      std::int32_t before = 0;
      for (std::uint32_t i = 0; i < leaf.size; ++i) {
        const auto so_far = static_cast<std::int32_t>(leaf.shares[i] * matrix.leaf_mass);
        matrix.words[next[leaf.ranks[i]]++ * matrix.width + tree] = name | (so_far - before);
        before = so_far;
      }
    });
  }
}

/// Runs are long enough for the lines to take about as much memory as the slots, or less.
void fill_levels(LeafMatrix& matrix) {
  constexpr std::size_t kBranches = LeafMatrix::kBranches;
  const std::size_t slots = matrix.ranks.size();
  const std::size_t shortest = std::max<std::size_t>(matrix.lines_per_tree / 2, 16);
  std::size_t depth = 1;
  std::size_t most_runs = kBranches;
  for (; 2 * shortest * most_runs < slots; most_runs *= kBranches) ++depth;
  matrix.run = std::max(shortest, divide_up(slots, most_runs));
  const std::size_t runs = divide_up(slots, matrix.run);
  const std::size_t lines = matrix.trees * matrix.lines_per_tree;
  for (std::size_t under = most_runs; under > 1; under /= kBranches) {
    matrix.levels.emplace_back(divide_up(runs, under) * lines);
  }

  std::vector<std::int32_t> masses(lines);
  const std::int32_t mask = (1 << matrix.mass_bits) - 1;
  for (std::size_t run = 0; run < runs; ++run) {
    for (std::size_t slot = run * matrix.run; slot < std::min((run + 1) * matrix.run, slots);
         ++slot) {
      const std::int32_t* words = &matrix.words[slot * matrix.width];
      for (std::size_t tree = 0; tree < matrix.trees; ++tree) {
        masses[tree * matrix.lines_per_tree + (words[tree] >> matrix.mass_bits)] +=
            words[tree] & mask;
      }
    }
    // The last run also stands for the children that have no slots.
    const bool is_last = run + 1 == runs;
    for (std::size_t level = depth, child = run; level-- > 0; child /= kBranches) {
      LeafMatrix::Line* node = &matrix.levels[level][child / kBranches * lines];
      const std::size_t lane = child % kBranches;
      for (std::size_t own = lane; own < (is_last ? kBranches : lane + 1); ++own) {
        for (std::size_t line = 0; line < lines; ++line) node[line].masses[own] = masses[line];
      }
      if (!is_last && lane + 1 < kBranches) break;
    }
  }
}

}  // namespace

std::optional<LeafMatrix> LeafMatrix::of(const std::vector<TreeTargets>& trees,
                                         std::size_t targets) {
  constexpr std::size_t kMostLeaves = 1023;
  constexpr std::size_t kMostWordsToAnEntry = 4;
  std::size_t leaves = 0;
  std::size_t most_words = 0;
  for (const TreeTargets& tree : trees) {
    leaves = std::max(leaves, tree.codes().size());
    most_words += kMostWordsToAnEntry * (tree.starts().back() + tree.codes().size());
  }
  LeafMatrix matrix;
  matrix.trees = trees.size();
  matrix.width = round_up<std::size_t>(trees.size(), kWidthStep);
  if (leaves > kMostLeaves || std::max(targets, leaves) * matrix.width > most_words) {
    return std::nullopt;
  }
  const std::vector<std::size_t> firsts = place_targets(trees, targets);
  if (firsts.back() * matrix.width > most_words) return std::nullopt;

  matrix.lines_per_tree = static_cast<std::uint32_t>(leaves + 1);
  matrix.mass_bits = 31 - bit_width(leaves);
  matrix.leaf_mass =
      static_cast<std::int32_t>(std::min((std::size_t{1} << matrix.mass_bits) - 1,
                                         std::numeric_limits<std::int32_t>::max() / trees.size()));
  fill_slots(trees, firsts, matrix);
  fill_levels(matrix);
  return matrix;
}

}  // namespace bagwood
