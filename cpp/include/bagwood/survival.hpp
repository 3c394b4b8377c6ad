// Random survival forests (Ishwaran et al., 2008): the time to an event that some rows never reach.
//
//   const Forest forest = train_survival(table, {times, events, rows});
//   predict(forest, patients, risks);
//   predict(forest, patients, Query::survival({365, 730}), curves);
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagwood/query.hpp"
#include "bagwood/train.hpp"

namespace bagwood {

/// A view of right-censored times.
struct SurvivalTargets {
  const double* times = nullptr;         ///< Finite and not negative.
  const std::uint8_t* events = nullptr;  ///< 0 where the row was censored at its time.
  std::size_t rows = 0;
};

/// The defaults of a survival forest. It has no criterion, constraints or pruning.
struct SurvivalOptions : ForestOptions {
  SurvivalOptions() {
    tree.max_features = Amount::sqrt();
    tree.min_samples_leaf = Amount::count(3);
  }
};

/// Each split is the exact best, among its drawn features, by the log-rank scores of its node.
///
/// The forest predicts a risk from 0 to 1, which is higher where the event comes sooner: a leaf's
/// chance of having had the event, averaged over event_times() and over the trees. It answers
/// Query::survival() and Query::cumulative_hazard(). Forest::merge() takes survival forests that
/// were trained on the same times, events and weights.
///
/// Throws InvalidData if a time is negative or missing, or if no row has an event.
Forest train_survival(const Table& features, const SurvivalTargets& targets,
                      const ForestOptions& options = SurvivalOptions(),
                      const Execution& execution = {});

/// The distinct times of the training events, ascending. A curve steps only at these. Throws
/// InvalidOption for any other kind of forest.
const std::vector<double>& event_times(const Forest& forest);

/// Harrell's C, in n log n time: among the pairs of rows in which one is known to have had its
/// event first, the share in which that one has the higher risk. Equal risks count as half. A pair
/// weighs the product of its rows' weights, which may be null. Rows whose risk is NaN are left out,
/// and the result is NaN if no pair remains.
double concordance_index(const SurvivalTargets& targets, const double* risks,
                         const double* weights = nullptr);

}  // namespace bagwood
