#include "tune/problem.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/logarithm.hpp"
#include "base/random.hpp"
#include "kinds/softmax.hpp"

namespace bagwood {
namespace {

template <class Items>
void shuffle(Items& items, Random& random) {
  for (auto left = static_cast<std::uint32_t>(items.size()); left > 1; --left) {
    std::swap(items[left - 1], items[random.below(left)]);
  }
}

std::vector<double> relative_weights(const TrainingSet& set, const double* given) {
  std::vector<double> weights(set.rows(), 1);
  if (given == nullptr) return weights;
  weights = set.in_set_order(given);
  const double greatest = *std::max_element(weights.begin(), weights.end());
  for (double& weight : weights) weight /= greatest;
  const double mean =
      std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(set.rows());
  for (double& weight : weights) weight = std::max(weight / mean, 1e-100);
  return weights;
}

/// Rows are sorted by target, so neighbours are dealt to different folds.
std::vector<std::uint8_t> deal_rows(std::size_t rows, Random& random) {
  std::array<std::uint8_t, kFolds> hand{};
  std::iota(hand.begin(), hand.end(), 0);
  std::vector<std::uint8_t> folds(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    if (row % kFolds == 0) shuffle(hand, random);
    folds[row] = hand[row % kFolds];
  }
  return folds;
}

/// Each group, in random order, joins the fold that has the fewest rows. Returns how many there
/// are.
std::size_t deal_groups(const std::vector<std::int32_t>& groups, Random& random,
                        std::vector<std::uint8_t>& folds) {
  std::vector<std::size_t> sizes(*std::max_element(groups.begin(), groups.end()) + std::size_t{1});
  std::vector<std::int32_t> order;
  for (const std::int32_t group : groups) {
    if (sizes[group]++ == 0) order.push_back(group);
  }
  shuffle(order, random);
  std::array<std::size_t, kFolds> filled{};
  std::vector<std::uint8_t> of_group(sizes.size());
  for (const std::int32_t group : order) {
    const auto fold = std::min_element(filled.begin(), filled.end()) - filled.begin();
    of_group[group] = static_cast<std::uint8_t>(fold);
    filled[fold] += sizes[group];
  }
  for (const std::int32_t group : groups) folds.push_back(of_group[group]);
  return order.size();
}

}  // namespace

Problem::Problem(const TrainingSet& training_set, const ForestOptions& forest_options)
    : set(training_set),
      options(forest_options),
      classifies(set.shape.is_classifier()),
      width(set.shape.width()),
      groups(rows()) {
  const SampleOptions sample = options.sample.value_or(SampleOptions{});
  weights = relative_weights(set, sample.weights);
  if (!classifies) {
    centre = std::inner_product(weights.begin(), weights.end(), set.values.begin(), 0.0) /
             static_cast<double>(rows());
    spread = std::max({set.values.back() - centre, centre - set.values.front(), 1e-300});
    for (const double value : set.values) values.push_back((value - centre) / spread);
  }
  Random random(Random::derive(options.seed, kFolds));
  if (sample.groups == nullptr) {
    folds = deal_rows(rows(), random);
  } else {
    groups = deal_groups(set.in_set_order(sample.groups), random, folds);
  }
  prior_scores = prior_without(kFolds);
  to_scores(prior_scores);
}

std::vector<double> Problem::prior_without(int fold) const {
  constexpr double kRowsAssumed = 0.5;  // Of each class, before any is seen.
  std::vector<double> prior(width, classifies ? kRowsAssumed : 0);
  double total = prior[0] * static_cast<double>(width);
  for (std::size_t row = 0; row < rows(); ++row) {
    if (folds[row] == fold) continue;
    total += weights[row];
    prior[classifies ? set.labels[row] : 0] += weights[row] * (classifies ? 1 : values[row]);
  }
  for (double& share : prior) share /= total;
  return prior;
}

void Problem::to_scores(std::vector<double>& predictions) const {
  if (!classifies) return;
  for (double& probability : predictions) probability = baseline::log(probability);
}

void Problem::to_predictions(std::vector<double>& scores) const {
  if (!classifies) return;
  for (std::size_t first = 0; first < scores.size(); first += width) softmax(&scores[first], width);
}

}  // namespace bagwood
