// Finds the best cut of each drawn feature, exactly and without sorting.
//
//   code     a value's rank in its column
//   cut      a code c, which sends the rows with codes up to c left
//   view     a feature, with a side chosen for NaN
//   window   the rows of a node whose codes lie in some range, with the sums of the rows below it
//
// A window's cuts are scored by one of these strategies:
//
//   pairs    each lane is a cut, and each row adds itself to the lanes that send it left
//   direct   a histogram with a bin for each code, and running sums over the bins
//   counted  the same, after replacing the codes by their ranks in the window
//   marked   the same, with another way to rank
//   coarse   a histogram with many codes to a bin. Once the bin edges of all the features have been
//            scored, only bins whose bound reaches the best score are searched, as new windows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "split/features.hpp"
#include "split/quadratic.hpp"
#include "split/ranks.hpp"
#include "split/referee.hpp"
#include "split/strategy.hpp"

BAGWOOD_KERNEL_BEGIN

template <class Criterion>
class Scanner {
 public:
  using Tally = typename Criterion::Tally;
  using Sum = typename Tally::Sum;
  using Sums = typename Tally::Sums;
  static constexpr bool kReadsLists = true;

  struct Window {
    typename Tally::Rows rows;
    const std::int32_t* codes;
    Range range;
    const Sum* before;
    int rows_before;
    ViewId view;
  };

  BAGWOOD_INLINE Scanner(const Tally& tally, const Criterion& criterion, const Limits& limits,
                         Strategy strategy, Scratch& scratch)
      : tally_(tally),
        criterion_(criterion),
        limits_(limits),
        forced_(strategy),
        scratch_(scratch),
        zeros_(zeroed_sums()),
        left_(tally.make_sums()),
        carry_(tally.make_sums()) {}

  BAGWOOD_INLINE const Best& best() const { return best_; }
  BAGWOOD_INLINE double gain(double score) const { return criterion_.gain(score); }

  /// The most scratch sums that one feature holds until finish().
  BAGWOOD_INLINE std::size_t held_per_feature() const {
    return std::size_t{kMostCoarseBins} * tally_.channels();
  }

  BAGWOOD_INLINE Window whole(const std::int32_t* codes, Range range, ViewId view) const {
    return {tally_.rows(), codes, range, zeros_, 0, view};
  }

  /// Considers every cut from range.low up to, but not always including, range.high.
  BAGWOOD_INLINE void search(const Window& window) {
    const Problem problem{
        window.rows.size,         window.range.high - window.range.low, tally_.channels(),
        Tally::kHasClassChannels, std::is_same_v<Sum, double>,          tally_.can_sum_pairs(),
        criterion_.has_bound()};
    if (forced_ == Strategy::automatic && suits_pairs(problem)) return search_pairs(window);
    search_larger(window, problem);
  }

  void try_cut(const Window& window, std::int32_t cut) {
    Sum* sums = scratch_.take<Sum>(tally_.channels());
    std::copy_n(window.before, tally_.channels(), sums);
    tally_.sum_left(window.rows, window.codes, cut, sums);
    int rows = window.rows_before;
    for (int i = 0; limits_.counts_rows() && i < window.rows.size; ++i) {
      rows += static_cast<int>(window.codes[i] <= cut);
    }
    offer_one(sums, rows, cut, window.view);
  }

  /// search() for a node whose other rows all have the code `common`.
  void search_listed(const Listed& listed, Range range, std::int32_t common, ViewId view) {
    const Window all = window_of(listed, range, view);
    if (range.low < common) {
      const Window below = range.high < common ? all : narrow(all, {range.low, common - 1});
      if (below.range.low < below.range.high) search(below);
      try_cut(below, below.range.high);
    }
    if (range.high > common) {
      const Window above = window_above(all, common);
      offer_one(above.before, above.rows_before, common, view);
      if (above.range.low < above.range.high) search(above);
    }
  }

