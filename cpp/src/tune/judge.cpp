#include "tune/judge.hpp"

#include <algorithm>
#include <cmath>

#include "base/bits.hpp"

namespace bagwood {

Judge::Judge(const Problem& task, int fold_count,
             const std::function<double(const HeldOut&)>& named)
    : problem(task), named_loss(named), folds(fold_count) {
  constexpr std::size_t kMostCells = 1 << 20;
  constexpr std::size_t kRowsEnough = 2000;
  const std::size_t most_rows = std::max(kMostCells / problem.width, kRowsEnough);
  const std::size_t stride = divide_up(problem.rows() * folds, most_rows * kFolds);
  for (std::size_t row = 0, found = 0; row < problem.rows(); ++row) {
    if (problem.folds[row] >= folds || found++ % stride != 0) continue;
    rows.push_back(static_cast<std::int32_t>(row));
    weights.push_back(problem.weights[row]);
  }
}

Loss Judge::loss(const std::vector<double>& predictions) const {
  const std::size_t width = problem.width;
  double sum = 0;
  double total = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t label = problem.classifies ? problem.set.labels[rows[i]] : 0;
    const double target = problem.classifies ? 1 : problem.values[rows[i]];
    double squares = 0;
    for (std::size_t k = 0; k < width; ++k) {
      const double error = predictions[i * width + k] - (k == label ? target : 0);
      squares += error * error;
    }
    sum += weights[i] * squares;
    total += weights[i];
  }
  const double squared = sum / total;
  if (!named_loss) return {squared * problem.spread * problem.spread, squared};
  const double named = named_loss(held_out(predictions));
  return {std::isnan(named) ? kInfinity : named, squared};
}

Loss Judge::loss_of_scores(std::vector<double> scores) const {
  problem.to_predictions(scores);
  return loss(scores);
}

void Judge::fill_unpredicted(std::vector<double>& predictions, bool drops_them) {
  const std::vector<double> prior = problem.prior_without(kFolds);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    double* prediction = &predictions[i * problem.width];
    if (!std::isnan(*prediction)) continue;
    std::copy(prior.begin(), prior.end(), prediction);
    if (drops_them) weights[i] = 0;
  }
}

HeldOut Judge::held_out(const std::vector<double>& predictions) const {
  HeldOut result;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (weights[i] == 0) continue;
    result.rows.push_back(problem.set.source_rows[rows[i]]);
    result.weights.push_back(weights[i]);
    for (std::size_t k = i * problem.width; k < (i + 1) * problem.width; ++k) {
      result.predictions.push_back(problem.centre + predictions[k] * problem.spread);
    }
  }
  return result;
}

}  // namespace bagwood
