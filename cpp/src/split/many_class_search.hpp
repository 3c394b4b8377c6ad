// A shortcut for small nodes of more than two classes, which the lane search does not take.
//
// It is the scanner's "pairs" scan method with four classes packed into one lane and the scores in
// floats, which is several times cheaper. It answers only where rounding cannot have changed the
// winner, and leaves the rest to the scanner, so it never changes a tree. Without it, forests on
// letter and vehicle take 1.1 to 1.2 times as long.
#pragma once

#include <algorithm>
#include <cstdint>

#include "split/splitter.hpp"

BAGWOOD_KERNEL_BEGIN

inline constexpr int kMostManyClassRows = 96;

enum class Verdict : std::uint8_t { split, no_split, undecided };

/// The most rows in a node of the loaded tree that it takes, or 0 if it cannot serve that tree.
inline int many_class_rows(const SearchSpace& space) {
  const SplitRules& rules = space.rules;
  const bool serves = space.allows_shortcuts() && rules.criterion == Criterion::gini &&
                      rules.splitter == Splitter::best && space.data.shape().outputs == 1 &&
                      space.data.real_weights() == nullptr;
  // It holds every cut's score at once, so it takes fewer rows where there are very many features.
  return serves ? std::min(kMostManyClassRows, (1 << 20) / rules.max_features / kPad * kPad) : 0;
}

Verdict search_many_classes(const NodeRows& node, SearchSpace& space, Split& split);

BAGWOOD_KERNEL_END