  /// try_cut() for such a node.
  void try_listed_cut(const Listed& listed, Range range, std::int32_t common, ViewId view,
                      std::int32_t cut) {
    const Window all = window_of(listed, range, view);
    try_cut(cut < common ? all : window_above(all, common), cut);
  }

  /// Completes the coarse searches. Their scratch memory is not needed afterwards.
  BAGWOOD_INLINE void finish() {
    if (unrefined_ != nullptr) refine_all();
  }

 private:
  struct Coarse {
    Window window;
    std::int32_t low;
    int shift;
    int bins;
    Sum* edges;               ///< For each channel, the sums left of each bin and of the end.
    std::int32_t* edge_rows;  ///< Likewise the rows, if the limits count them.
    Sum* positive;
    Coarse* next;

    std::ptrdiff_t stride() const { return bins + kPad; }
  };

  BAGWOOD_INLINE const Sum* zeroed_sums() const {
    Sum* sums = scratch_.take<Sum>(tally_.channels());
    for (int i = 0; i < tally_.channels(); i += kLanes) store(sums + i, Lanes<Sum>{});
    return sums;
  }

  /// Registers where there are few channels, and otherwise the memory set aside.
  BAGWOOD_INLINE static Sums local(const Sums& memory) {
    if constexpr (Tally::kOnePair) {
      return Sums();
    } else {
      return memory;
    }
  }

  template <class LeftRows>
  BAGWOOD_INLINE void offer(Best& best, const Criterion& criterion, const Sums& left,
                            const LeftRows& left_rows, Ints cuts, ViewId view) const {
    Reals score = criterion.score(left);
    if (limits_.active()) {
      const Reals weight = to_reals(left[0]);
      RealMask allowed = limits_.allow_sizes(limits_.counts_rows() ? left_rows() : Ints{}, weight);
      if (view.direction != 0) {
        const Sum* totals = tally_.totals();
        const Reals sum = to_reals(left[1]);
        allowed =
            allowed & limits_.allow_values(sum / weight, (totals[1] - sum) / (totals[0] - weight),
                                           view.direction);
      }
      score = nan_unless(allowed, score);
    }
    best.offer(score, to_reals(cuts) + view.key_base);
  }

  void offer_one(const Sum* sums, int rows, std::int32_t cut, ViewId view) {
    Sums left = local(left_);
    for (int channel = 0; channel < tally_.channels(); ++channel)
      left[channel] = splat(sums[channel]);
    offer(best_, criterion_, left, [&] { return splat(rows); }, splat(cut), view);
  }

  BAGWOOD_INLINE void search_pairs(const Window& window) {
    const int size = window.rows.size;
    const CandidateCuts candidates(window.codes, size, window.range);
    Sums left = local(left_);
    Best best = best_;
    int first = 0;
    do {
      const Ints cuts = candidates.at(first);
      tally_.sum_pairs(window.rows, window.codes, cuts, window.before, left);
      const auto left_rows = [&] {
        return count_left(window.codes, size, cuts) + window.rows_before;
      };
      offer(best, criterion_, left, left_rows, cuts, window.view);
      first += kLanes;
    } while (first < candidates.count());
    best_ = best;
  }

  BAGWOOD_NOINLINE void search_larger(const Window& window, const Problem& problem) {
    const Strategy strategy = choose_strategy(problem, forced_);
    if (strategy == Strategy::coarse) return start_coarse(window, coarse_shift(problem));
    if (strategy == Strategy::pairs) return search_pairs(window);
    if (problem.cuts == 1 && forced_ == Strategy::automatic)
      return try_cut(window, window.range.low);

    const Scratch::Mark mark = scratch_.mark();
    if (strategy == Strategy::direct) {
      scan(window, {window.codes, window.range.low, 0, padded(problem.cuts + 1)}, nullptr, nullptr);
    } else {
      const Ranks ranks = strategy == Strategy::counted
                              ? rank_by_counting(window.codes, problem.rows, scratch_)
                              : rank_by_marking(window.codes, problem.rows, window.range, scratch_);
      scan(window, ranks.bins, ranks.cuts, nullptr);
    }
    scratch_.rewind(mark);
  }

