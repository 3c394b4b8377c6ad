// Adding rows into the cells of a histogram.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "split/node.hpp"

BAGWOOD_KERNEL_BEGIN

/// Maps codes to `count` bins of 2^shift codes each. The count is padded.
struct Bins {
  const std::int32_t* codes;
  std::int32_t low;
  int shift;
  int count;

  BAGWOOD_INLINE Ints of_rows(int first) const { return (load(codes + first) - low) >> shift; }
};

/// With few cells, neighbouring rows often hit the same one and each addition waits for the last.
/// Up to this many cells may therefore be filled as four copies, and summed afterwards.
inline constexpr int kMostCopiedCells = 1024;

/// The room that add_rows() needs after a histogram, in sums.
inline constexpr int kRoomForCopies = 3 * kMostCopiedCells * 2;

/// Adds the `Width` sums of each of `count` rows at its index after one of four origins, in turn.
template <int Width, class Sum>
BAGWOOD_INLINE void scatter(Sum* histogram, const std::ptrdiff_t (&origins)[4],
                            const std::int32_t* indices, const Sum* sums, int count) {
  // Addresses are integers here because an origin can lie before the histogram.
  std::uintptr_t starts[4];
  for (int i = 0; i < 4; ++i) {
    starts[i] =
        in_register(reinterpret_cast<std::uintptr_t>(histogram) + origins[i] * Width * sizeof(Sum));
  }
  for (const std::int32_t* end = indices + count; indices < end;
       indices += kPad, sums += kPad * Width) {
#pragma GCC unroll 8
    for (int i = 0; i < kPad; ++i) {
      const std::ptrdiff_t index = indices[i];
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      Sum* cell = reinterpret_cast<Sum*>(starts[i % 4]) + index * Width;
      if constexpr (Width == 1) {
        *cell += sums[i];
      } else {
        add_pair(cell, sums + 2 * i);
      }
    }
  }
}

/// Adds each row into the cell of its bin, in one of `planes` planes of `bins.count` cells.
/// If there are several, planes_of(first row of a vector) gives where each row's starts.
template <int Width, class Sum, class PlanesOf>
BAGWOOD_INLINE void add_rows(Sum* histogram, const Bins& bins, int planes, const Sum* sums,
                             int size, const PlanesOf& planes_of) {
  const int cells = planes * bins.count;
  const bool copied = cells <= kMostCopiedCells && cells * 6 < size;
  const std::ptrdiff_t copy = copied ? cells : 0;
  const int end = padded(size);
  if (planes == 1 && bins.shift == 0) {
    const std::ptrdiff_t low = bins.low;
    scatter<Width>(histogram, {-low, copy - low, 2 * copy - low, 3 * copy - low}, bins.codes, sums,
                   end);
  } else {
    alignas(64) std::int32_t indices[kBatch];
    for (int first = 0; first < end; first += kBatch) {
      const int count = std::min(kBatch, end - first);
      for (int i = 0; i < count; i += kLanes) {
        store(indices + i, bins.of_rows(first + i) + (planes == 1 ? Ints{} : planes_of(first + i)));
      }
      scatter<Width>(histogram, {0, copy, 2 * copy, 3 * copy}, indices,
                     sums + std::ptrdiff_t{first} * Width, count);
    }
  }

  const int stride = cells * Width;
  for (int i = 0; copied && i < stride; i += kLanes) {
    Lanes<Sum> cell = load(histogram + i);
    for (int other = i + stride; other < 4 * stride; other += stride) {
      cell += load(histogram + other);
      store(histogram + other, Lanes<Sum>{});
    }
    store(histogram + i, cell);
  }
}

/// The rows left of each bin and of the end.
inline std::int32_t* count_edge_rows(const Bins& bins, int size, int rows_before,
                                     Scratch& scratch) {
  auto* edges = scratch.take<std::int32_t>(bins.count + 1);
  const Scratch::Mark mark = scratch.mark();
  auto* ones = scratch.take<std::int32_t>(size);
  for (int i = 0; i < padded(size); i += kLanes) store(ones + i, -lanes_within(i, size));
  auto* counts = scratch.histogram<std::int32_t>(bins.count + kRoomForCopies);
  add_rows<1>(counts, bins, 1, ones, size, [&](int) { return Ints{}; });
  edges[0] = rows_before;
  Ints carry = splat(rows_before);
  for (int bin = 0; bin < bins.count; bin += kLanes) {
    store(edges + 1 + bin, accumulate(load(counts + bin), carry));
    store(counts + bin, Ints{});
  }
  scratch.rewind(mark);
  return edges;
}

BAGWOOD_KERNEL_END
