// What a tree may believe about the true mean target of each level of a column.
//
// The mean of a level with few records is mostly noise, and a tree would fit that noise if it were
// given the order of the means. So the variance between the true means is estimated, by an analysis
// of variance, and each mean is replaced by a draw from its posterior. Such draws follow the rows'
// targets about as closely as the true means do: with no signal, the order is random.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "base/random.hpp"
#include "data/level_census.hpp"

namespace bagwood {

/// One level in a tree's sample. A record is a row with all its copies.
struct LevelSample {
  double weight = 0;  ///< 0 if the sample lacks the level.
  double mean = 0;
  double records = 0;
  double squared_weights = 0;  ///< Summed over the records.
  double squared_errors = 0;   ///< The records' distances from `mean`, squared and weighted.
};

/// Near enough to a standard normal variable, and the same on every platform.
inline double bell(Random& random) {
  const double first = random.unit();
  const double second = random.unit();
  return 2 * (first + second + random.unit() - 1.5);
}

/// Replaces each mean by a draw, and sets the weight to 0 for levels that the tree is to treat as
/// missing. The targets had `dimensions` before they were projected on a direction that suits them.
/// `explained_by_others` is that of split/level_rivals.hpp, given its `enough`.
/// Returns the share of the targets' variance that the levels explain.
double draw_level_means(std::vector<LevelSample>& levels, const LevelCensus& census,
                        std::size_t dimensions,
                        const std::function<double(double)>& explained_by_others, Random& random);

}  // namespace bagwood