  /// The rows left of each bin and of the end.
  std::int32_t* count_edge_rows(const Window& window, const Bins& bins) const {
    auto* edges = scratch_.take<std::int32_t>(bins.count + 1);
    std::fill_n(edges, bins.count + 1, 0);
    for (int i = 0; i < window.rows.size; ++i)
      ++edges[1 + ((bins.codes[i] - bins.low) >> bins.shift)];
    edges[0] = window.rows_before;
    Ints carry = splat(window.rows_before);
    for (int i = 1; i <= bins.count; i += kLanes)
      store(edges + i, accumulate(load(edges + i), carry));
    return edges;
  }

  /// Offers the cut after each bin: `bin_cuts` if given, or else the bin's greatest code.
  BAGWOOD_NOINLINE void scan(const Window& window, const Bins bins, const std::int32_t* bin_cuts,
                             Coarse* coarse) {
    Sum* histogram = tally_.fill(window.rows, bins, coarse != nullptr ? coarse->positive : nullptr);
    std::int32_t* edge_rows = limits_.counts_rows() ? count_edge_rows(window, bins) : nullptr;
    Sum* edges = coarse != nullptr ? coarse->edges : nullptr;
    const std::ptrdiff_t stride = bins.count + kPad;
    Sums left = local(left_);
    Sums carry = local(carry_);
    for (int channel = 0; channel < tally_.channels(); ++channel) {
      carry[channel] = splat(window.before[channel]);
      if (edges != nullptr) edges[channel * stride] = window.before[channel];
    }

    const Criterion criterion = criterion_;
    const ViewId view = window.view;
    const Ints high = splat(window.range.high);
    Ints bin_ends = ((lane_numbers() + 1) << bins.shift) + (bins.low - 1);
    Best best = best_;
    for (int bin = 0; bin < bins.count; bin += kLanes) {
      tally_.drain(histogram, bins.count, bin, [&](int channel, Lanes<Sum> sums) {
        left[channel] = accumulate(sums, carry[channel]);
        if (edges != nullptr) store(edges + channel * stride + bin + 1, left[channel]);
      });
      const Ints cuts = bin_cuts != nullptr ? load(bin_cuts + bin) : min(bin_ends, high);
      offer(best, criterion, left, [&] { return load(edge_rows + bin + 1); }, cuts, view);
      bin_ends += kLanes << bins.shift;
    }
    best_ = best;
    if (coarse != nullptr) coarse->edge_rows = edge_rows;
  }

  void start_coarse(const Window& window, int shift) {
    // The least code is often that of most rows, so it has the first bin to itself.
    const std::int32_t low = window.range.low + 1 - (1 << shift);
    const int bins = padded(((window.range.high - low) >> shift) + 1);
    const bool needs_positive = Tally::kOnePair && criterion_.has_bound();
    unrefined_ = new (scratch_.take_record<Coarse>())
        Coarse{window,
               low,
               shift,
               bins,
               scratch_.take<Sum>(std::size_t{1} * tally_.channels() * (bins + kPad)),
               nullptr,
               needs_positive ? scratch_.take<Sum>(bins) : nullptr,
               unrefined_};
    scan(window, {window.codes, low, shift, bins}, nullptr, unrefined_);
  }

  /// A bit for each of a vector of bins that may hold a winning cut.
  BAGWOOD_INLINE unsigned promising(const Coarse& coarse, int bin, double best) const {
    const BinEdges<Sum> bins{coarse.edges + bin, coarse.stride(),
                             coarse.positive != nullptr ? coarse.positive + bin : nullptr};
    unsigned found = to_bits(bins.after(0) - bins.before(0) > 1) & (bin == 0 ? ~1U : ~0U);
    if (coarse.edge_rows != nullptr) {
      found &= to_bits(
          limits_.allow_rows(load(coarse.edge_rows + bin), load(coarse.edge_rows + bin + 1)));
    }
    if constexpr (Criterion::kMayBound) {
      if (criterion_.has_bound()) found &= criterion_.may_beat(bins, best, limits_.active());
    }
    return found;
  }

