// Quantile regression forests (Meinshausen, 2006), and intervals calibrated on out-of-bag rows.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bagwood/explain.hpp"
#include "bagwood/query.hpp"

namespace bagwood {

/// A regression forest of one output, with the targets that each tree's sample put in each leaf.
/// A row's distribution gives every tree the same weight, and shares it out within the row's leaf.
/// It is immutable, so copies are cheap and threads may share it.
class QuantileForest {
 public:
  /// Here the data's weights must be those that multiplied the rows inside the trees. If it has no
  /// units, find_copies() gives them. Where many rows have copies, train with those units as
  /// groups: otherwise few trees leave out all of a row's copies, and intervals are too wide or are
  /// refused.
  QuantileForest(Forest forest, const TrainingData& data, const Execution& execution = {});

  /// From the bytes that to_bytes() gave for the same forest. Throws FormatError.
  QuantileForest(const Forest& forest, std::string_view bytes);

  /// All but the forest. In a model file it is the attachment "quantiles".
  std::string to_bytes() const;

  /// The trees with their targets. It answers the same queries, and a Model of it keeps them.
  const Forest& forest() const { return forest_; }

  /// Writes rows by levels: the least target at which the distribution reaches each level.
  void predict(const Table& features, const std::vector<double>& levels, double* quantiles,
               const Execution& execution = {}) const {
    bagwood::predict(forest_, features, Query::quantiles(levels), quantiles, execution);
  }

  /// Writes rows by 2: the ends of an interval that follows the row's quantiles, and reaches so far
  /// out that such intervals cover that share of the out-of-bag rows.
  void predict_interval(const Table& features, double coverage, double* ends,
                        const Execution& execution = {}) const {
    bagwood::predict(forest_, features, Query::interval(coverage), ends, execution);
  }

 private:
  Forest forest_;
};

}  // namespace bagwood
