// Honest forests and causal forests (Athey, Tibshirani and Wager, 2019).
//
// Each pair of trees draws half of the rows, or of the groups. A tree chooses its splits on one
// half of that and fills its leaves from the other, so no row's target both shapes a leaf and is
// averaged in it. Both kinds answer Query::standard_error().
//
//   const CausalFit fit = train_causal(table, Targets::regression(sales, rows), got_coupon);
//   predict(fit.forest, customers, effects);
//   predict(fit.forest, customers, Query::standard_error(), errors);
#pragma once

#include <cstdint>
#include <vector>

#include "bagwood/query.hpp"
#include "bagwood/train.hpp"

namespace bagwood {

inline constexpr double kMaxCausalValue = 1e50;  ///< An outcome or a treatment, in magnitude.

/// Of `sample`, only `groups` may be set. Rows of one group are drawn together, and errors are
/// clustered by it; with no groups, the copies that find_copies() finds are treated so. The options
/// about the sizes of nodes count only the rows that a tree splits on, a quarter of all.
struct HonestOptions : ForestOptions {
  /// 2,000 trees, since standard errors need far more than predictions do, and leaves of 5 rows.
  HonestOptions() {
    n_estimators = 2000;
    tree.min_samples_leaf = Amount::count(5);
  }

  /// Whether the fit also gives the out-of-bag results of an honest forest. A causal one always
  /// does.
  bool out_of_bag = false;
};

/// A forest, and each training row's prediction and its standard error by the trees that left it
/// out. They are NaN for a row that too few trees left out, and for one of weight 0.
struct HonestFit {
  Forest forest;
  std::vector<double> predictions{};
  std::vector<double> standard_errors{};
};

/// A regression forest of one output, whose prediction is the mean of its trees.
HonestFit train_honest(const Table& features, const Targets& targets,
                       const HonestOptions& options = {}, const Execution& execution = {});

/// The predictions are effects: the change in the outcome for one more unit of treatment.
struct CausalFit : HonestFit {
  /// The weighted mean effect over the training rows, by augmented inverse-propensity weighting.
  double average_effect = 0;
  double average_effect_std = 0;

  /// Each training row's treatment and outcome as its features alone predict them, out of bag.
  std::vector<double> expected_treatments{};
  std::vector<double> expected_outcomes{};
};

/// `treatments` has a number for each row: one of two values, or a dose. With two values, a leaf
/// needs as many rows as would hold `min_samples_leaf` of the rarer; with a dose, twice that
/// option. Throws InvalidData if the treatment is constant, or if the features all but determine
/// it.
CausalFit train_causal(const Table& features, const Targets& outcomes, const double* treatments,
                       const HonestOptions& options = {}, const Execution& execution = {});

}  // namespace bagwood
