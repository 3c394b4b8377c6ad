// The training rows as the search sees them.
//
// A *prediction* is a row's class probabilities, or its value in standard units: less the mean
// target, and divided by the targets' greatest distance from that. A *score* is what trees add up:
// the same value, or numbers whose softmax is the probabilities.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/training_set.hpp"

namespace bagwood {

inline constexpr int kFolds = 5;

/// Its arrays are in the order of the set's rows.
struct Problem {
  /// `options.sample` has the weights, and as its groups the rows that are held out together.
  Problem(const TrainingSet& training_set, const ForestOptions& forest_options);

  std::size_t rows() const { return set.rows(); }

  /// The prediction that knows no feature, from the rows outside one fold; from all, for kFolds.
  /// Every class has some probability in it.
  std::vector<double> prior_without(int fold) const;

  /// Replaces predictions by their scores.
  void to_scores(std::vector<double>& predictions) const;

  /// Replaces scores by their predictions.
  void to_predictions(std::vector<double>& scores) const;

  const TrainingSet& set;
  const ForestOptions& options;
  bool classifies;
  std::size_t width;

  std::vector<double> weights;  ///< Their mean is 1.

  std::vector<double> values;  ///< A regression's targets, in standard units.
  double centre = 0;
  double spread = 1;

  /// The rows of a group share a fold. Where there are no groups, each fold has its share of every
  /// class, or of every range of targets.
  std::vector<std::uint8_t> folds;
  std::size_t groups = 0;  ///< How many there are. Without any, each row is one.

  std::vector<double> prior_scores;  ///< Of prior_without(kFolds).
};

}  // namespace bagwood
