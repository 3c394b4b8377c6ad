// Ranking a node's codes, so that a histogram needs no more bins than there are rows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "split/histogram.hpp"
#include "split/node.hpp"

BAGWOOD_KERNEL_BEGIN

/// A bin for each distinct code, in order, perhaps with empty bins among them.
struct Ranks {
  Bins bins;
  const std::int32_t* cuts;  ///< Each bin's code, or kNoCode.

  /// An empty bin ties with the one before it, and this makes it lose.
  static constexpr std::int32_t kNoCode = std::numeric_limits<std::int32_t>::max();
};

/// The cuts worth trying: every code in the range or every row's code, whichever are fewer.
class CandidateCuts {
 public:
  BAGWOOD_INLINE CandidateCuts(const std::int32_t* codes, int size, Range range)
      : codes_(codes),
        range_(range),
        count_(std::min(range.high - range.low, size)),
        by_range_(splat(-static_cast<std::int32_t>(count_ < size))) {}

  BAGWOOD_INLINE int count() const { return count_; }

  BAGWOOD_INLINE Ints at(int first) const {
    return by_range_ < 0 ? min(lane_numbers() + (range_.low + first), splat(range_.high))
                         : load(codes_ + first);
  }

 private:
  const std::int32_t* codes_;
  Range range_;
  int count_;
  Ints by_range_;
};

/// For each lane, how many of the codes are at most its cut.
BAGWOOD_INLINE Ints count_left(const std::int32_t* codes, int size, Ints cuts) {
  const Ints above = cuts + 1;
  const int end = (size + 3) & -4;
  Ints count = (above > codes[size - 1]) & (size - end);  // Takes the padding back out.
  for (int first = 0; first < end; first += 4) {
    count -= ((above > codes[first]) + (above > codes[first + 1])) +
             ((above > codes[first + 2]) + (above > codes[first + 3]));
  }
  return count;
}

/// Compares every pair of rows: quickest for up to a hundred or so.
BAGWOOD_INLINE Ranks rank_by_counting(const std::int32_t* codes, int size, Scratch& scratch) {
  const int end = padded(size);
  auto* ranks = scratch.take<std::int32_t>(2 * end);
  std::int32_t* cuts = ranks + end;
  for (int i = 0; i < end; i += kLanes) {
    store(ranks + i, count_left(codes, size, load(codes + i)) - 1);
    store(cuts + i, splat(Ranks::kNoCode));
  }
  for (int first = 0; first < end; first += kPad) {
#pragma GCC unroll 8
    for (int i = first; i < first + kPad; ++i) {
      cuts[static_cast<std::uint32_t>(ranks[i])] = codes[i];
    }
  }
  return {{ranks, 0, 0, end}, cuts};
}

/// Marks the codes in a bitmap and counts the bits below each. It takes time for the range too.
inline Ranks rank_by_marking(const std::int32_t* codes, int size, Range range, Scratch& scratch) {
  const int words = (range.high - range.low) / 64 + 1;
  const int end = padded(size);
  std::uint64_t* marks = scratch.bitmap(words);
  auto* below = scratch.take<std::int32_t>(words);
  auto* ranks = scratch.take<std::int32_t>(end);
  auto* cuts = scratch.take<std::int32_t>(end);
  for (int i = 0; i < size; ++i) {
    const auto bit = static_cast<std::uint32_t>(codes[i] - range.low);
    marks[bit / 64] |= std::uint64_t{1} << bit % 64;
  }
  int distinct = 0;
  for (int word = 0; word < words; ++word) {
    below[word] = distinct;
    distinct += count_bits(marks[word]);
  }
  std::fill(cuts + distinct, cuts + padded(distinct), Ranks::kNoCode);
  for (int i = 0; i < end; ++i) {
    const auto bit = static_cast<std::uint32_t>(codes[i] - range.low);
    ranks[i] = below[bit / 64] + count_bits(marks[bit / 64] & ((std::uint64_t{1} << bit % 64) - 1));
    cuts[ranks[i]] = codes[i];
  }
  std::fill_n(marks, words, 0);
  return {{ranks, 0, 0, padded(distinct)}, cuts};
}

BAGWOOD_KERNEL_END
