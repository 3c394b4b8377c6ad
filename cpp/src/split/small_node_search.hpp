// A shortcut for small nodes, which are most of a tree.
//
// It is the scanner's "pairs" scan method with all of a row's sums packed into one lane and the
// scores in floats, which is several times cheaper. It answers only where rounding cannot have
// changed the winner, and leaves the rest to the scanner, so it never changes a tree.
#pragma once

#include <algorithm>
#include <cstdint>

#include "split/splitter.hpp"

BAGWOOD_KERNEL_BEGIN

/// The most rows that the small-node search takes.
inline constexpr int kMostSmallNodeRows = 96;

enum class Verdict : std::uint8_t { split, no_split, undecided };

/// Whether the small-node search can serve a tree with these rules. It also needs whole weights,
/// and gives no gain.
inline bool can_search_small_nodes(const SplitRules& rules, const Shape& shape) {
  return (rules.criterion == Criterion::gini || rules.criterion == Criterion::squared_error) &&
         rules.splitter == Splitter::best && rules.scan_method == ScanMethod::automatic &&
         rules.min_leaf_weight_fraction == 0 && rules.monotonic.empty() && shape.outputs == 1;
}

/// It holds every cut's score at once, so it takes fewer rows where there are very many features.
inline int small_node_rows(const SplitRules& rules) {
  return std::min(kMostSmallNodeRows, (1 << 20) / rules.max_features / kPad * kPad);
}

Verdict search_small_node(const NodeRows& node, SearchSpace& space, Split& split);

BAGWOOD_KERNEL_END
