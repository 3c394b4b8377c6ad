// The Poisson criterion. quadratic.hpp says what a criterion is.
#pragma once

#include "base/logarithm.hpp"

BAGWOOD_KERNEL_BEGIN

/// The score is the gain in half the deviance. A side whose mean is u times the node's mean m adds
/// weight * m * (u log u - u + 1), which stays accurate as u nears 1. A side whose mean is 0 is not
/// allowed; the sums are centred on the least target, so such a side's sum is exactly 0.
template <class StatsType>
class Poisson {
 public:
  using Stats = StatsType;
  static constexpr bool kMayBound = false;
  static constexpr bool kCountsClasses = false;

  BAGWOOD_INLINE Poisson(const Stats& stats, int /*repeats*/) : stats_(stats) {}

  BAGWOOD_INLINE Reals score(const typename Stats::Sums& left) const {
    const double* totals = stats_.totals();
    Reals score{};
    for (int output = 0; output < stats_.outputs(); ++output) {
      const double centre = stats_.units().centres[output] * stats_.units().scale;
      const double mean = centre + totals[1 + output] / totals[0];
      const auto side = [&](Reals weight, Reals sum) {
        const Reals expected = weight * mean;
        const Reals ratio = (weight * centre + sum) / expected;
        return nan_unless(ratio > 0, expected * (ratio * log(ratio) - (ratio - 1)));
      };
      score += side(left[0], left[1 + output]) +
               side(totals[0] - left[0], totals[1 + output] - left[1 + output]);
    }
    return score;
  }

  double gain(double score) const { return score / stats_.units().scale / stats_.outputs(); }

  BAGWOOD_INLINE bool has_bound() const { return false; }

 private:
  const Stats& stats_;
};

BAGWOOD_KERNEL_END
