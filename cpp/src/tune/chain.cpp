#include "tune/chain.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/exponential.hpp"
#include "base/random.hpp"

namespace bagwood {

RoutedTree::RoutedTree(const TrainingSet& set, std::shared_ptr<const Tree> grown)
    : tree(std::move(grown)), leaf_of_row(set.rows()) {
  std::vector<std::int32_t> rows(set.rows());
  std::iota(rows.begin(), rows.end(), 0);
  nodes = route(set, *tree, rows);
  for (std::uint32_t node = 0; node < nodes.size(); ++node) {
    if (!nodes[node].is_leaf()) continue;
    for (std::size_t i = nodes[node].begin; i < nodes[node].end; ++i) leaf_of_row[rows[i]] = node;
  }
}

Chain::Chain(const Problem& problem, int fold)
    : problem_(problem),
      is_final_(fold == kFolds),
      fitted_(problem.width > 2 ? problem.width : 1),
      weights_(problem.weights),
      errors_(problem.rows()),
      gains_(problem.set.shape.split_features()) {
  const std::vector<double> prior = problem.prior_without(fold);
  predictions_.reserve(problem.rows() * problem.width);
  for (std::size_t row = 0; row < problem.rows(); ++row) {
    predictions_.insert(predictions_.end(), prior.begin(), prior.end());
    if (problem.folds[row] == fold) {
      weights_[row] = 0;
      continue;
    }
    total_weight_ += weights_[row];
    ++learning_rows_;
    worst_row_ = row;
  }
  measure_errors();
}

void Chain::measure_errors() {
  double total = 1e-30;
  float worst = 0;
  for (std::size_t row = 0; row < errors_.size(); ++row) {
    const double error = problem_.classifies ? 1 - prediction(row)[problem_.set.labels[row]]
                                             : problem_.values[row] - predictions_[row];
    errors_[row] = static_cast<float>(weights_[row] * error);
    const float size = std::abs(errors_[row]);
    total += size;
    if (size <= worst) continue;
    worst = size;
    worst_row_ = row;
  }
  total_error_ = total;
}

void Chain::draw(std::uint64_t key, std::vector<std::uint32_t>& counts) const {
  const double draws = learning_rows_ * (problem_.classifies ? 0.9 : 1.5);
  const double per_error = draws / total_error_;
  const std::size_t rows = errors_.size();
  const std::size_t second_half = problem_.classifies ? 0 : rows;
  const auto index = [&](std::size_t row) {
    return row + second_half * static_cast<std::size_t>(errors_[row] > 0);
  };
  counts.assign(rows + second_half, 0);
  Random random(key);
  for (std::size_t row = 0; row < rows; ++row) {
    counts[index(row)] =
        static_cast<std::uint32_t>(std::abs(errors_[row]) * per_error + random.unit());
  }
  std::uint32_t& of_worst = counts[index(worst_row_)];
  of_worst = std::max(of_worst, 1U);  // No sample may be empty.
}

std::vector<Derivatives> Chain::sum_by_leaf(const RoutedTree& routed) const {
  std::vector<Derivatives> sums(routed.nodes.size() * fitted_);
  const std::uint32_t* leaves = routed.leaf_of_row.data();
  const std::int32_t* labels = problem_.set.labels.data();
  for (std::size_t row = 0; row < weights_.size(); ++row) {
    const double weight = weights_[row];
    const double* p = prediction(row);
    Derivatives* sum = &sums[leaves[row] * fitted_];
    if (!problem_.classifies) {
      sum->residual += weight * (problem_.values[row] - *p);
      sum->curvature += weight;
    } else if (fitted_ == 1) {
      sum->residual += weight * (labels[row] == 1 ? p[0] : -p[1]);
      sum->curvature += weight * p[0] * p[1];
    } else if (weight > 0) {
      for (std::size_t k = 0; k < fitted_; ++k) {
        const double share = weight * p[k];
        sum[k].residual -= share;
        sum[k].curvature += share * (1 - p[k]);
      }
      sum[labels[row]].residual += weight;
    }
  }
  return sums;
}

/// Probabilities are multiplied and not recomputed, which takes exponentials only by leaf.
void Chain::take_steps(const RoutedTree& routed, const std::vector<Step>& steps) {
  const std::uint32_t* leaves = routed.leaf_of_row.data();
  if (!problem_.classifies) {
    for (std::size_t row = 0; row < weights_.size(); ++row) {
      predictions_[row] += steps[leaves[row]].size;
    }
    return;
  }
  const std::size_t kept = steps_per_leaf(fitted_);
  std::vector<double> factors(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (routed.nodes[i / kept].is_leaf()) factors[i] = exponential(steps[i].size);
  }
  constexpr double kLeast = 1e-100;  // Keeps clear of subnormal numbers, which are slow.
  const std::size_t width = problem_.width;
  for (std::size_t row = 0; row < weights_.size(); ++row) {
    double* p = &predictions_[row * width];
    const std::size_t first = leaves[row] * kept;
    if (width == 2) {
      const double second = p[1] * factors[first];
      const double scale = 1 / (p[0] + second);
      p[0] = p[0] * scale + kLeast;
      p[1] = second * scale + kLeast;
      continue;
    }
    for (std::size_t i = first; i < first + kept; ++i) p[steps[i].column] *= factors[i];
    const double scale = 1 / std::accumulate(p, p + width, 0.0);
    for (std::size_t k = 0; k < width; ++k) p[k] = p[k] * scale + kLeast;
  }
}

BoostedTree Chain::add(const RoutedTree& routed, double rate) {
  constexpr double kParentRows = 10;  // What a node's parent counts for in its step.
  // A row's curvature falls with its error, so the parent's must too if it is to count as rows.
  constexpr double kLeastError = 0.002;
  const double per_row =
      problem_.classifies ? std::max(total_error_ / total_weight_, kLeastError) : 1;
  std::vector<Derivatives> sums = sum_by_leaf(routed);
  const std::vector<Step> steps = find_steps(
      routed.nodes, sums,
      {fitted_, rate, kParentRows * per_row, problem_.options.tree.monotonic_cst}, gains_);
  take_steps(routed, steps);
  if (!is_final_) return {};

  std::vector<double> leaf_weights(routed.nodes.size());
  for (std::size_t row = 0; row < weights_.size(); ++row) {
    leaf_weights[routed.leaf_of_row[row]] += weights_[row];
  }
  BoostedTree boosted{routed.tree, {}, {}};
  const std::size_t kept = steps_per_leaf(fitted_);
  for (std::size_t index = 0; index < routed.nodes.size(); ++index) {
    const RoutedNode& node = routed.nodes[index];
    if (!node.is_leaf()) continue;
    boosted.statistics.push_back({node.end - node.begin, leaf_weights[index], 0});
    const Step* own = &steps[index * kept];
    boosted.steps.insert(boosted.steps.end(), own, own + kept);
    if (problem_.width == 2) boosted.steps.back().column = 1;
  }
  return boosted;
}

}  // namespace bagwood
