// Gini for the search of small nodes with many classes, from weights that are packed into bytes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "split/class_runs.hpp"
#include "split/many_class_search.hpp"
#include "split/sufficient_stats.hpp"

BAGWOOD_KERNEL_BEGIN

/// A weight has 8 bits.
inline constexpr int kMostPackedWeight = 255;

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

/// Classes go in groups of four, and a row is its weight in the byte of its class.
class PackedClasses {
 public:
  BAGWOOD_INLINE PackedClasses(const NodeRows& node, const InBagSample& data, int weight)
      : weight_(weight) {
    const int end = padded(node.size());
    alignas(32) std::int32_t numbers[kMostManyClassRows];
    ClassRuns runs(node, data);
    for (int i = 0; i < end; i += kLanes) store(numbers + i, runs.next(i).numbers);
    group_count_ = numbers[end - 1] / 4 + 1;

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

  /// Calls take(i, scores) for each vector of cuts. A cut with an empty side scores NaN.
  template <int Count, class Take>
  BAGWOOD_INLINE void score(const std::int32_t* codes, const Several<Ints, Count>& cuts,
                            const Take& take) const {
    auto squares = Several<Squares, Count>();
    const Group* group = groups_;
    do {
      const Several<Ints, Count> sums =
          sum_packed(codes + group->first, group->packed, group->rows, cuts);
      for (int i = 0; i < Count; ++i) {
        const Ints left = sums.at[i];
        const Ints right = group->totals - left;
        squares.at[i].add(left & 0xff00ff, right & 0xff00ff);
        squares.at[i].add(left >> 8 & 0xff00ff, right >> 8 & 0xff00ff);
      }
    } while (++group < groups_ + group_count_);
    for (int i = 0; i < Count; ++i) take(i, squares.at[i].scores(weight_));
  }

 private:
  static constexpr int kMostGroups = kMostManyClassRows / 4;

  struct Group {
    const std::int32_t* packed;
    int first;
    int rows;
    std::int32_t totals;
  };

  int weight_;
  int group_count_;
  Group groups_[kMostGroups];
  alignas(32) std::int32_t packed_[kMostManyClassRows + kMostGroups * kPad];
};

BAGWOOD_KERNEL_END
