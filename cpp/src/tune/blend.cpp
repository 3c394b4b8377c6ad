#include "tune/blend.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/logarithm.hpp"
#include "kinds/softmax.hpp"

namespace bagwood {
namespace {

using Scores = std::vector<double>;

constexpr double kLeastSlope = 0.01;
constexpr std::uint32_t kParts = 3;

Calibration fit_line(const Judge& judge, const Scores& numbers, double stiffness) {
  double squares = 0;
  double products = 0;
  double errors = 0;
  double total = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const double weight = judge.weights[i];
    const double target = judge.problem.values[judge.rows[i]];
    squares += weight * numbers[i] * numbers[i];
    products += weight * numbers[i] * target;
    errors += weight * (target - numbers[i]) * (target - numbers[i]);
    total += weight;
  }
  const double pull = stiffness * errors / total + 1e-300;
  return {std::max((products + pull) / (squares + pull), kLeastSlope), 0};
}

/// The penalised log loss of a calibration, and Newton's step from there.
struct Descent {
  double loss;
  double slope_step;
  double prior_step;
};

Descent descend(const Judge& judge, const Scores& numbers, Calibration at, double stiffness) {
  const Problem& problem = judge.problem;
  const std::vector<double>& prior = problem.prior_scores;
  double by_slope = stiffness * (at.slope - 1);
  double by_prior = stiffness * at.prior_share;
  double loss = (by_slope * (at.slope - 1) + by_prior * at.prior_share) / 2;
  double slope_curve = stiffness;
  double prior_curve = stiffness;
  double cross_curve = 0;
  std::vector<double> p(problem.width);
  for (std::size_t i = 0; i < judge.rows.size(); ++i) {
    const double weight = judge.weights[i];
    if (weight == 0) continue;
    const double* x = &numbers[i * p.size()];
    const std::int32_t label = problem.set.labels[judge.rows[i]];
    for (std::size_t k = 0; k < p.size(); ++k) p[k] = at.slope * x[k] + at.prior_share * prior[k];
    softmax(p.data(), p.size());
    const double mean_x = std::inner_product(p.begin(), p.end(), x, 0.0);
    const double mean_prior = std::inner_product(p.begin(), p.end(), prior.begin(), 0.0);
    loss -= weight * baseline::log(p[label]);
    by_slope += weight * (mean_x - x[label]);
    by_prior += weight * (mean_prior - prior[label]);
    for (std::size_t k = 0; k < p.size(); ++k) {
      const double share = weight * p[k];
      slope_curve += share * (x[k] - mean_x) * (x[k] - mean_x);
      prior_curve += share * (prior[k] - mean_prior) * (prior[k] - mean_prior);
      cross_curve += share * (x[k] - mean_x) * (prior[k] - mean_prior);
    }
  }
  const double determinant = slope_curve * prior_curve - cross_curve * cross_curve;
  return {loss, (cross_curve * by_prior - prior_curve * by_slope) / determinant,
          (cross_curve * by_slope - slope_curve * by_prior) / determinant};
}

/// Newton's method, which halves a step that does not lower the loss.
Calibration fit_softmax(const Judge& judge, const Scores& numbers, double stiffness) {
  constexpr int kMostSteps = 30;
  constexpr double kCloseEnough = 0.002;
  Calibration best;
  Descent descent = descend(judge, numbers, best, stiffness);
  for (int step = 0; step < kMostSteps; ++step) {
    const Calibration next{std::max(best.slope + descent.slope_step, kLeastSlope),
                           best.prior_share + descent.prior_step};
    if (std::abs(descent.slope_step) + std::abs(descent.prior_step) < kCloseEnough) break;
    const Descent there = descend(judge, numbers, next, stiffness);
    if (there.loss < descent.loss) {
      best = next;
      descent = there;
    } else {
      descent.slope_step /= 2;
      descent.prior_step /= 2;
    }
  }
  return best;
}

/// Deals the judge's rows, or their groups, to the parts in turn.
std::vector<std::uint32_t> deal_parts(const Judge& judge) {
  const Problem& problem = judge.problem;
  const std::int32_t* groups = problem.options.sample.value_or(SampleOptions{}).groups;
  std::vector<std::uint32_t> of_group(problem.set.table.rows(), kParts);
  std::vector<std::uint32_t> parts;
  std::uint32_t dealt = 0;
  for (const std::int32_t row : judge.rows) {
    const std::size_t source = problem.set.source_rows[row];
    std::uint32_t& part = of_group[groups != nullptr ? groups[source] : source];
    if (part == kParts) part = dealt++ % kParts;
    parts.push_back(part);
  }
  return parts;
}

Scores weighted_sum(const std::vector<Scores>& candidates, const std::vector<double>& weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  Scores sum(candidates[0].size());
  for (std::size_t c = 0; c < candidates.size(); ++c) {
    const double share = weights[c] / total;
    for (std::size_t i = 0; share > 0 && i < sum.size(); ++i) sum[i] += share * candidates[c][i];
  }
  return sum;
}

/// Keeps the heaviest, drops those too light to repay their trees, and scales the sum to 1.
void keep_heaviest(std::vector<double>& weights, std::size_t most) {
  constexpr double kLeastShare = 0.06;
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<std::size_t> order(weights.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return weights[a] > weights[b]; });
  for (std::size_t rank = 1; rank < order.size(); ++rank) {
    if (rank >= most || weights[order[rank]] < kLeastShare * total) weights[order[rank]] = 0;
  }
  const double kept = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= kept;
}

