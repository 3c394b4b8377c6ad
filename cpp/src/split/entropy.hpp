// The entropy criterion. quadratic.hpp says what a criterion is.
#pragma once

#include <cstdint>
#include <vector>

#include "base/logarithm.hpp"

BAGWOOD_KERNEL_BEGIN

inline constexpr int kTabulatedCounts = 1 << 16;

/// x log x for the counts below kTabulatedCounts.
inline const double* x_log_x_table() {
  static const std::vector<double> table = [] {
    std::vector<double> values(kTabulatedCounts);
    for (int first = 0; first < kTabulatedCounts; first += kLanes) {
      const Reals x = to_reals(lane_numbers() + first);
      store(&values[first], x * log(x));
    }
    return values;
  }();
  return table.data();
}

/// With f(x) = x log x, a side's entropy times its weight is f(weight) less the sum of f(class
/// weight). The score is the negative of that for both sides.
template <class StatsType>
class Entropy {
 public:
  using Stats = StatsType;
  using Sum = typename Stats::Sum;
  static constexpr bool kMayBound = false;
  static constexpr bool kCountsClasses = false;

  BAGWOOD_INLINE Entropy(const Stats& stats, int /*repeats*/) : stats_(stats) {
    if (std::is_same_v<Sum, std::int32_t> && stats.totals()[0] < kTabulatedCounts) {
      table_ = x_log_x_table();
    }
  }

  BAGWOOD_INLINE Reals score(const typename Stats::Sums& left) const {
    const Sum* totals = stats_.totals();
    Reals score = Stats::kOnePair ? both_sides(left[0] - left[1], totals[0] - totals[1]) : Reals();
    for (int channel = 1; channel < stats_.channels(); ++channel) {
      score += both_sides(left[channel], totals[channel]);
    }
    score = score - both_sides(left[0], totals[0]) * static_cast<double>(stats_.outputs());
    const Reals left_weight = to_reals(left[0]);
    return nan_unless((left_weight > 0) & (totals[0] > left_weight), score);
  }

  double gain(double score) const {
    const Sum* totals = stats_.totals();
    const auto f = [](double x) { return x * log(x); };
    double unsplit = -f(totals[0]) * stats_.outputs();
    for (int channel = 1; channel < stats_.channels(); ++channel) unsplit += f(totals[channel]);
    if (Stats::kOnePair) unsplit += f(totals[0] - totals[1]);
    return (score - unsplit) * kBitsPerNat / stats_.outputs();
  }

  BAGWOOD_INLINE bool has_bound() const { return false; }

 private:
  BAGWOOD_INLINE Reals both_sides(Lanes<Sum> left, Sum total) const {
    if constexpr (std::is_same_v<Sum, std::int32_t>) {
      if (table_ != nullptr) {
        std::int32_t counts[kLanes];
        store(counts, left);
        const double* from_total = table_ + total;
        return make_lanes([&](int lane) { return table_[counts[lane]]; }) +
               make_lanes([&](int lane) { return from_total[-counts[lane]]; });
      }
    }
    const Reals here = to_reals(left);
    const Reals there = total - here;
    return here * log(here) + there * log(there);
  }

  const Stats& stats_;
  const double* table_ = nullptr;
};

BAGWOOD_KERNEL_END
