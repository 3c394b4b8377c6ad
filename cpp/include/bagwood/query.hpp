// What some kinds of forest give besides their prediction: quantiles, standard errors, curves.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "bagwood/execution.hpp"
#include "bagwood/forest.hpp"
#include "bagwood/table.hpp"

namespace bagwood {

/// A request for a further output. Python's method for it is `predict_` and then its name.
struct Query {
  std::string output;
  std::vector<double> arguments{};

  /// A number for each level from 0 to 1. Quantile forests have it.
  static Query quantiles(std::vector<double> levels) { return {"quantiles", std::move(levels)}; }

  /// The lower and upper end of an interval that holds this share of new targets. Quantile forests
  /// have it.
  static Query interval(double coverage) { return {"interval", {coverage}}; }

  /// The standard error of the prediction. Honest and causal forests have it.
  static Query standard_error() { return {"std"}; }

  /// For each time, the chance that the event has not come by then. Survival forests have it.
  static Query survival(std::vector<double> times) { return {"survival", std::move(times)}; }

  /// For each time, the hazard that has built up by then. Survival forests have it.
  static Query cumulative_hazard(std::vector<double> times) {
    return {"cumulative_hazard", std::move(times)};
  }

  /// The score less the threshold, so below 0 for an outlier. Isolation forests have it.
  static Query decision() { return {"decision"}; }
};

/// How many numbers the query gives for each row. Throws InvalidOption, naming the output and the
/// kind of forest, if the forest lacks that output or the arguments are out of range.
std::size_t query_width(const Forest& forest, const Query& query);

/// Writes rows by query_width() numbers. A row's result does not depend on its batch or on the
/// thread count.
void predict(const Forest& forest, const Table& features, const Query& query, double* results,
             const Execution& execution = {});

}  // namespace bagwood
