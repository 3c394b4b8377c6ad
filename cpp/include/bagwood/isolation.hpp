// Isolation forests (Liu, Ting and Zhou, 2008): an outlier is a row that few random cuts set apart.
//
//   const Forest forest = train_isolation(table);
//   predict(forest, rows, scores);                      // The lower, the more anomalous.
//   predict(forest, rows, Query::decision(), margins);  // Below 0 for an outlier.
#pragma once

#include <optional>

#include "bagwood/query.hpp"
#include "bagwood/train.hpp"

namespace bagwood {

/// The defaults of an isolation forest. A sample of more rows or groups than there are takes them
/// all. The cuts are random, so `tree` and `balance_classes` have no effect. Constraints and
/// `oblique` are refused, and weights must be given as the sample's chances.
struct IsolationOptions : ForestOptions {
  IsolationOptions() { sample = {Amount::count(256), false}; }

  /// The share of the training rows that are outliers, above 0 and up to 0.5. With none, the
  /// threshold is a score of -0.5.
  std::optional<double> contamination;
};

/// The table is dense or CSR. The forest predicts a score from -1 to 0, as scikit-learn's
/// score_samples() does, and answers Query::decision(). Forest::merge() of isolation forests has
/// the threshold of the last.
///
/// A category that training did not have scores no higher than the rarest that it had. Such a cell
/// must be a number that stands for no category, since NaN is a missing value. A Model
/// encodes it so.
Forest train_isolation(const Table& features, const IsolationOptions& options = {},
                       const Execution& execution = {});

/// The same trees with the threshold below which this share of the rows score. The weights may be
/// null.
Forest fit_outlier_threshold(const Forest& forest, const Table& features, double contamination,
                             const double* weights = nullptr, const Execution& execution = {});

/// The score below which a row is an outlier. Throws InvalidOption for any other kind of forest, as
/// do the functions before and after it.
double outlier_threshold(const Forest& forest);

/// The same trees with another threshold, which must be finite.
Forest with_outlier_threshold(const Forest& forest, double threshold);

}  // namespace bagwood
