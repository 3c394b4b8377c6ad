// What a split must obey.
#pragma once

#include <cstdint>
#include <vector>

#include "bagwood/train.hpp"

namespace bagwood {

/// The ways to score a feature's cuts; scanner.hpp describes them. All find the same split, and
/// tests force each in turn wherever it applies.
enum class ScanMethod : std::uint8_t { automatic, pairs, direct, counted, marked, sorted, coarse };

struct SplitRules {
  Criterion criterion = Criterion::gini;
  Splitter splitter = Splitter::best;
  int max_features = 1;
  int min_leaf_rows = 1;
  double min_leaf_weight_fraction = 0;
  std::vector<int> monotonic;  ///< Empty if no feature is constrained.
  ScanMethod scan_method = ScanMethod::automatic;

  bool limits_children() const {
    return min_leaf_rows > 1 || min_leaf_weight_fraction > 0 || !monotonic.empty();
  }
};

}  // namespace bagwood
