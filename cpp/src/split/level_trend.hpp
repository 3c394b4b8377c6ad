// What a level's neighbours in sorted order say about its mean target.
//
// Codes and names often share a prefix with their kin, as postcodes and model numbers do. Where the
// means show that, a level with few records is better guessed from its neighbours than from all.
#pragma once

#include <vector>

#include "split/level_posterior.hpp"

namespace bagwood {

struct LevelTrend {
  std::vector<double> offsets;  ///< By level, from the overall mean. Empty if there is no trend.
  double variance = 0;          ///< Of the offsets.
};

/// There is a trend only if it is far beyond chance. No level's offset depends on its own mean.
LevelTrend find_trend(const std::vector<LevelSample>& levels);

}  // namespace bagwood