  BAGWOOD_NOINLINE void refine_all() {
    for (const Coarse* coarse = std::exchange(unrefined_, nullptr); coarse != nullptr;
         coarse = coarse->next) {
      // Each window costs a pass over the rows, so promising bins that lie close share one.
      const int reach = coarse->bins / 4;
      double best = best_.score();
      int first = -1;
      int last = -1;
      for (int vector = 0; vector < coarse->bins; vector += kLanes) {
        for (unsigned bits = promising(*coarse, vector, best); bits != 0; bits &= bits - 1) {
          const int bin = vector + __builtin_ctz(bits);
          if (first >= 0 && bin >= first + reach) {
            refine(*coarse, std::exchange(first, -1), last);
            best = best_.score();
          }
          if (first < 0) first = bin;
          last = bin;
        }
      }
      if (first >= 0) refine(*coarse, first, last);
    }
  }

  void refine(const Coarse& coarse, int first_bin, int last_bin) {
    const Scratch::Mark mark = scratch_.mark();
    const std::int32_t low = coarse.low;
    Window window = narrow(coarse.window, {low + (first_bin << coarse.shift),
                                           low + (((last_bin + 1) << coarse.shift) - 1)});
    if (window.range.low < window.range.high) {
      Sum* before = scratch_.take<Sum>(tally_.channels());
      for (int channel = 0; channel < tally_.channels(); ++channel) {
        before[channel] = coarse.edges[channel * coarse.stride() + first_bin];
      }
      window.before = before;
      window.rows_before = coarse.edge_rows != nullptr ? coarse.edge_rows[first_bin] : 0;
      search(window);
      finish();
    }
    scratch_.rewind(mark);
  }

  /// The window's rows in `range`, of which there must be one. The sums before it are not updated.
  Window narrow(const Window& window, Range range) const {
    const int size = window.rows.size;
    auto* places = scratch_.take<std::int32_t>(size + kPad);
    int kept = 0;
    for (int first = 0; first < size; first += kLanes) {
      const Ints codes = load(window.codes + first);
      const unsigned inside = to_bits((codes > range.low - 1) & (codes < range.high + 1));
      store_chosen(places + kept, lane_numbers() + first, inside);
      kept += count_lanes(inside);
    }
    if (places[kept - 1] >= size) kept -= places[kept - 1] - (size - 1);  // The padding came too.

    auto* codes = scratch_.take<std::int32_t>(kept + kPad);
    for (int i = 0; i < kept; ++i) codes[i] = window.codes[places[i]];
    pad_with_last(codes, kept);
    return {tally_.select(window.rows, places, kept),
            codes,
            range_of(codes, kept),
            window.before,
            window.rows_before,
            window.view};
  }

  Window window_of(const Listed& listed, Range range, ViewId view) const {
    return {tally_.select(tally_.rows(), listed.places, listed.size),
            listed.codes,
            range,
            zeros_,
            0,
            view};
  }

  /// The listed rows above the common code. All the node's other rows are before them.
  Window window_above(const Window& listed, std::int32_t common) const {
    Window above =
        listed.range.low > common ? listed : narrow(listed, {common + 1, listed.range.high});
    Sum* sums = scratch_.take<Sum>(tally_.channels());
    std::fill_n(sums, tally_.channels(), 0);
    tally_.sum_left(above.rows, above.codes, above.range.high, sums);
    for (int channel = 0; channel < tally_.channels(); ++channel) {
      sums[channel] = tally_.totals()[channel] - sums[channel];
    }
    above.before = sums;
    above.rows_before = tally_.rows().size - above.rows.size;
    return above;
  }

  const Tally& tally_;
  const Criterion& criterion_;
  const Limits& limits_;
  Strategy forced_;
  Scratch& scratch_;
  const Sum* zeros_;
  Sums left_;
  Sums carry_;
  Coarse* unrefined_ = nullptr;
  Best best_;
};

BAGWOOD_KERNEL_END
