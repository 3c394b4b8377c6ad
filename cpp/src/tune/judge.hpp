// Measuring predictions on the rows that the search holds out.
#pragma once

#include <cstdint>
#include <functional>
#include <tuple>
#include <vector>

#include "bagwood/auto_forest.hpp"
#include "base/number.hpp"
#include "tune/problem.hpp"

namespace bagwood {

/// The squared error decides between candidates that the caller's loss cannot tell apart.
struct Loss {
  double named = kInfinity;    ///< As the caller asked, in the targets' own units.
  double squared = kInfinity;  ///< The Brier score, or the mean squared error in standard units.

  friend bool operator<(Loss a, Loss b) {
    return std::tie(a.named, a.squared) < std::tie(b.named, b.squared);
  }
};

/// A copy may be given other weights, to judge on some of the rows.
struct Judge {
  /// For the rows of the first `fold_count` folds, or for a sample of them if they are very many.
  Judge(const Problem& task, int fold_count, const std::function<double(const HeldOut&)>& named);

  /// Predictions have a line of `problem.width` numbers for each of `rows`.
  Loss loss(const std::vector<double>& predictions) const;

  /// Of the predictions that scores stand for.
  Loss loss_of_scores(std::vector<double> scores) const;

  /// Gives rows whose prediction is NaN the one that knows no feature, and perhaps a weight of 0.
  void fill_unpredicted(std::vector<double>& predictions, bool drops_them);

  /// The predictions of the rows that have a weight, in the caller's terms.
  HeldOut held_out(const std::vector<double>& predictions) const;

  const Problem& problem;
  const std::function<double(const HeldOut&)>& named_loss;
  int folds;
  std::vector<std::int32_t> rows;  ///< Of the set, in ascending order.
  std::vector<double> weights;     ///< One for each.
};

}  // namespace bagwood
