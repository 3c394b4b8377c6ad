// Finds the best cut of each drawn feature, exactly and without sorting.
//
//   code     a value's rank in its column
//   cut      a code c, which sends the rows with codes up to c left
//   view     a feature, with a side chosen for NaN
//   window   the rows of a node whose codes lie in some range, with the sums of the rows below it
//
// A window's cuts are scored by one of these scan methods:
//
//   pairs    each lane is a cut, and each row adds itself to the lanes that send it left
//   direct   a histogram with a bin for each code, and running sums over the bins
//   counted  the same, after replacing the codes by their ranks in the window
//   marked   the same, with another way to rank
//   sorted   for many classes: the rows in order, each updating two sums over all classes
//   coarse   a histogram with many codes to a bin. Once the bin edges of all the features have been
//            scored, only bins whose bound reaches the best score are searched, as new windows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#include "base/pacer.hpp"
#include "split/best_split.hpp"
#include "split/quadratic.hpp"
#include "split/ranks.hpp"
#include "split/scan_method.hpp"
#include "split/sorted_rows.hpp"
#include "split/window.hpp"

BAGWOOD_KERNEL_BEGIN

template <class Criterion>
class Scanner {
 public:
  using Stats = typename Criterion::Stats;
  using Sum = typename Stats::Sum;
  using Sums = typename Stats::Sums;
  using Window = typename Windows<Stats>::Window;
  static constexpr bool kReadsLists = true;

  BAGWOOD_INLINE Scanner(const Stats& stats, const Criterion& criterion, const Limits& limits,
                         ScanMethod scan_method, Scratch& scratch, Pacer& pacer)
      : stats_(stats),
        criterion_(criterion),
        limits_(limits),
        forced_(scan_method),
        scratch_(scratch),
        pacer_(pacer),
        windows_(stats, scratch),
        vectors_(scratch.take<Sum>(std::size_t{3} * kLanes * stats.channels())) {
    store(singles_.rows, Ints{});
    store(singles_.keys, splat(0.0));
  }

  BAGWOOD_INLINE bool has_unrefined() const { return unrefined_ != nullptr; }
  BAGWOOD_INLINE const BestSplit& best() const { return best_; }
  BAGWOOD_INLINE double gain(double score) const { return criterion_.gain(score); }

  /// The most scratch sums that one feature holds until finish().
  BAGWOOD_INLINE std::size_t held_per_feature() const {
    return std::size_t{kMostCoarseBins} * stats_.channels();
  }

  BAGWOOD_INLINE Window whole(const std::int32_t* codes, Range range, ViewId view) const {
    return windows_.whole(codes, range, view);
  }

  /// Considers every cut from range.low up to, but not always including, range.high.
  BAGWOOD_INLINE void search(const Window& window) {
    const Problem problem{window.rows.size,
                          window.range.high - window.range.low,
                          stats_.channels(),
                          Stats::kHasClassChannels,
                          std::is_same_v<Sum, double>,
                          stats_.can_sum_pairs(),
                          criterion_.has_bound(),
                          can_sweep()};
    if (forced_ == ScanMethod::automatic && suits_pairs(problem)) return search_pairs(window);
    search_larger(window, problem);
  }

  void try_cut(const Window& window, std::int32_t cut) {
    const Scratch::Mark mark = scratch_.mark();
    Sum* sums = scratch_.take<Sum>(stats_.channels());
    for (int channel = 0; channel < stats_.channels(); ++channel) {
      sums[channel] = window.before[channel];
    }
    pace(window.rows.size, 1);
    stats_.sum_left(window.rows, window.codes, cut, sums);
    int rows = window.rows_before;
    for (int i = 0; limits_.counts_rows() && i < window.rows.size; ++i) {
      rows += static_cast<int>(window.codes[i] <= cut);
    }
    offer_one(sums, rows, cut, window.view);
    scratch_.rewind(mark);
  }

  /// The one cut of a node that has two codes: `common`, and `code` in the listed rows.
  BAGWOOD_INLINE void offer_listed(const Listed& listed, std::int32_t code, std::int32_t common,
                                   ViewId view) {
    Sum* sums = vectors(kCarry);
    for (int channel = 0; channel < stats_.channels(); ++channel) sums[channel] = 0;
    stats_.sum_at(listed.indices, listed.size, sums);
    if (code < common) return offer_one(sums, listed.size, code, view);
    windows_.take_from_totals(sums);
    offer_one(sums, stats_.rows().size - listed.size, common, view);
  }

  /// search() for a node whose other rows all have the code `common`.
  void search_listed(const Listed& listed, Range range, std::int32_t common, ViewId view) {
    if (range.low == range.high) return offer_listed(listed, range.low, common, view);
    const Window all = windows_.of_listed(listed, range, view);
    if (range.low < common) {
      const Window below =
          range.high < common ? all : windows_.narrow(all, {range.low, common - 1});
      if (below.range.low < below.range.high) search(below);
      try_cut(below, below.range.high);
    }
    if (range.high > common) {
      const Window above = windows_.above(all, common);
      offer_one(above.before, above.rows_before, common, view);
      if (above.range.low < above.range.high) search(above);
    }
  }

