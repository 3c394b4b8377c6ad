#include "explain/out_of_bag_score.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "explain/training_data.hpp"

namespace bagwood {
namespace {

/// Puts the greatest share of a class that has no vote in `coverage`, if it is the worst so far.
void cover_classes(const Targets& targets, const double* weights,
                   const std::vector<std::uint8_t>& has_vote, Coverage& coverage) {
  std::size_t first_class = 0;
  for (std::size_t output = 0; output < targets.classes.size(); ++output) {
    std::vector<double> rows(targets.classes[output]);
    std::vector<double> lost(rows.size());
    for (std::size_t row = 0; row < targets.rows; ++row) {
      const auto label = static_cast<std::size_t>(targets.labels[row * targets.outputs + output]);
      require<InvalidData>(label < rows.size(), "y has no such class at row ", row);
      rows[label] += weights[row] != 0 ? 1 : 0;
      lost[label] += weights[row] != 0 && has_vote[row] == 0 ? 1 : 0;
    }
    for (std::size_t label = 0; label < rows.size(); ++label) {
      if (!(lost[label] / rows[label] > coverage.worst_share)) continue;
      coverage.worst_share = lost[label] / rows[label];
      coverage.worst_class = first_class + label;
    }
    first_class += rows.size();
  }
}

}  // namespace

std::vector<Scale> scales_of(const Targets& targets, const double* weights) {
  std::vector<Scale> scales(targets.values != nullptr ? targets.outputs : 0);
  for (std::size_t output = 0; output < scales.size(); ++output) {
    const auto mean_of = [&](const auto& term) {
      double sum = 0;
      double rows = 0;
      for (std::size_t row = 0; row < targets.rows; ++row) {
        if (!is_present(weights, row)) continue;
        sum += term(targets.values[row * targets.outputs + output]);
        ++rows;
      }
      return sum / rows;
    };
    const double mean = scales[output].mean = mean_of([](double value) { return value; });
    const double unit = mean_of([&](double value) { return std::abs(value - mean); });
    if (!(unit > 0)) continue;
    const double variance =
        mean_of([&](double value) { return (value - mean) / unit * ((value - mean) / unit); });
    scales[output].factor = 1 / (unit * std::sqrt(variance));
  }
  return scales;
}

double DefaultMetric::score(const std::vector<Totals>& totals) const {
  const double rows = totals[0].rows;
  if (targets_.labels != nullptr) return (rows - totals[0].loss) / rows;
  if (rows < 2) return std::nan("");
  double sum = 0;
  for (const Totals& own : totals) {
    const double spread = own.squares - own.sum * own.sum / rows;
    sum += spread > 0 ? 1 - own.loss / spread : (own.loss > 0 ? 0 : 1);
  }
  return sum / static_cast<double>(totals.size());
}

Coverage coverage_of(const Targets& targets, const double* weights,
                     const std::vector<std::uint8_t>& has_vote) {
  Coverage coverage;
  for (std::size_t row = 0; row < has_vote.size(); ++row) {
    coverage.rows += is_present(weights, row) ? 1 : 0;
    coverage.rows_without_vote += is_present(weights, row) && has_vote[row] == 0 ? 1 : 0;
  }
  if (coverage.rows_without_vote == 0 || !are_unequal(weights, has_vote.size())) return coverage;
  const double greatest = *std::max_element(weights, weights + has_vote.size());
  double total = 0;
  for (std::size_t row = 0; row < has_vote.size(); ++row) {
    total += weights[row] / greatest;
    coverage.worst_share += has_vote[row] == 0 ? weights[row] / greatest : 0;
  }
  coverage.worst_share /= total;
  cover_classes(targets, weights, has_vote, coverage);
  return coverage;
}

Coverage coverage_of(const TrainingData& data, const std::vector<std::uint32_t>& first_votes,
                     std::size_t members) {
  std::vector<std::uint8_t> has_vote(first_votes.size());
  for (std::size_t row = 0; row < has_vote.size(); ++row) {
    has_vote[row] = static_cast<std::uint8_t>(first_votes[row] < members);
  }
  return coverage_of(data.targets, data.weights, has_vote);
}

Coverage out_of_bag_coverage(const TrainingData& data, const Execution& execution) {
  require<InvalidData>(data.targets.rows == data.features.rows(), "y does not have the rows of X");
  return coverage_of(data, first_votes(left_out_rows(data, execution), data.targets.rows),
                     data.draws.size());
}

Coverage out_of_bag_coverage(const Targets& targets, const double* weights,
                             const double* predictions, std::size_t width) {
  std::vector<std::uint8_t> has_vote(targets.rows);
  for (std::size_t row = 0; row < targets.rows; ++row) {
    has_vote[row] = static_cast<std::uint8_t>(!std::isnan(predictions[row * width]));
  }
  return coverage_of(targets, weights, has_vote);
}

double out_of_bag_score(const Targets& targets, const double* weights, const double* predictions) {
  const std::size_t width =
      targets.labels != nullptr
          ? std::accumulate(targets.classes.begin(), targets.classes.end(), std::size_t{0})
          : targets.outputs;
  if (!out_of_bag_coverage(targets, weights, predictions, width).is_enough()) return std::nan("");
  const DefaultMetric metric(targets, weights);
  std::vector<Totals> totals(metric.parts());
  for (std::size_t row = 0; row < targets.rows; ++row, predictions += width) {
    if (!is_present(weights, row) || std::isnan(predictions[0])) continue;
    for (std::size_t part = 0; part < totals.size(); ++part) {
      totals[part] += metric.of_row(row, part, predictions, 1);
    }
  }
  return metric.score(totals);
}

}  // namespace bagwood
