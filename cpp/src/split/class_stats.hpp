// The sufficient statistics for nodes of more than two classes, or with several outputs.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include "base/radix_sort.hpp"
#include "split/histogram.hpp"
#include "split/sufficient_stats.hpp"

BAGWOOD_KERNEL_BEGIN

/// Only the classes in the node have channels: class c has channel c + 1. The first output's come
/// first, and its rows are in runs by class.
template <class SumType>
class ClassStats {
 public:
  using Sum = SumType;
  using Sums = Lanes<Sum>*;
  static constexpr bool kOnePair = false;
  static constexpr bool kHasClassChannels = true;

  struct Rows {
    const Sum* weights;
    const std::int32_t* classes;  ///< Output by output, each padded.
    int size;

    BAGWOOD_INLINE const std::int32_t* of_output(int output) const {
      return classes + std::ptrdiff_t{output} * padded(size);
    }
  };

  struct Counts {
    int outputs;
    int classes;
    int first_output_classes;
  };

  BAGWOOD_INLINE ClassStats(Scratch& scratch, Rows rows, Counts counts, const Sum* totals,
                            Units units)
      : scratch_(scratch), rows_(rows), counts_(counts), totals_(totals), units_(units) {}

  BAGWOOD_INLINE int outputs() const { return counts_.outputs; }
  BAGWOOD_INLINE int channels() const { return 1 + counts_.classes; }
  BAGWOOD_INLINE const Sum* totals() const { return totals_; }
  BAGWOOD_INLINE const Units& units() const { return units_; }
  BAGWOOD_INLINE const Rows& rows() const { return rows_; }
  BAGWOOD_INLINE bool can_sum_pairs() const { return outputs() == 1; }

  /// `indices` ascend.
  Rows select(const Rows& rows, const std::int32_t* indices, int size) const {
    Sum* weights = scratch_.take<Sum>(size);
    auto* classes = scratch_.take<std::int32_t>(std::size_t{1} * outputs() * padded(size) + kPad);
    for (int i = padded(size) - kPad; i < padded(size); i += kLanes) {
      store(weights + i, Lanes<Sum>{});
    }
    for (int i = 0; i < size; ++i) weights[i] = rows.weights[indices[i]];
    for (int output = 0; output < outputs(); ++output) {
      const std::int32_t* from = rows.of_output(output);
      std::int32_t* to = classes + std::ptrdiff_t{output} * padded(size);
      for (int i = 0; i < size; ++i) to[i] = from[indices[i]];
      pad_with_last(to, size);
    }
    return {weights, classes, size};
  }

  void sum_at(const std::int32_t* indices, int size, Sum* sums) const {
    for (int output = 0; output < outputs(); ++output) {
      const std::int32_t* classes = rows_.of_output(output);
      for (int i = 0; i < size; ++i) sums[1 + classes[indices[i]]] += rows_.weights[indices[i]];
    }
    sums[0] = std::accumulate(sums + 1, sums + 1 + counts_.first_output_classes, sums[0]);
  }

  void sum_left(const Rows& rows, const std::int32_t* codes, std::int32_t cut, Sum* sums) const {
    // Most vectors lie within one run of a class, and need no scalar work.
    const auto left_weights = [&](int first) {
      return keep(load(codes + first) < cut + 1, load(rows.weights + first));
    };
    for (int output = 0; output < outputs(); ++output) {
      const std::int32_t* classes = rows.of_output(output);
      for (int first = 0; first < rows.size;) {
        const std::int32_t label = classes[first];
        if (output == 0 && classes[first + kLanes - 1] == label) {
          Lanes<Sum> run{};
          for (; first < rows.size && classes[first + kLanes - 1] == label; first += kLanes) {
            run += left_weights(first);
          }
          sums[0] += total(run);
          sums[1 + label] += total(run);
        } else {
          Sum weights[kLanes];
          store(weights, left_weights(first));
          if (output == 0) sums[0] += total(left_weights(first));
          for (const Sum weight : weights) sums[1 + classes[first++]] += weight;
        }
      }
    }
  }

