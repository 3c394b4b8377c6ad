#include "tune/plan.hpp"

#include <algorithm>
#include <cmath>

#include "base/bits.hpp"
#include "train/tree_features.hpp"

namespace bagwood {
namespace {

constexpr std::size_t kLeastGroups = 10;
constexpr std::size_t kLeastTrees = 4;

/// A boosted tree takes time for every class in every row.
constexpr std::size_t kMostBoostedClasses = 64;

std::string obstacle_of(const Problem& problem, std::size_t n_estimators) {
  const TrainingSet& set = problem.set;
  if (problem.rows() < kLeastRowsToTune) {
    return "there are too few rows to choose on (under " + std::to_string(kLeastRowsToTune) + ")";
  }
  if (problem.groups < kLeastGroups) {
    return "there are too few groups or distinct rows to choose on (under " +
           std::to_string(kLeastGroups) + ")";
  }
  if (n_estimators < kLeastTrees) return "n_estimators is too small for a blend";
  const bool is_constant = problem.classifies ? set.labels.front() == set.labels.back()
                                              : set.values.front() == set.values.back();
  return is_constant ? "every row has the same target" : "";
}

/// Small sets are held out in full. A large one has rows enough in one fold.
int folds_to_hold_out(const Problem& problem) {
  constexpr std::size_t kFewGroups = 100;
  // Folds are uneven only where one group has a large share of the rows.
  const auto in_first =
      static_cast<std::size_t>(std::count(problem.folds.begin(), problem.folds.end(), 0));
  const bool is_uneven =
      std::abs(static_cast<double>(kFolds * in_first) / static_cast<double>(problem.rows()) - 1) >
      0.2;
  if (problem.groups < kFewGroups || is_uneven) return kFolds;
  const double wanted_rows = problem.classifies ? 900 : 2000;
  double folds = std::round(kFolds * wanted_rows / static_cast<double>(problem.rows()));
  constexpr std::size_t kManyRows = 50'000;
  if (problem.width == 2 && problem.rows() < kManyRows) {
    // The rows of a rare class decide the loss, and its trees are quick to grow.
    constexpr double kWantedRare = 100;
    const std::vector<std::int32_t>& labels = problem.set.labels;
    const auto second = static_cast<std::size_t>(std::count(labels.begin(), labels.end(), 1));
    const auto rare = static_cast<double>(std::min(second, problem.rows() - second));
    folds = std::max(folds, std::min(std::round(kFolds * kWantedRare / rare), 3.0));
  }
  return static_cast<int>(std::clamp<double>(folds, 1, kFolds));
}

}  // namespace

Plan::Plan(const Problem& problem, std::size_t n_estimators)
    : obstacle(obstacle_of(problem, n_estimators)) {
  const auto count_features = [&](bool oblique) {
    ForestOptions options = problem.options;
    options.oblique = oblique;
    return static_cast<double>(count_tree_features(options, problem.set.shape));
  };
  const double features = count_features(false);
  const double root = std::sqrt(features);
  const auto count = [](double wanted) { return static_cast<std::size_t>(std::max(wanted, 1.0)); };
  const auto share = [&](double fraction) {
    const double affordable = problem.classifies ? 4 * fraction * root : features;
    return count(std::round(std::min(fraction * features, affordable)));
  };
  using Method = Trial::Method;
  if (!obstacle.empty()) {
    forests = {{Method::forest, 0, count(problem.classifies ? root : features), {}, 1}};
    forest_trees = n_estimators;
    return;
  }
  forests = {{Method::forest, 0, problem.classifies ? count(root) : share(0.33), {}, 1},
             {Method::forest, 1, share(problem.classifies ? 0.6 : 1), {}, 1},
             {Method::forest, 0, share(0.4), {}, 5}};

  const double levels = bit_width(problem.rows());
  const auto depth = [&](double fraction) { return std::lround(fraction * levels); };
  if (problem.width <= kMostBoostedClasses) {
    boosted = {{Method::boosting, 0.5, share(0.6), depth(0.33), 1},
               {Method::boosting, 0.5, share(0.6), depth(0.6), 2},
               {Method::boosting, 1, share(0.9), depth(0.75), 1},
               {Method::boosting, 0.5, share(0.5), depth(0.9), 1}};
  }
  if (problem.set.shape.is_oblique()) {
    const double with_sums = std::sqrt(count_features(true));
    forests.push_back({Method::forest, 0, count(with_sums), {}, 1, true});
    if (!boosted.empty()) {
      boosted.push_back({Method::boosting, 0.5, count(2 * with_sums), depth(0.6), 2, true});
    }
  }
  folds = folds_to_hold_out(problem);
  forest_trees = std::min<std::size_t>(problem.rows() < 2000 ? 64 : 32, 3 * n_estimators);
  boosted_trees = std::min<std::size_t>(problem.classifies ? 60 : 128, n_estimators);
  most_members = 1 + n_estimators / 30;
}

}  // namespace bagwood
