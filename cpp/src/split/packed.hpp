// The small-node search's criteria. Each packs a row into one lane, and has:
//
//   score(codes, cuts, take)  calls take(i, scores) for each vector of cuts; NaN for an empty side
//   bar(best)                 the score below which a cut is surely worse than one scored `best`
//   kExact                    whether equal scores with equal divisors are surely a tie
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "split/class_runs.hpp"
#include "split/small_node_search.hpp"
#include "split/sufficient_stats.hpp"

BAGWOOD_KERNEL_BEGIN

/// A weight has 8 bits.
inline constexpr int kMostPackedWeight = 255;

/// A node's size. `Most` is 4 or 8 where it is known to be no greater, which makes every loop's
/// length a constant, and 0 otherwise.
template <int Most>
struct Extent {
  int rows;

  BAGWOOD_INLINE int in_fours() const { return Most > 0 ? Most : rows; }
  BAGWOOD_INLINE int in_vectors() const { return Most > 0 ? round_up(Most, kLanes) : padded(rows); }
};

template <class T, int Count>
struct Several {
  T at[Count];
};

struct Scores {
  Floats scores;
  Floats divisors;
};

/// For each lane, the sum of the first `rows` packed rows that its cut sends left. Two vectors of
/// cuts can share the loads of each row.
template <int Count>
BAGWOOD_INLINE Several<Ints, Count> sum_packed(const std::int32_t* codes,
                                               const std::int32_t* packed, int rows,
                                               const Several<Ints, Count>& cuts) {
  auto sums = Several<Ints, Count>();
  std::ptrdiff_t first = 0;
  do {
#pragma GCC unroll 4
    for (int row = 0; row < 4; ++row) {
      for (int i = 0; i < Count; ++i) {
        sums.at[i] += (cuts.at[i] + 1 > codes[first + row]) & packed[first + row];
      }
    }
  } while ((first += 4) < rows);
  return sums;
}

/// Squared error. A row is its weight, below its weighted residual in 24 bits.
template <int Most>
class PackedResiduals {
 public:
  static constexpr bool kExact = false;

  BAGWOOD_INLINE PackedResiduals(const NodeRows& node, const InBagSample& data, int weight)
      : extent_{node.size()}, weight_(static_cast<float>(weight)) {
    const double* values = data.values(0);
    const TargetRange range = data.target_range(node.rows, node.size());
    const double centre = range.middle;
    const double scale = scale_to_bits((range.greatest - range.least) * (weight + 1), 23);
    Ints sums{};
    for (int i = 0; i < extent_.in_vectors(); i += kLanes) {
      const Ints weights = load(node.tags + i);
      const Floats residuals = to_floats((gather_reals(values, node.rows + i) - centre) * scale);
      const Ints weighted = round_to_ints(residuals * to_floats(weights));
      store(packed_ + i, weighted * 256 + weights);
      sums += weighted;
    }
    total_ = static_cast<float>(total(sums));
  }

  template <int Count, class Take>
  BAGWOOD_INLINE void score(const std::int32_t* codes, const Several<Ints, Count>& cuts,
                            const Take& take) const {
    const Several<Ints, Count> sums = sum_packed(codes, packed_, extent_.in_fours(), cuts);
    for (int i = 0; i < Count; ++i) {
      const Floats left = to_floats(sums.at[i] & 255);
      const Floats right = weight_ - left;
      const Floats sum = to_floats(sums.at[i] >> 8);
      const Floats imbalance = sum * right - (total_ - sum) * left;
      take(i, Scores{imbalance * imbalance / (left * right), Floats{}});
    }
  }

  /// A residual is off by at most 5/6 for each unit of weight, and the products' rounding is worth
  /// 2/3 more. So an imbalance is off by less than 2.4 * left * right, and the root of a score by
  /// less than 1.2 * weight. Two scores are compared, and the last roundings are relative.
  BAGWOOD_INLINE float bar(float best) const {
    return best * (1 - 0x1p-20F) - 5 * weight_ * std::sqrt(best);
  }

 private:
  Extent<Most> extent_;
  float weight_;
  float total_;
  alignas(32) std::int32_t packed_[kMostSmallNodeRows];
};

/// Gini, from each side's sum of squared class weights. The score rises with the gain. Dividend and
/// divisor are exact, so rounding can make scores equal but cannot put them out of order.
struct Squares {
  Ints left;
  Ints right;
  Ints left_weights;

  /// Adds two classes, one in each half of the lanes.
  BAGWOOD_INLINE void add(Ints on_left, Ints on_right) {
    left += multiply_halves(on_left, on_left);
    right += multiply_halves(on_right, on_right);
    left_weights += on_left;
  }

