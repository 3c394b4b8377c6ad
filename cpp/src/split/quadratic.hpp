// Gini impurity and squared error, which are one criterion: Gini is the squared error of the
// classes' indicators.
//
// A criterion is built on sufficient statistics (Stats), and has:
//   score(left)   for each lane's left sums, a figure that rises with the cut's merit, or NaN if
//                 the cut is not allowed. Swapping the two sides gives the same bits.
//   gain(score)   the decrease in impurity times weight, in their unit of weight
//   kCountsClasses  whether it also has, for the "sorted" scan method: has_exact_terms(), the two
//                 terms(left weight, total) of a class, and score_terms() of their sums
//   has_bound()   and, if kMayBound, may_beat(): which bins could hide a better cut
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/simd.hpp"

BAGWOOD_KERNEL_BEGIN

/// The sums left of a vector of coarse bins: before each bin, and after it.
template <class Sum>
struct BinEdges {
  const Sum* edges;  ///< Channel by channel.
  std::ptrdiff_t stride;
  const Sum* positive;  ///< The positive residuals within each bin.

  BAGWOOD_INLINE Lanes<Sum> before(int channel) const { return load(edges + channel * stride); }
  BAGWOOD_INLINE Lanes<Sum> after(int channel) const { return load(edges + channel * stride + 1); }
};

/// One channel's term of the score below. A Total is a double, or Reals for a node in each lane.
template <class Total>
BAGWOOD_INLINE Reals squared_imbalance(Reals left, Total total, Reals left_weight,
                                       Reals right_weight) {
  const Reals imbalance = left * right_weight - (total - left) * left_weight;
  return imbalance * imbalance;
}

/// With weights wl and wr on the two sides, and sums l and r in a channel, the score is the sum
/// over channels of (l * wr - r * wl)^2 / (wl * wr). That is the gain times the node's weight.
template <class StatsType>
class Quadratic {
 public:
  using Stats = StatsType;
  using Sum = typename Stats::Sum;
  static constexpr bool kMayBound = Stats::kOnePair || Stats::kHasClassChannels;

  static constexpr bool kCountsClasses =
      Stats::kHasClassChannels && std::is_same_v<Sum, std::int32_t>;

  /// `repeats` is 2 where one channel stands for both of two classes.
  BAGWOOD_INLINE Quadratic(const Stats& stats, int repeats)
      : stats_(stats),
        weight_(stats.totals()[0]),
        first_total_(stats.totals()[1]),
        repeats_(repeats) {
    if constexpr (Stats::kHasClassChannels) {
      for (int channel = 1; channel < stats.channels(); ++channel) {
        const double class_weight = stats.totals()[channel];
        total_squares_ += class_weight * class_weight;
      }
    }
  }

  BAGWOOD_INLINE Reals score(const typename Stats::Sums& left) const {
    const Reals left_weight = to_reals(left[0]);
    if constexpr (kCountsClasses) {
      if (has_exact_terms()) {
        const Two<Reals> sums = sum_terms(left);
        return score_terms(left_weight, sums.first, sums.second);
      }
    }
    const Reals right_weight = weight_ - left_weight;
    const auto square = [&](Reals sum, double total) {
      return squared_imbalance(sum, total, left_weight, right_weight);
    };
    Reals squares = square(to_reals(left[1]), first_total_);
    for (int channel = 2; channel < stats_.channels(); ++channel) {
      squares += square(to_reals(left[channel]), stats_.totals()[channel]);
    }
    return squares / (left_weight * right_weight);
  }

  /// Whether the score may be had from sums of terms(), which are then exact. Expanding the squares
  /// cancels digits: it errs by 2^-52 of the weight squared, where an impure node scores up to the
  /// weight.
  BAGWOOD_INLINE bool has_exact_terms() const {
    return kCountsClasses && weight_ * stats_.outputs() <= 0x1p21;
  }

  BAGWOOD_INLINE static Vector<double, 2> terms(double left, double total) {
    return Vector<double, 2>{left, total} * left;
  }

  BAGWOOD_INLINE Reals score_terms(Reals left_weight, Reals own, Reals products) const {
    const Reals right_weight = weight_ - left_weight;
    const Reals across = products - own;
    const Reals right_own = (total_squares_ - products) - across;
    const Reals both = left_weight * right_weight;
    return ((right_weight * right_weight * own + left_weight * left_weight * right_own) -
            2 * both * across) /
           both;
  }

  double gain(double score) const {
    const double scale = stats_.units().scale;
    return score / weight_ / scale / scale * repeats_ / stats_.outputs();
  }

  BAGWOOD_INLINE bool has_bound() const { return kMayBound && stats_.outputs() == 1; }

  /// A bit for each bin in which some cut might score `best` or more. The edges have been scored,
  /// but with `edges_count` they may have been refused, and so say nothing of the cuts near them.
  BAGWOOD_INLINE unsigned may_beat(const BinEdges<Sum>& bins, double best, bool edges_count) const {
    if constexpr (Stats::kOnePair) {
      return corners_may_beat(bins, best, edges_count);
    } else {
      return classes_may_beat(bins, best);
    }
  }

