#include "kinds/isolation.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "bagwood/isolation.hpp"
#include "base/exponential.hpp"
#include "base/radix_sort.hpp"
#include "kinds/registry.hpp"
#include "sampling/weights.hpp"

namespace bagwood {
namespace {

/// Each score stands at the weight of all the lower ones, and a level between two is interpolated.
/// With equal weights this is NumPy's default quantile.
double quantile_of(const std::vector<double>& scores, const double* weights, double level) {
  const double heaviest =
      weights != nullptr ? *std::max_element(weights, weights + scores.size()) : 1;
  const auto weight = [&](std::size_t row) {
    return weights != nullptr ? weights[row] / heaviest : 1;
  };
  const Buffer<Keyed<std::uint64_t>> keyed(2 * scores.size());
  std::size_t size = 0;
  double total = 0;
  for (std::uint32_t row = 0; row < scores.size(); ++row) {
    if (weight(row) > 0) keyed[size++] = {order_key(scores[row]), row};
    total += weight(row);
  }
  const auto* at = radix_sort(keyed.data(), keyed.data() + size, size);
  const auto* const last = at + size - 1;
  double rest = level * (total - weight(last->index));
  for (; at != last && rest >= weight(at->index); ++at) rest -= weight(at->index);
  const double below = scores[at->index];
  return at == last ? below : below + (scores[at[1].index] - below) * (rest / weight(at->index));
}

}  // namespace

std::shared_ptr<const ForestKind> IsolationKind::read(Reader& reader, const Forest& trees) {
  require_one_value(trees.shape(), "An isolation forest needs");
  const auto threshold = reader.take<double>();
  expect(std::isfinite(threshold), "its threshold for outliers is not finite");
  return std::make_shared<const IsolationKind>(threshold);
}

std::shared_ptr<const ForestKind> IsolationKind::merged(const std::vector<Forest>& forests) const {
  for (const Forest& forest : forests) {
    kind_as<IsolationKind>(forest, "Merging with an isolation forest");
  }
  return forests.back().kind();
}

void IsolationKind::finish(const RowSums& sums, double* predictions) const {
  ForestKind::finish(sums, predictions);
  for (std::size_t row = 0; row < sums.rows; ++row)
    predictions[row] = -two_to_the(-predictions[row]);
}

std::size_t IsolationKind::width_of(const Query& query) const {
  if (query.output != "decision") return ForestKind::width_of(query);
  require<InvalidOption>(query.arguments.empty(), "A decision takes no arguments");
  return 1;
}

void IsolationKind::answer(const Query& /*query*/, const Batch& batch, double* results,
                           const Execution& execution) const {
  predict(batch.forest, batch.table, results, Voting::soft, execution);
  for (std::size_t row = 0; row < batch.table.rows(); ++row) results[row] -= threshold_;
}

void check_contamination(double contamination) {
  require<InvalidOption>(contamination > 0 && contamination <= 0.5,
                         "The 'contamination' parameter must be above 0 and at most 0.5, got ",
                         contamination);
}

Forest fit_outlier_threshold(const Forest& forest, const Table& features, double contamination,
                             const double* weights, const Execution& execution) {
  kind_as<IsolationKind>(forest, "fit_outlier_threshold");
  check_contamination(contamination);
  require<InvalidData>(features.rows() >= 1 && features.rows() <= kMaxRows, "X has ",
                       features.rows(), " rows, but a threshold needs from 1 to ", kMaxRows);
  check_weights(weights, features.rows());
  std::vector<double> scores(features.rows());
  predict(forest, features, scores.data(), Voting::soft, execution);
  return with_outlier_threshold(forest, quantile_of(scores, weights, contamination));
}

double outlier_threshold(const Forest& forest) {
  return kind_as<IsolationKind>(forest, "outlier_threshold").threshold();
}

Forest with_outlier_threshold(const Forest& forest, double threshold) {
  kind_as<IsolationKind>(forest, "with_outlier_threshold");
  require<InvalidOption>(std::isfinite(threshold), "The threshold must be finite, got ", threshold);
  return forest.with_kind(std::make_shared<const IsolationKind>(threshold));
}

}  // namespace bagwood
