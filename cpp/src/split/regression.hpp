// From a node's targets to whole-number residuals.
//
// Every node is centred and scaled afresh, so that neither an offset nor an outlier elsewhere can
// hide its differences. If the scaled residuals' magnitudes sum to A, then rounding them moves a
// gain by at most about sqrt(rows * weight) / A of the node's impurity. A is near 2^50.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "split/pair_stats.hpp"
#include "split/splitter.hpp"

BAGWOOD_KERNEL_BEGIN

enum class Centre : std::uint8_t { middle, least };

/// Where the residuals of a node are measured from, and a bound on their weighted magnitudes' sum.
struct Spread {
  double centre;
  double magnitude;
};

inline Spread measure_spread(const double* targets, int size, const Weights<double>& weights,
                             Centre centre_rule) {
  double centre = targets[size / 2];
  if (centre_rule == Centre::least) {
    centre = *std::min_element(targets, targets + size);
  } else {
    const double weight = ordered_sum(size, [&](int first) { return weights.of_rows(first); });
    centre += ordered_sum(size,
                          [&](int first) {
                            return weights.of_rows(first) * (load(targets + first) - centre);
                          }) /
              weight;
  }
  return {centre, ordered_sum(size, [&](int first) {
            const Reals residual = load(targets + first) - centre;
            return weights.of_rows(first) * max(residual, 0 - residual);
          })};
}

/// Writes one output's pairs and their two totals. Returns how many residuals are negative.
template <class TargetsOf>
BAGWOOD_INLINE int write_pairs(int size, const Weights<double>& weights,
                               const TargetsOf& targets_of, double centre, double scale,
                               double* pairs, double& weight_total, double& residual_total) {
  Reals all_weights{};
  Reals all_residuals{};
  int negatives = 0;
  for (int i = 0, end = padded(size); i < end; i += kLanes) {
    const Reals weight = weights.of_rows(i);
    const Reals residual = (targets_of(i) - centre) * scale;
    const Reals weighted = round(residual * weight);
    store_pairs(pairs + 2 * std::ptrdiff_t{i}, weight, weighted);
    all_weights += weight;
    all_residuals += weighted;
    negatives += count_lanes(to_bits(0 > residual));
  }
  weight_total = total(all_weights);
  residual_total = total(all_residuals);
  return negatives;
}

template <bool SeveralOutputs>
BAGWOOD_INLINE PairStats<double, SeveralOutputs> residual_stats(const NodeRows& node,
                                                                SearchSpace& space,
                                                                TargetRange range,
                                                                Centre centre_rule) {
  const InBagSample& data = space.data;
  Scratch& scratch = space.scratch;
  const Weights<double> weights(node, data, scratch);
  const int size = node.size();
  const std::size_t end = padded(size);
  const std::size_t outputs = SeveralOutputs ? data.shape().outputs : 1;
  double* const pairs = scratch.take<double>(2 * outputs * end + 2 * outputs + 1);
  double* const centres = pairs + 2 * outputs * end;
  double* const totals = centres + outputs;
  const auto [least, middle, greatest] = range;
  double scale = 0;
  int negatives = 0;

  // A light node can afford to lose some bits, so it takes its centre and scale from the ends and
  // the middle of its sorted targets, and needs only one pass.
  constexpr double kLight = 8192;
  const double weight_bound = static_cast<double>(size) * data.count_bound();
  if (!SeveralOutputs && data.real_weights() == nullptr && weight_bound <= kLight) {
    const double* values = data.values(0);
    centres[0] = centre_rule == Centre::least ? least : middle;
    scale = scale_to_bits((greatest - least) * weight_bound, 51);
    const auto targets_of = [&](int first) { return gather_reals(values, node.rows + first); };
    negatives =
        write_pairs(size, weights, targets_of, centres[0], scale, pairs, totals[0], totals[1]);
  } else {
    auto* targets = scratch.take<double>(outputs * end);
    double magnitude = 0;
    for (std::size_t output = 0; output < outputs; ++output) {
      double* own = targets + output * end;
      for (std::size_t i = 0; i < end; i += kLanes) {
        store(own + i, gather_reals(data.values(output), node.rows + i));
      }
      const Spread spread = measure_spread(own, size, weights, centre_rule);
      centres[output] = spread.centre;
      magnitude = std::max(magnitude, spread.magnitude);
    }
    scale = scale_to_bits(magnitude, 50);
    for (std::size_t output = 0; output < outputs; ++output) {
      const auto targets_of = [&](int first) { return load(targets + output * end + first); };
      negatives = write_pairs(size, weights, targets_of, centres[output], scale,
                              pairs + 2 * output * end, totals[0], totals[1 + output]);
    }
  }
  // Rounding can add up to half a unit to a row.
  return {scratch,
          {pairs, size, data.is_relabelled() ? kInAnyOrder : negatives},
          static_cast<int>(outputs),
          totals,
          {weights.unit(), scale, centres},
          {(least - centres[0]) * scale - 1, (greatest - centres[0]) * scale + 1}};
}

BAGWOOD_KERNEL_END