 private:
  BAGWOOD_INLINE Two<Reals> sum_terms(const Ints* left) const {
    const std::int32_t* totals = stats_.totals();
    const int channels = stats_.channels();
    if (weight_ * stats_.outputs() < 0x1p15) {
      Ints own{};
      Ints products{};
      for (int channel = 1; channel < channels; ++channel) {
        own += multiply_halves(left[channel], left[channel]);
        products += multiply_halves(left[channel], splat(totals[channel]));
      }
      return {to_reals(own), to_reals(products)};
    }
    Two<Reals> sums{splat(0.0), splat(0.0)};
    for (int channel = 1; channel < channels; ++channel) {
      const Reals count = to_reals(left[channel]);
      sums.first += count * count;
      sums.second += count * totals[channel];
    }
    return sums;
  }

  /// As a cut moves through a bin, the left sum gains at most the bin's positive residuals and
  /// loses at most its negative ones, at a rate per weight that the node's extremes limit. That
  /// confines (weight, sum) to a hexagon with the bin's edges as two of its corners. The score is
  /// convex, so it is greatest at a corner.
  BAGWOOD_INLINE unsigned corners_may_beat(const BinEdges<Sum>& bins, double best,
                                           bool edges_count) const {
    const auto [least, greatest] = stats_.extremes();
    // No score passes (weight * spread)^2, and rounding errs by a few 2^-53 of that at the most.
    const double ceiling = weight_ * (greatest - least);
    const double bar = best * (1 - 0x1p-20) - ceiling * ceiling * 0x1p-48;
    if (!(bar > 0)) return ~0U;
    const auto passes = [&](Reals weight, Reals sum) {
      const Reals imbalance = sum * weight_ - first_total_ * weight;
      return imbalance * imbalance > bar * weight * (weight_ - weight);
    };

    const Reals start = to_reals(bins.before(0));
    const Reals end = to_reals(bins.after(0));
    const Reals start_sum = to_reals(bins.before(1));
    const Reals end_sum = to_reals(bins.after(1));
    const Reals positive = to_reals(load(bins.positive));
    const Reals rise = positive * (1 / greatest);
    const Reals highest = start_sum + positive;
    const Reals lowest = end_sum - positive;
    RealMask passed = passes(start + rise, highest) | passes(end - rise, lowest);
    if (least < 0) {
      const Reals fall = (end_sum - highest) * (1 / least);
      passed = passed | passes(end - fall, highest) | passes(start + fall, lowest);
    }
    if (edges_count) passed = passed | passes(start, start_sum) | passes(end, end_sum);
    return to_bits(passed);
  }

  /// Let A and B be the class weights before and after a bin, a and b their totals, and H the
  /// bin's. A unit of class c that joins A raises its Gini impurity times weight by at least
  /// (a + sum(A^2) / a - 2 A_c) / (a + H), and likewise for B. Sending each class of the bin to
  /// its cheaper side therefore costs no more than any cut does.
  BAGWOOD_INLINE unsigned classes_may_beat(const BinEdges<Sum>& bins, double best) const {
    const Sum* totals = stats_.totals();
    const int channels = stats_.channels();
    const auto before = [&](int channel) { return to_floats(bins.before(channel)); };
    const auto within = [&](int channel) {
      return to_floats(bins.after(channel) - bins.before(channel));
    };
    const auto after = [&](int channel) {
      return to_floats(totals[channel] - bins.after(channel));
    };

    Floats left_squares{};
    Floats right_squares{};
    for (int channel = 1; channel < channels; ++channel) {
      left_squares += before(channel) * before(channel);
      right_squares += after(channel) * after(channel);
    }
    const Floats one = splat(1.0F);
    const Floats left_purity = left_squares / max(before(0), one);
    const Floats right_purity = right_squares / max(after(0), one);
    const Floats per_left = one / max(before(0) + within(0), one);
    const Floats per_right = one / max(after(0) + within(0), one);
    const Floats left_cost = (before(0) + left_purity) * per_left;
    const Floats right_cost = (after(0) + right_purity) * per_right;
    Floats cost{};
    for (int channel = 1; channel < channels; ++channel) {
      cost += within(channel) * min(left_cost - before(channel) * (2 * per_left),
                                    right_cost - after(channel) * (2 * per_right));
    }
    // The terms add up to at most 3 * weight, and each passes through at most channels + 10
    // roundings of 2^-24.
    const double margin = 3 * weight_ * (channels + 10) * 0x1p-24;
    const auto bar = static_cast<float>((best + total_squares_) / weight_ - margin);
    return to_bits(within(0) + left_purity + right_purity - cost >= bar);
  }

  const Stats& stats_;
  double weight_;
  double first_total_;
  double total_squares_ = 0;
  int repeats_;
};

BAGWOOD_KERNEL_END