std::vector<double> select_forward(const Judge& judge, const std::vector<Scores>& candidates,
                                   std::size_t most_members, const std::function<void()>& check) {
  constexpr std::size_t kPicks = 6;
  std::vector<double> counts(candidates.size());
  for (std::size_t pick = 0; pick < (most_members > 1 ? kPicks : 1); ++pick) {
    std::size_t best = 0;
    Loss least;
    for (std::size_t c = 0; c < candidates.size(); ++c) {
      check();
      ++counts[c];
      const Loss loss = judge.loss_of_scores(weighted_sum(candidates, counts));
      --counts[c];
      if (!(loss < least)) continue;
      least = loss;
      best = c;
    }
    ++counts[best];
  }
  keep_heaviest(counts, most_members);
  return counts;
}

}  // namespace

std::vector<double> Calibration::apply(const Problem& problem, std::vector<double> numbers) const {
  for (std::size_t first = 0; first < numbers.size(); first += problem.width) {
    for (std::size_t k = 0; k < problem.width; ++k) {
      numbers[first + k] = slope * numbers[first + k] + prior_share * problem.prior_scores[k];
    }
  }
  return numbers;
}

Calibration calibrate(const Judge& judge, const std::vector<double>& numbers, double stiffness) {
  return (judge.problem.classifies ? fit_softmax : fit_line)(judge, numbers, stiffness);
}

Blend choose_blend(const Judge& judge, const std::vector<std::vector<double>>& candidates,
                   std::size_t most_members, const std::function<void()>& check) {
  constexpr double kStiffness = 100;  // The slope is expected within about 0.1 of 1.
  const Problem& problem = judge.problem;
  const std::vector<std::uint32_t> parts = deal_parts(judge);

  Blend blend{std::vector<double>(candidates.size()), {}, Scores(candidates[0].size())};
  for (std::uint32_t part = 0; part < kParts; ++part) {
    Judge others = judge;
    for (std::size_t i = 0; i < judge.rows.size(); ++i) {
      if (parts[i] == part) others.weights[i] = 0;
    }
    const std::vector<double> weights = select_forward(others, candidates, most_members, check);
    Scores scores = weighted_sum(candidates, weights);
    scores = calibrate(others, scores, kStiffness).apply(problem, scores);
    for (std::size_t i = 0; i < judge.rows.size(); ++i) {
      if (parts[i] != part) continue;
      std::copy_n(&scores[i * problem.width], problem.width, &blend.predictions[i * problem.width]);
    }
    for (std::size_t c = 0; c < weights.size(); ++c) blend.weights[c] += weights[c];
  }
  problem.to_predictions(blend.predictions);
  keep_heaviest(blend.weights, most_members);
  blend.calibration = calibrate(judge, weighted_sum(candidates, blend.weights), kStiffness);
  return blend;
}

}  // namespace bagwood
