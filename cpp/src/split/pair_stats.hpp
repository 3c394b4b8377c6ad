// The sufficient statistics for regression and for nodes of two classes, which are regression on 0
// and 1.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "split/histogram.hpp"
#include "split/sufficient_stats.hpp"

BAGWOOD_KERNEL_BEGIN

/// In place of a count of negative residuals, for pseudo-targets.
inline constexpr int kInAnyOrder = -1;

/// For each output, a row is a pair: its weight, and its weighted residual. Rows are in the order
/// of their first output's residual, unless they are kInAnyOrder.
template <class SumType, bool SeveralOutputs>
class PairStats {
 public:
  using Sum = SumType;
  using Sums = std::conditional_t<SeveralOutputs, Lanes<Sum>*, Two<Lanes<Sum>>>;
  static constexpr bool kOnePair = !SeveralOutputs;
  static constexpr bool kHasClassChannels = false;

  struct Rows {
    const Sum* pairs;  ///< Output by output, each padded.
    int size;
    int negatives;  ///< How many rows have a negative residual.

    BAGWOOD_INLINE const Sum* of_output(int output) const {
      return pairs + std::ptrdiff_t{2} * output * padded(size);
    }
  };

  /// No row's residual, per unit of weight, is outside `least_residual` to `greatest_residual`.
  struct Extremes {
    double least_residual;
    double greatest_residual;
  };

  BAGWOOD_INLINE PairStats(Scratch& scratch, Rows rows, int outputs, const Sum* totals, Units units,
                           Extremes extremes)
      : scratch_(scratch),
        rows_(rows),
        outputs_(outputs),
        totals_(totals),
        units_(units),
        extremes_(extremes) {}

  BAGWOOD_INLINE int outputs() const { return SeveralOutputs ? outputs_ : 1; }
  BAGWOOD_INLINE int channels() const { return 1 + outputs(); }
  BAGWOOD_INLINE const Sum* totals() const { return totals_; }
  BAGWOOD_INLINE const Units& units() const { return units_; }
  BAGWOOD_INLINE const Extremes& extremes() const { return extremes_; }
  BAGWOOD_INLINE const Rows& rows() const { return rows_; }
  BAGWOOD_INLINE bool can_sum_pairs() const { return true; }

  /// `indices` ascend.
  BAGWOOD_INLINE Rows select(const Rows& rows, const std::int32_t* indices, int size) const {
    Sum* const pairs = scratch_.take<Sum>(std::size_t{2} * outputs() * padded(size));
    int negatives = std::min(rows.negatives, 0);
    for (int output = 0; output < outputs(); ++output) {
      const Sum* from = rows.of_output(output);
      Sum* to = pairs + std::ptrdiff_t{2} * output * padded(size);
      for (int i = 2 * (padded(size) - kPad); i < 2 * padded(size); i += kLanes) {
        store(to + i, Lanes<Sum>{});
      }
      for (int i = 0; i < size; ++i) {
        store(to + 2 * i, load_vector<2>(from + 2 * indices[i]));
        negatives += static_cast<int>(indices[i] < rows.negatives);
      }
    }
    return {pairs, size, SeveralOutputs ? 0 : negatives};
  }

  BAGWOOD_INLINE void sum_at(const std::int32_t* indices, int size, Sum* sums) const {
    for (int output = 0; output < outputs(); ++output) {
      const Sum* pairs = rows_.of_output(output);
      Vector<Sum, 2> pair{};
      for (int i = 0; i < size; ++i) pair += load_vector<2>(pairs + std::ptrdiff_t{2} * indices[i]);
      if (output == 0) sums[0] += pair[0];
      sums[1 + output] += pair[1];
    }
  }

