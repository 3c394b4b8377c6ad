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
  static constexpr bool kCountsClasses =
      Stats::kHasClassChannels && std::is_same_v<Sum, std::int32_t>;

  BAGWOOD_INLINE Entropy(const Stats& stats, int /*repeats*/) : stats_(stats) {
    const double weight = stats.totals()[0];
    if (std::is_same_v<Sum, std::int32_t>) table_ = x_log_x_table();
    if (kCountsClasses) {
      const double most_terms =
          weight * bit_width(static_cast<std::uint64_t>(weight)) * stats.outputs();
      rounder_ = 0x1.8p52 / scale_to_bits(most_terms, 51);
    }
  }

  BAGWOOD_INLINE Reals score(const typename Stats::Sums& left) const {
    const Sum* totals = stats_.totals();
    Reals classes =
        Stats::kOnePair ? both_sides(left[0] - left[1], totals[0] - totals[1]) : Reals();
    for (int channel = 1; channel < stats_.channels(); ++channel) {
      classes += rounded(both_sides(left[channel], totals[channel]));
    }
    return score_of(left[0], classes);
  }

  BAGWOOD_INLINE static bool has_exact_terms() { return true; }

  BAGWOOD_INLINE Vector<double, 2> terms(std::int32_t left, std::int32_t total) const {
    const double term = total < kTabulatedCounts ? table_[left] + table_[total - left]
                                                 : both_sides(splat(left), total).low[0];
    return Vector<double, 2>{rounded(term), 0};
  }

  BAGWOOD_INLINE Reals score_terms(Reals left_weight, Reals classes, Reals /*unused*/) const {
    return score_of(to_ints(left_weight), classes);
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
  /// A class's term loses the bits that the sum of them all cannot hold. That sum is then exact,
  /// and can be kept up to date as rows change sides.
  template <class Term>
  BAGWOOD_INLINE Term rounded(Term term) const {
    return kCountsClasses ? (term + rounder_) - rounder_ : term;
  }

  BAGWOOD_INLINE Reals score_of(Lanes<Sum> left, Reals classes) const {
    const Sum weight = stats_.totals()[0];
    const Reals score = classes - both_sides(left, weight) * static_cast<double>(stats_.outputs());
    return nan_unless((to_reals(left) > 0) & (weight > to_reals(left)), score);
  }

  BAGWOOD_INLINE Reals both_sides(Lanes<Sum> left, Sum total) const {
    if constexpr (std::is_same_v<Sum, std::int32_t>) {
      if (total < kTabulatedCounts) {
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
  double rounder_ = 0;
};

BAGWOOD_KERNEL_END
