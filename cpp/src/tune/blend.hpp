// Calibrating candidates' held-out scores, and choosing how much of each to take.
#pragma once

#include <cstddef>
#include <vector>

#include "tune/judge.hpp"

namespace bagwood {

/// Turns numbers x into the scores slope * x + prior_share * Problem::prior_scores. With only two
/// parameters, it suits any number of classes, however rare.
struct Calibration {
  double slope = 1;
  double prior_share = 0;

  std::vector<double> apply(const Problem& problem, std::vector<double> numbers) const;
};

/// The calibration of most likelihood, or of least squared error. Its slope is positive, so that it
/// keeps monotonic constraints. A normal prior, whose precision is `stiffness`, holds it near the
/// identity.
Calibration calibrate(const Judge& judge, const std::vector<double>& numbers, double stiffness);

struct Blend {
  std::vector<double> weights;  ///< One for each candidate. They add up to 1.
  Calibration calibration;      ///< Of the weighted sum of their scores.

  /// For the judge's rows, each from a blend that was chosen and calibrated on other rows.
  std::vector<double> predictions;
};

/// Forward selection with replacement (Caruana et al., 2004), which suits any loss. It is run on
/// several subsets of the rows, and the weights are averaged. At most `most_members` are not 0.
Blend choose_blend(const Judge& judge, const std::vector<std::vector<double>>& candidates,
                   std::size_t most_members, const std::function<void()>& check);

}  // namespace bagwood
