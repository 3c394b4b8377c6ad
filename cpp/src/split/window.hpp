// Windows: the rows of a node whose codes lie in some range, with the sums of the rows below it.
#pragma once

#include <cstdint>

#include "split/best_split.hpp"
#include "split/node_features.hpp"

BAGWOOD_KERNEL_BEGIN

/// Makes the windows of one node, in scratch memory.
template <class Stats>
class Windows {
 public:
  using Sum = typename Stats::Sum;

  struct Window {
    typename Stats::Rows rows;
    const std::int32_t* codes;
    Range range;
    const Sum* before;
    int rows_before;
    ViewId view;
  };

  BAGWOOD_INLINE Windows(const Stats& stats, Scratch& scratch)
      : stats_(stats), scratch_(scratch), zeros_(zeroed_sums()) {}

  BAGWOOD_INLINE Window whole(const std::int32_t* codes, Range range, ViewId view) const {
    return {stats_.rows(), codes, range, zeros_, 0, view};
  }

  /// The window's rows in `range`, of which there must be one. The sums before it are not updated.
  Window narrow(const Window& window, Range range) const {
    const int size = window.rows.size;
    auto* indices = scratch_.take<std::int32_t>(size + kPad);
    int kept = 0;
    for (int first = 0; first < size; first += kLanes) {
      const Ints codes = load(window.codes + first);
      const unsigned inside = to_bits((codes > range.low - 1) & (codes < range.high + 1));
      store_chosen(indices + kept, lane_numbers() + first, inside);
      kept += count_lanes(inside);
    }
    if (indices[kept - 1] >= size) kept -= indices[kept - 1] - (size - 1);  // The padding came too.

    auto* codes = scratch_.take<std::int32_t>(kept + kPad);
    for (int i = 0; i < kept; ++i) codes[i] = window.codes[indices[i]];
    pad_with_last(codes, kept);
    return {stats_.select(window.rows, indices, kept),
            codes,
            range_of(codes, kept),
            window.before,
            window.rows_before,
            window.view};
  }

  Window of_listed(const Listed& listed, Range range, ViewId view) const {
    return {stats_.select(stats_.rows(), listed.indices, listed.size),
            listed.codes,
            range,
            zeros_,
            0,
            view};
  }

  /// The listed rows above the common code. All the node's other rows are before them.
  Window above(const Window& listed, std::int32_t common) const {
    Window window =
        listed.range.low > common ? listed : narrow(listed, {common + 1, listed.range.high});
    Sum* sums = zeroed_sums();
    stats_.sum_left(window.rows, window.codes, window.range.high, sums);
    take_from_totals(sums);
    window.before = sums;
    window.rows_before = stats_.rows().size - window.rows.size;
    return window;
  }

  BAGWOOD_INLINE Sum* zeroed_sums() const {
    Sum* sums = scratch_.take<Sum>(stats_.channels());
    for (int i = 0; i < stats_.channels(); i += kLanes) store(sums + i, Lanes<Sum>{});
    return sums;
  }

  BAGWOOD_INLINE void take_from_totals(Sum* sums) const {
    for (int channel = 0; channel < stats_.channels(); ++channel) {
      sums[channel] = stats_.totals()[channel] - sums[channel];
    }
  }

 private:
  const Stats& stats_;
  Scratch& scratch_;
  const Sum* zeros_;
};

BAGWOOD_KERNEL_END