  BAGWOOD_INLINE Scores scores(int weight) const {
    const Floats left_weight = to_floats(multiply_halves(left_weights, splat(0x10001)));
    const Floats right_weight = static_cast<float>(weight) - left_weight;
    const Floats divisors = left_weight * right_weight;
    return {(to_floats(left) * right_weight + to_floats(right) * left_weight) / divisors, divisors};
  }
};

/// A row is its weight, in the lower or the upper half of the lane as its class is.
template <int Most>
class PackedTwoClasses {
 public:
  static constexpr bool kExact = true;

  BAGWOOD_INLINE PackedTwoClasses(const NodeRows& node, const InBagSample& data, int weight)
      : extent_{node.size()}, weight_(weight) {
    const std::int32_t last_of_first_class = node.tags[0] | data.count_mask();
    Ints sums{};
    for (int i = 0; i < extent_.in_vectors(); i += kLanes) {
      const Ints weights = load(node.tags + i) & data.count_mask();
      const Ints rows = load(node.tags + i) > last_of_first_class ? weights << 16 : weights;
      store(packed_ + i, rows);
      sums += rows;
    }
    totals_ = total(sums);
  }

  template <int Count, class Take>
  BAGWOOD_INLINE void score(const std::int32_t* codes, const Several<Ints, Count>& cuts,
                            const Take& take) const {
    const Several<Ints, Count> sums = sum_packed(codes, packed_, extent_.in_fours(), cuts);
    for (int i = 0; i < Count; ++i) {
      auto squares = Squares();
      squares.add(sums.at[i], totals_ - sums.at[i]);
      take(i, squares.scores(weight_));
    }
  }

  BAGWOOD_INLINE static float bar(float best) { return best; }

 private:
  Extent<Most> extent_;
  int weight_;
  std::int32_t totals_;
  alignas(32) std::int32_t packed_[kMostSmallNodeRows];
};

/// Classes go in groups of four, and a row is its weight in the byte of its class.
template <int Most>
class PackedClasses {
 public:
  static constexpr bool kExact = true;

  BAGWOOD_INLINE PackedClasses(const NodeRows& node, const InBagSample& data, int weight)
      : extent_{node.size()}, weight_(weight) {
    const int end = extent_.in_vectors();
    alignas(32) std::int32_t numbers[kMostSmallNodeRows];
    ClassRuns runs(node, data);
    for (int i = 0; i < end; i += kLanes) store(numbers + i, runs.next(i).numbers);
    group_count_ = Most == 4 ? 1 : numbers[end - 1] / 4 + 1;

    // A group's rows are a run, which is widened to whole vectors with zeros.
    std::int32_t* packed = packed_;
    for (int index = 0, first = 0; index < group_count_; ++index) {
      Ints sums{};
      int i = first;
      for (bool more = true; more; i += kLanes) {
        const Ints number = load(numbers + i);
        const Ints weights = load(node.tags + i) & data.count_mask() & (number >> 2 == index);
        const Ints rows = weights << ((number & 3) << 3);
        store(packed + (i - first), rows);
        sums += rows;
        more = i + kLanes < end && numbers[i + kLanes - 1] / 4 <= index;
      }
      groups_[index] = {packed, first, i - first, total(sums)};
      packed += i - first;
      first = i - kLanes;
    }
  }

  template <int Count, class Take>
  BAGWOOD_INLINE void score(const std::int32_t* codes, const Several<Ints, Count>& cuts,
                            const Take& take) const {
    auto squares = Several<Squares, Count>();
    const Group* group = groups_;
    do {
      const int rows = Most > 0 && Most <= kLanes ? Most : group->rows;
      const Several<Ints, Count> sums = sum_packed(codes + group->first, group->packed, rows, cuts);
      for (int i = 0; i < Count; ++i) {
        const Ints left = sums.at[i];
        const Ints right = group->totals - left;
        squares.at[i].add(left & 0xff00ff, right & 0xff00ff);
        squares.at[i].add(left >> 8 & 0xff00ff, right >> 8 & 0xff00ff);
      }
    } while (++group < groups_ + group_count_);
    for (int i = 0; i < Count; ++i) take(i, squares.at[i].scores(weight_));
  }

  BAGWOOD_INLINE static float bar(float best) { return best; }

 private:
  static constexpr int kMostGroups = kMostSmallNodeRows / 4;

  struct Group {
    const std::int32_t* packed;
    int first;
    int rows;
    std::int32_t totals;
  };

  Extent<Most> extent_;
  int weight_;
  int group_count_;
  Group groups_[kMostGroups];
  alignas(32) std::int32_t packed_[kMostSmallNodeRows + kMostGroups * kPad];
};

BAGWOOD_KERNEL_END