  BAGWOOD_INLINE void sum_left(const Rows& rows, const std::int32_t* codes, std::int32_t cut,
                               Sum* sums) const {
    for (int output = 0; output < outputs(); ++output) {
      const Sum* pairs = rows.of_output(output);
      Lanes<Sum> weight{};
      Lanes<Sum> residual{};
      for (int i = 0; i < rows.size; i += kLanes) {
        const Ints goes_left = load(codes + i) < cut + 1;
        const Two<Lanes<Sum>> row = load_pairs(pairs + 2 * i);
        weight += keep(goes_left, row.first);
        residual += keep(goes_left, row.second);
      }
      if (output == 0) sums[0] += total(weight);
      sums[1 + output] += total(residual);
    }
  }

  BAGWOOD_INLINE void sum_pairs(const Rows& rows, const std::int32_t* codes, Ints cuts,
                                const Sum* before, Sums& left) const {
    const Cuts<Sum> lanes(cuts);
    for (int output = 0; output < outputs(); ++output) {
      const Sum* pairs = rows.of_output(output);
      Lanes<Sum> weight = splat(before[0]);
      Lanes<Sum> residual = splat(before[1 + output]);
      const std::int32_t* code = codes;
      do {
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i) {
          const auto goes_left = lanes.send_left(code[i]);
          weight += keep(goes_left, splat(pairs[2 * i]));
          residual += keep(goes_left, splat(pairs[2 * i + 1]));
        }
        code += 4;
        pairs += 8;
      } while (code < codes + rows.size);
      left[0] = weight;
      left[1 + output] = residual;
    }
  }

  /// If `positive` is not null, it gets each bin's sum of positive residuals.
  BAGWOOD_INLINE Sum* fill(const Rows& rows, const Bins& bins, Sum* positive) const {
    const std::size_t plane = std::size_t{2} * bins.count;
    Sum* const histogram = scratch_.histogram<Sum>(plane * (outputs() + 1) + kRoomForCopies);
    if (positive == nullptr || rows.negatives == 0) {
      for (int output = 0; output < outputs(); ++output) {
        add_rows<2>(histogram + plane * output, bins, 1, rows.of_output(output), rows.size,
                    [&](int) { return Ints{}; });
      }
      for (int bin = 0; positive != nullptr && bin < bins.count; bin += kLanes) {
        store(positive + bin, load_pairs(histogram + 2 * bin).second);
      }
    } else if constexpr (kOnePair && std::is_same_v<Sum, double>) {
      if (rows.negatives == kInAnyOrder) {
        add_rows<2>(histogram, bins, 2, rows.pairs, rows.size, [&](int first) {
          return (to_floats(load_pairs(rows.pairs + 2 * first).second) > 0) & bins.count;
        });
      } else {
        add_rows<2>(histogram, bins, 2, rows.pairs, rows.size,
                    [&](int first) { return ~lanes_within(first, rows.negatives) & bins.count; });
      }
      for (int bin = 0; bin < bins.count; bin += kLanes) {
        Sum* cells = histogram + 2 * bin;
        store(positive + bin, load_pairs(cells + plane).second);
        for (int i = 0; i < 2 * kLanes; i += kLanes) {
          store(cells + i, load(cells + i) + load(cells + plane + i));
          store(cells + plane + i, Reals{});
        }
      }
    }
    return histogram;
  }

  /// Calls visit(channel, sums) for a vector of bins, and clears them.
  template <class Visit>
  BAGWOOD_INLINE void drain(Sum* histogram, int bins, int bin, const Visit& visit) const {
    for (int output = 0; output < outputs(); ++output) {
      Sum* cells = histogram + 2 * (std::ptrdiff_t{output} * bins + bin);
      const Two<Lanes<Sum>> sums = load_pairs(cells);
      store(cells, Lanes<Sum>{});
      store(cells + kLanes, Lanes<Sum>{});
      if (output == 0) visit(0, sums.first);
      visit(1 + output, sums.second);
    }
  }

 private:
  Scratch& scratch_;
  Rows rows_;
  int outputs_;
  const Sum* totals_;
  Units units_;
  Extremes extremes_;
};

BAGWOOD_KERNEL_END
