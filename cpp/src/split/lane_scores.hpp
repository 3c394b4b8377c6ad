// The scores of the lane search. A row's sort key is its code above one byte, which leads to the
// rest of the row. Each class here has:
//
//   Scores(nodes, scratch)   starts with nothing on the left, in each lane's node
//   move_left(keys, wanted)  moves one row left, in each of the wanted lanes
//   score(is_barred)         of the cuts so made; a barred one gets NaN or -1
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "split/node.hpp"
#include "split/quadratic.hpp"

BAGWOOD_KERNEL_BEGIN

inline constexpr std::int32_t kRowByte = 0xff;

/// Padding has the greatest code in a key. Where NaN goes left it has 0, and the others one more.
inline constexpr std::int32_t kPaddingKey = std::numeric_limits<std::int32_t>::max() - kRowByte;
inline constexpr std::int32_t kMostCode = (kPaddingKey >> 8) - 1;

/// Where a row has a pair of numbers for each output, its byte is the pair's index.
BAGWOOD_INLINE std::ptrdiff_t pair_of(const std::int32_t* keys, std::ptrdiff_t lane) {
  return reinterpret_cast<const std::uint8_t*>(keys)[lane * sizeof(*keys)];
}

/// A mask that costs nothing.
struct AllLanes {};

template <class V>
BAGWOOD_INLINE V keep(AllLanes /*mask*/, V value) {
  return value;
}

/// The nodes in a vector of lanes.
struct LaneNodes {
  const std::int32_t* sorted_keys;
  int longest;
  int outputs;
  const double* pairs[kLanes];
  const double* totals[kLanes];
  std::int32_t sizes[kLanes];

  BAGWOOD_INLINE Reals total(int channel) const {
    return make_lanes([&](int lane) { return totals[lane][channel]; });
  }

  BAGWOOD_INLINE const double* pair(const std::int32_t* keys, int lane,
                                    std::ptrdiff_t output) const {
    return pairs[lane] + pair_of(keys, lane) + 2 * output * padded(sizes[lane]);
  }
};

/// For Gini with two classes and light rows. A row's byte is its weight, below its class.
class TwoClassScores {
 public:
  static constexpr int kMostCount = 127;

  BAGWOOD_INLINE static Ints bytes_of(Ints tags, std::int32_t last_of_first_class) {
    return (tags & kMostCount) | ((tags > last_of_first_class) & (kMostCount + 1));
  }

  /// The weight, below the weight if it is of the later class.
  BAGWOOD_INLINE static Ints sums_of(Ints keys) {
    const Ints weights = keys & kMostCount;
    return weights | (weights << 16 & Ints(Unsigneds(keys) << 24) >> 31);
  }

  BAGWOOD_INLINE TwoClassScores(const LaneNodes& nodes, Scratch& /*scratch*/) {
    Ints totals{};
    for (std::ptrdiff_t i = 0; i < nodes.longest; ++i)
      totals += sums_of(load(nodes.sorted_keys + i * kLanes));
    weight_ = totals & 0xffff;
    factors_ = weight_ << 16 | (-(totals >> 16) & 0xffff);
  }

  template <class Mask>
  BAGWOOD_INLINE void move_left(const std::int32_t* keys, Mask wanted) {
    left_ += sums_of(keep(wanted, load(keys)));
  }

  BAGWOOD_INLINE Reals score(Ints is_barred) const {
    const Reals imbalance = to_reals(multiply_halves(left_, factors_) | is_barred);
    const Ints both = multiply_halves(left_, (weight_ - left_) & 0xffff);
    return imbalance * imbalance / to_reals(both | is_barred);
  }

 private:
  Ints weight_;
  Ints factors_;  ///< What each of the left sums adds to the imbalance.
  Ints left_{};
};

/// For the pairs of PairStats: squared error, and Gini with two classes in each output.
template <bool SeveralOutputs>
class PairScores {
 public:
  BAGWOOD_INLINE PairScores(const LaneNodes& nodes, Scratch& scratch)
      : nodes_(nodes),
        outputs_(SeveralOutputs ? nodes.outputs : 1),
        weight_(nodes.total(0)),
        first_{splat(0.0), nodes.total(1)} {
    if constexpr (SeveralOutputs) {
      later_ = static_cast<Output*>(scratch.take_record<Output>(outputs_));
      for (int i = 1; i < outputs_; ++i) later_[i] = {splat(0.0), nodes.total(1 + i)};
    }
  }

  template <class Mask>
  BAGWOOD_INLINE void move_left(const std::int32_t* keys, Mask wanted) {
    const auto rows_of = [&](int output) BAGWOOD_INLINE_LAMBDA {
      return gather_pairs([&](int lane) { return nodes_.pair(keys, lane, output); });
    };
    const Two<Reals> row = rows_of(0);
    left_weight_ += keep(wanted, row.first);
    first_.left += keep(wanted, row.second);
    for (int i = 1; i < outputs_; ++i) later_[i].left += keep(wanted, rows_of(i).second);
  }

  BAGWOOD_INLINE Reals score(Ints is_barred) const {
    const Reals right_weight = weight_ - left_weight_;
    const auto square = [&](const Output& output) BAGWOOD_INLINE_LAMBDA {
      return squared_imbalance(output.left, output.total, left_weight_, right_weight);
    };
    Reals squares = square(first_);
    for (int i = 1; i < outputs_; ++i) squares += square(later_[i]);
    return nan_where(is_barred, squares / (left_weight_ * right_weight));
  }

 private:
  struct Output {
    Reals left;
    Reals total;
  };

  const LaneNodes& nodes_;
  int outputs_;
  Reals weight_;
  Reals left_weight_ = splat(0.0);
  Output first_;
  Output* later_ = nullptr;
};

BAGWOOD_KERNEL_END