  BAGWOOD_INLINE void sum_pairs(const Rows& rows, const std::int32_t* codes, Ints cuts,
                                const Sum* before, Sums left) const {
    // One running sum goes over all the rows, and its value at the end of each run is kept. That
    // needs no loop per class, whose length would be mispredicted. A class with no rows keeps 0.
    const int channel_count = channels();
    if (rows.size != rows_.size) std::fill_n(left, channel_count, Lanes<Sum>{});
    const Cuts<Sum> lanes(cuts);
    const Sum* weights = rows.weights;
    const std::int32_t* classes = rows.classes;
    Lanes<Sum> running{};
    for (int first = 0, size = rows.size; first < size; first += 4) {
#pragma GCC unroll 4
      for (int i = first; i < first + 4; ++i) {
        running += keep(lanes.send_left(codes[i]), splat(weights[i]));
        (left + 1)[static_cast<std::uint32_t>(classes[i])] = running;
      }
    }
    left[0] = running + before[0];
    Lanes<Sum> previous{};
    for (int channel = 1; channel < channel_count; ++channel) {
      const Lanes<Sum> so_far = max(left[channel], previous);
      left[channel] = so_far - previous + before[channel];
      previous = so_far;
    }
  }

  /// Entry i of each array is for a left side of `before` and the first i rows in `order`.
  struct RunningSums {
    double* weights;
    double* first;  ///< With `second`, a sum over the classes.
    double* second;
  };

  /// For one output. terms(left weight, total) gives the two exact terms of a class. A row changes
  /// one class, so the time does not grow with the classes.
  template <class Terms>
  RunningSums running_sums(const Rows& rows, const Keyed<std::uint32_t>* order, const Sum* before,
                           const Terms& terms) const {
    const int size = rows.size;
    const RunningSums running{scratch_.take<double>(size), scratch_.take<double>(size),
                              scratch_.take<double>(size)};
    Sum* const left = scratch_.take<Sum>(counts_.classes);
    double* const current = scratch_.take<double>(std::size_t{2} * counts_.classes);
    const Sum* totals = totals_ + 1;
    Sum weight = before[0];
    Vector<double, 2> sums{};
    for (std::ptrdiff_t label = 0; label < counts_.classes; ++label) {
      const Vector<double, 2> own = terms(left[label] = before[1 + label], totals[label]);
      store(current + 2 * label, own);
      sums += own;
    }
    for (int i = 0; i < size; ++i) {
      running.weights[i] = weight;
      running.first[i] = sums[0];
      running.second[i] = sums[1];
      const std::ptrdiff_t label = rows.classes[order[i].index];
      const Sum added = rows.weights[order[i].index];
      weight += added;
      const Vector<double, 2> own = terms(left[label] += added, totals[label]);
      sums += own - load_vector<2>(current + 2 * label);
      store(current + 2 * label, own);
    }
    return running;
  }

  BAGWOOD_INLINE Sum* fill(const Rows& rows, const Bins& bins, Sum* /*positive*/) const {
    const int cells = counts_.classes * bins.count;
    Sum* const histogram = scratch_.histogram<Sum>(cells + kRoomForCopies);
    for (int output = 0; output < outputs(); ++output) {
      const std::int32_t* classes = rows.of_output(output);
      add_rows<1>(histogram, bins, counts_.classes, rows.weights, rows.size,
                  [&](int first) { return load(classes + first) * bins.count; });
    }
    return histogram;
  }

  /// Calls visit(channel, sums) for a vector of bins, and clears them.
  template <class Visit>
  BAGWOOD_INLINE void drain(Sum* histogram, int bins, int bin, const Visit& visit) const {
    Sum* cells = histogram + bin;
    const auto drain_class = [&](int channel) {
      const Lanes<Sum> sums = load(cells);
      store(cells, Lanes<Sum>{});
      cells += bins;
      visit(channel, sums);
      return sums;
    };
    const Counts counts = counts_;
    Lanes<Sum> weight{};
    int channel = 1;
    for (; channel <= counts.first_output_classes; ++channel) weight += drain_class(channel);
    for (; channel <= counts.classes; ++channel) drain_class(channel);
    visit(0, weight);
  }

 private:
  Scratch& scratch_;
  Rows rows_;
  Counts counts_;
  const Sum* totals_;
  Units units_;
};

BAGWOOD_KERNEL_END
