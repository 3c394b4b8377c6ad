// The scanner for absolute error, which is no function of sums. It takes the rows in the order of
// their codes, and keeps each side's median as they join it: n log n a feature.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include "base/pacer.hpp"
#include "split/best_split.hpp"
#include "split/pair_stats.hpp"
#include "split/sorted_rows.hpp"

BAGWOOD_KERNEL_BEGIN

/// A growing set of rows, each at the index of its target's rank: a binary tree of the sums of
/// their (weight, weighted residual) pairs.
class MedianTree {
 public:
  struct Summary {
    double median;
    double deviation;  ///< The weighted sum of distances from it.
  };

  MedianTree(int indices, Scratch& scratch)
      : leaves_(std::size_t{1} << bit_width(indices - 1)),
        sums_(scratch.take<double>(4 * leaves_)) {}

  void clear() { std::fill_n(sums_, 4 * leaves_, 0.0); }

  BAGWOOD_INLINE void insert(std::size_t index, const double* pair) {
    for (std::size_t node = leaves_ + index; node > 0; node /= 2) add_pair(sums_ + 2 * node, pair);
  }

  BAGWOOD_INLINE Summary summary() const {
    // Descend to the first row at which the weight so far reaches half.
    const double weight = sums_[2];
    auto rest = static_cast<std::int64_t>(weight);  // Twice the weight still to pass.
    Vector<double, 2> below{};
    std::size_t node = 1;
    while (node < leaves_) {
      const Vector<double, 2> left = load_vector<2>(sums_ + 4 * node);
      const std::int64_t passed = 2 * static_cast<std::int64_t>(left[0]);
      const std::int64_t goes_right = -static_cast<std::int64_t>(passed < rest);
      rest -= passed & goes_right;
      below += Vector<double, 2>(Vector<std::int64_t, 2>(left) & goes_right);
      node = 2 * node - goes_right;
    }
    const double median = sums_[2 * node + 1] / sums_[2 * node];
    return {median, (sums_[3] - 2 * below[1]) - median * (weight - 2 * below[0])};
  }

 private:
  std::size_t leaves_;
  double* sums_;
};

class MedianScanner {
 public:
  using Stats = PairStats<double, true>;
  static constexpr bool kReadsLists = false;

  struct Window {
    const std::int32_t* codes;
    Range range;
    ViewId view;
  };

  MedianScanner(const Stats& stats, const NodeRows& node, const InBagSample& data,
                const Limits& limits, Scratch& scratch, Pacer& pacer)
      : stats_(stats),
        size_(node.size()),
        limits_(limits),
        scratch_(scratch),
        pacer_(pacer),
        tree_(size_, scratch),
        indices_(scratch.take<std::int32_t>(std::size_t{1} * stats.outputs() * size_)) {
    std::iota(indices_, indices_ + size_, 0);
    for (int output = 1; output < stats.outputs(); ++output) {
      pace();
      const double* values = data.values(output);
      const Scratch::Mark mark = scratch.mark();
      const auto* sorted =
          sort_rows(size_, [&](int i) { return order_key(values[node.rows[i]]); }, scratch);
      for (int index = 0; index < size_; ++index) indices(output)[sorted[index].index] = index;
      scratch.rewind(mark);
    }
  }

  const BestSplit& best() const { return best_; }
  static std::size_t held_per_feature() { return 0; }
  static Window whole(const std::int32_t* codes, Range range, ViewId view) {
    return {codes, range, view};
  }
  static void finish() {}

  /// A score is minus the children's deviations.
  double gain(double score) {
    for (int output = 0; output < stats_.outputs(); ++output) {
      pace();
      tree_.clear();
      for (int row = 0; row < size_; ++row) insert(output, row);
      score += tree_.summary().deviation;
    }
    return score / stats_.units().scale / stats_.outputs();
  }

  void search(const Window& window) {
    scan(
        window,
        [&](int i) { return static_cast<std::uint32_t>(window.codes[i] - window.range.low); },
        window.range.low);
  }

  void try_cut(const Window& window, std::int32_t cut) {
    scan(window, [&](int i) { return static_cast<std::uint32_t>(window.codes[i] > cut); }, cut);
  }

 private:
  /// Counts one output's pass over the rows.
  void pace() { pacer_.add(std::int64_t{16} * size_); }

  std::int32_t* indices(int output) const { return indices_ + std::ptrdiff_t{output} * size_; }

  BAGWOOD_INLINE void insert(int output, std::size_t row) {
    tree_.insert(indices(output)[row], stats_.rows().of_output(output) + 2 * row);
  }

  /// Offers a cut between each two neighbouring keys. A key plus `first_cut` is its cut.
  template <class KeyOfRow>
  void scan(const Window& window, const KeyOfRow& key_of, std::int32_t first_cut) {
    const Scratch::Mark mark = scratch_.mark();
    const auto [sorted, count, cuts, left_rows] = SortedRows(size_, key_of, first_cut, scratch_);
    const std::size_t room = padded(count);
    auto* const scores = scratch_.take<double>(4 * room);
    double* const left_weights = scores + room;
    double* const left_medians = scores + 2 * room;
    double* const right_medians = scores + 3 * room;
    std::fill_n(scores, 4 * room, 0.0);
    auto* left_deviations = scratch_.take<double>(room);
    for (int output = 0; output < stats_.outputs(); ++output) {
      pace();
      tree_.clear();
      double weight = 0;
      for (int cut = 0, next = 0; cut < count; ++cut) {
        for (; next < left_rows[cut]; ++next) {
          insert(output, sorted[next].index);
          weight += stats_.rows().pairs[2 * std::size_t{sorted[next].index}];
        }
        const MedianTree::Summary left = tree_.summary();
        left_weights[cut] = weight;
        left_medians[cut] = left.median;
        left_deviations[cut] = left.deviation;
      }
      tree_.clear();
      for (int cut = count - 1, next = size_ - 1; cut >= 0; --cut) {
        for (; next >= left_rows[cut]; --next) insert(output, sorted[next].index);
        const MedianTree::Summary right = tree_.summary();
        right_medians[cut] = right.median;
        scores[cut] -= left_deviations[cut] + right.deviation;
      }
    }

    for (int i = 0; i < count; i += kLanes) {
      RealMask allowed = load(left_weights + i) > 0;  // Not the padding.
      if (limits_.active()) {
        allowed = allowed & limits_.allow_sizes(load(left_rows + i), load(left_weights + i));
      }
      if (window.view.direction != 0) {
        allowed = allowed & limits_.allow_values(load(left_medians + i), load(right_medians + i),
                                                 window.view.direction);
      }
      best_.offer(nan_unless(allowed, load(scores + i)),
                  to_reals(load(cuts + i)) + window.view.key_base);
    }
    scratch_.rewind(mark);
  }

  const Stats& stats_;
  int size_;
  const Limits& limits_;
  Scratch& scratch_;
  Pacer& pacer_;
  MedianTree tree_;
  std::int32_t* indices_;  ///< For each output, each row's rank by that output.
  BestSplit best_;
};

BAGWOOD_KERNEL_END