  /// try_cut() for such a node.
  void try_listed_cut(const Listed& listed, Range range, std::int32_t common, ViewId view,
                      std::int32_t cut) {
    if (range.low == range.high) return offer_listed(listed, range.low, common, view);
    const Window all = windows_.of_listed(listed, range, view);
    try_cut(cut < common ? all : windows_.above(all, common), cut);
  }

  /// Completes the searches so far. Their scratch memory is not needed afterwards.
  BAGWOOD_INLINE void finish() {
    if (singles_.count > 0) offer_singles(0);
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

  /// Single cuts wait here, a lane each, until there is a vector of them to score.
  struct Singles {
    int count = 0;
    std::int32_t rows[kLanes];
    double keys[kLanes];
  };

  enum Use : std::uint8_t { kLeft, kCarry, kSingles };

  /// With many classes or outputs, one feature of one node can take seconds.
  BAGWOOD_INLINE void pace(std::int64_t rows, std::int64_t bins) {
    if constexpr (!Stats::kOnePair) pacer_.add(rows * stats_.outputs() + bins * stats_.channels());
  }

  /// The memory set aside for a vector per channel.
  BAGWOOD_INLINE Sum* vectors(Use use) const {
    return vectors_ + std::ptrdiff_t{use} * kLanes * stats_.channels();
  }

  /// That memory, or registers where there are only two channels.
  BAGWOOD_INLINE Sums local(Use use) const {
    if constexpr (Stats::kOnePair) {
      return Sums();
    } else {
      return reinterpret_cast<Sums>(vectors(use));
    }
  }

  template <class LeftRows>
  BAGWOOD_INLINE void offer(BestSplit& best, const Criterion& criterion, const Sums& left,
                            const LeftRows& left_rows, Reals keys, int direction) const {
    Reals score = criterion.score(left);
    if (limits_.active()) {
      const Reals weight = to_reals(left[0]);
      RealMask allowed = limits_.allow_sizes(limits_.counts_rows() ? left_rows() : Ints{}, weight);
      if (direction != 0) {
        const Sum* totals = stats_.totals();
        const Reals sum = to_reals(left[1]);
        allowed = allowed & limits_.allow_values(
                                sum / weight, (totals[1] - sum) / (totals[0] - weight), direction);
      }
      score = nan_unless(allowed, score);
    }
    best.offer(score, keys);
  }

  BAGWOOD_INLINE void offer_one(const Sum* sums, int rows, std::int32_t cut, ViewId view) {
    if (view.direction != 0 && singles_.count > 0) offer_singles(0);
    const int lane = singles_.count++;
    for (int channel = 0; channel < stats_.channels(); ++channel) {
      vectors(kSingles)[channel * kLanes + lane] = sums[channel];
    }
    singles_.rows[lane] = rows;
    singles_.keys[lane] = view.key_base + cut;
    if (view.direction != 0 || singles_.count == kLanes) offer_singles(view.direction);
  }

  BAGWOOD_NOINLINE void offer_singles(int direction) {
    const Ints used = lanes_within(0, std::exchange(singles_.count, 0));
    Sums left = local(kLeft);
    for (int channel = 0; channel < stats_.channels(); ++channel) {
      left[channel] = keep(used, load(vectors(kSingles) + channel * kLanes));
    }
    offer(
        best_, criterion_, left, [&] { return load(singles_.rows); }, load(singles_.keys),
        direction);
  }

  BAGWOOD_INLINE void search_pairs(const Window& window) {
    const int size = window.rows.size;
    const CandidateCuts candidates(window.codes, size, window.range);
    Sums left = local(kLeft);
    BestSplit best = best_;
    int first = 0;
    do {
      const Ints cuts = candidates.at(first);
      stats_.sum_pairs(window.rows, window.codes, cuts, window.before, left);
      const auto left_rows = [&] {
        return count_left(window.codes, size, cuts) + window.rows_before;
      };
      offer(best, criterion_, left, left_rows, to_reals(cuts) + window.view.key_base,
            window.view.direction);
      first += kLanes;
    } while (first < candidates.count());
    best_ = best;
  }

  BAGWOOD_NOINLINE void search_larger(const Window& window, const Problem& problem) {
    const ScanMethod scan_method = choose_scan_method(problem, forced_);
    if (scan_method == ScanMethod::coarse) return start_coarse(window, coarse_shift(problem));
    if (scan_method == ScanMethod::pairs) return search_pairs(window);
    if (problem.cuts == 1 && forced_ == ScanMethod::automatic) {
      return try_cut(window, window.range.low);
    }

    const Scratch::Mark mark = scratch_.mark();
    if (scan_method == ScanMethod::sorted) {
      if constexpr (Criterion::kCountsClasses) sweep(window);
    } else if (scan_method == ScanMethod::direct) {
      scan(window, {window.codes, window.range.low, 0, padded(problem.cuts + 1)}, nullptr, nullptr);
    } else {
      const Ranks ranks = scan_method == ScanMethod::counted
                              ? rank_by_counting(window.codes, problem.rows, scratch_)
                              : rank_by_marking(window.codes, problem.rows, window.range, scratch_);
      scan(window, ranks.bins, ranks.cuts, nullptr);
    }
    scratch_.rewind(mark);
  }

  BAGWOOD_INLINE bool can_sweep() const {
    if constexpr (Criterion::kCountsClasses) {
      return stats_.outputs() == 1 && criterion_.has_exact_terms();
    } else {
      return false;
    }
  }

  void sweep(const Window& window) {
    const int size = window.rows.size;
    const std::int32_t low = window.range.low;
    const SortedRows sorted(
        size, [&](int i) { return static_cast<std::uint32_t>(window.codes[i] - low); }, low,
        scratch_);
    const auto running = stats_.running_sums(
        window.rows, sorted.rows, window.before,
        [criterion = criterion_](Sum left, Sum total) { return criterion.terms(left, total); });
    for (int i = 0; i < sorted.count; i += kLanes) {
      const std::int32_t* left_rows = sorted.left_rows + i;
      const Reals weight = gather_reals(running.weights, left_rows);
      Reals score = criterion_.score_terms(weight, gather_reals(running.first, left_rows),
                                           gather_reals(running.second, left_rows));
      if (limits_.active())
        score =
            nan_unless(limits_.allow_sizes(load(left_rows) + window.rows_before, weight), score);
      best_.offer(score, to_reals(load(sorted.cuts + i)) + window.view.key_base);
    }
  }

  /// Offers the cut after each bin: `bin_cuts` if given, or else the bin's greatest code.
  BAGWOOD_NOINLINE void scan(const Window& window, const Bins bins, const std::int32_t* bin_cuts,
                             Coarse* coarse) {
    pace(window.rows.size, bins.count);
    std::int32_t* edge_rows = limits_.counts_rows() ? count_edge_rows(bins, window.rows.size,
                                                                      window.rows_before, scratch_)
                                                    : nullptr;
    Sum* histogram = stats_.fill(window.rows, bins, coarse != nullptr ? coarse->positive : nullptr);
    Sum* edges = coarse != nullptr ? coarse->edges : nullptr;
    const std::ptrdiff_t stride = bins.count + kPad;
    Sums left = local(kLeft);
    Sums carry = local(kCarry);
    for (int channel = 0; channel < stats_.channels(); ++channel) {
      carry[channel] = splat(window.before[channel]);
      if (edges != nullptr) edges[channel * stride] = window.before[channel];
    }

    const Criterion criterion = criterion_;
    const ViewId view = window.view;
    const Ints high = splat(window.range.high);
    Ints bin_ends = ((lane_numbers() + 1) << bins.shift) + (bins.low - 1);
    BestSplit best = best_;
    for (int bin = 0; bin < bins.count; bin += kLanes) {
      stats_.drain(histogram, bins.count, bin, [&](int channel, Lanes<Sum> sums) {
        left[channel] = accumulate(sums, carry[channel]);
        if (edges != nullptr) store(edges + channel * stride + bin + 1, left[channel]);
      });
      const Ints cuts = bin_cuts != nullptr ? load(bin_cuts + bin) : min(bin_ends, high);
      offer(
          best, criterion, left, [&] { return load(edge_rows + bin + 1); },
          to_reals(cuts) + view.key_base, view.direction);
      bin_ends += kLanes << bins.shift;
    }
    best_ = best;
    if (coarse != nullptr) coarse->edge_rows = edge_rows;
  }

  void start_coarse(const Window& window, int shift) {
    // The least code is often that of most rows, so it has the first bin to itself.
    const std::int32_t low = window.range.low + 1 - (1 << shift);
    const int bins = padded(((window.range.high - low) >> shift) + 1);
    const bool needs_positive = Stats::kOnePair && criterion_.has_bound();
    unrefined_ = new (scratch_.take_record<Coarse>())
        Coarse{window,
               low,
               shift,
               bins,
               scratch_.take<Sum>(std::size_t{1} * stats_.channels() * (bins + kPad)),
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
    Window window = windows_.narrow(coarse.window, {low + (first_bin << coarse.shift),
                                                    low + (((last_bin + 1) << coarse.shift) - 1)});
    if (window.range.low < window.range.high) {
      Sum* before = scratch_.take<Sum>(stats_.channels());
      for (int channel = 0; channel < stats_.channels(); ++channel) {
        before[channel] = coarse.edges[channel * coarse.stride() + first_bin];
      }
      window.before = before;
      window.rows_before = coarse.edge_rows != nullptr ? coarse.edge_rows[first_bin] : 0;
      search(window);
      finish();
    }
    scratch_.rewind(mark);
  }

  const Stats& stats_;
  const Criterion& criterion_;
  const Limits& limits_;
  ScanMethod forced_;
  Scratch& scratch_;
  Pacer& pacer_;
  Windows<Stats> windows_;
  Sum* vectors_;
  Singles singles_;
  Coarse* unrefined_ = nullptr;
  BestSplit best_;
};

BAGWOOD_KERNEL_END
