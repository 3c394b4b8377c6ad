// What the search tries, and how much it spends on each trial.
//
// The budget is the time of one default scikit-learn forest, which is about that of a thousand of
// our default trees. A regression has more, since that forest's splits read every column.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "bagwood/auto_forest.hpp"
#include "tune/problem.hpp"

namespace bagwood {

struct Plan {
  Plan(const Problem& problem, std::size_t n_estimators);

  /// If not empty, why nothing can be chosen. The one trial is then the default forest.
  std::string obstacle;

  std::vector<Trial> forests;
  std::vector<Trial> boosted;

  int folds = kFolds;             ///< How many are held out, one at a time.
  std::size_t forest_trees = 0;   ///< In each pilot forest.
  std::size_t boosted_trees = 0;  ///< In each pilot chain.
  std::size_t most_members = 1;   ///< Of the blend.
};

}  // namespace bagwood
