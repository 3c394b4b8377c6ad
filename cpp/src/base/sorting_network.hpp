// Sorting each lane of an array of vectors by itself, with no branch on the data.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/simd.hpp"

BAGWOOD_KERNEL_BEGIN

/// A block is this many vectors. Two blocks about fill the registers.
inline constexpr int kBlockSize = 8;
inline constexpr int kMostBlocks = 16;

/// The comparisons of Batcher's merge exchange (Knuth, algorithm 5.2.2M) for `size` elements.
struct SortingNetwork {
  struct Comparison {
    std::uint8_t first, second;
  };

  Comparison comparisons[4 * kMostBlocks]{};
  int count = 0;

  constexpr SortingNetwork() = default;

  constexpr explicit SortingNetwork(int size) {
    int top = 1;
    while (2 * top < size) top *= 2;
    for (int bit = top; bit > 0; bit /= 2) {
      for (int reach = top, wanted = 0, distance = bit;; reach /= 2) {
        for (int i = 0; i + distance < size; ++i) {
          if ((i & bit) != wanted) continue;
          comparisons[count++] = {static_cast<std::uint8_t>(i),
                                  static_cast<std::uint8_t>(i + distance)};
        }
        if (reach == bit) break;
        distance = reach - bit;
        wanted = bit;
      }
    }
  }
};

struct SortingNetworks {
  SortingNetwork of_size[kMostBlocks + 1];

  constexpr SortingNetworks() {
    for (int size = 2; size <= kMostBlocks; ++size) of_size[size] = SortingNetwork(size);
  }
};
inline constexpr SortingNetworks kSortingNetworks;

BAGWOOD_INLINE void put_in_order(Ints& first, Ints& second) {
  const Ints lower = min(first, second);
  second = max(first, second);
  first = lower;
}

BAGWOOD_INLINE void sort_block(Ints (&block)[kBlockSize]) {
  constexpr SortingNetwork kNetwork(kBlockSize);
#pragma GCC unroll 19
  for (int i = 0; i < kNetwork.count; ++i) {
    put_in_order(block[kNetwork.comparisons[i].first], block[kNetwork.comparisons[i].second]);
  }
}

/// Sorts a block that first rises and then falls, or the other way round, and stores it.
BAGWOOD_INLINE void store_bitonic(std::int32_t* to, Ints (&block)[kBlockSize]) {
#pragma GCC unroll 3
  for (int distance = kBlockSize / 2; distance > 0; distance /= 2) {
#pragma GCC unroll 8
    for (int i = 0; i < kBlockSize; ++i) {
      if ((i & distance) == 0) put_in_order(block[i], block[i + distance]);
    }
  }
#pragma GCC unroll 8
  for (std::ptrdiff_t i = 0; i < kBlockSize; ++i) store(to + i * kLanes, block[i]);
}

/// Finishes sorting an array of sorted blocks. Any sorting network also sorts blocks, if a
/// comparison merges two of them and gives the lower half to the first.
BAGWOOD_INLINE void merge_blocks(std::int32_t* vectors, int blocks) {
  constexpr std::ptrdiff_t kStride = std::ptrdiff_t{kBlockSize} * kLanes;
  const SortingNetwork& network = kSortingNetworks.of_size[blocks];
  for (int step = 0, steps = network.count; step < steps; ++step) {
    std::int32_t* const first = vectors + network.comparisons[step].first * kStride;
    std::int32_t* const second = vectors + network.comparisons[step].second * kStride;
    Ints lower[kBlockSize];
    Ints upper[kBlockSize];
#pragma GCC unroll 8
    for (std::ptrdiff_t i = 0; i < kBlockSize; ++i) {
      lower[i] = load(first + i * kLanes);
      upper[i] = load(second + (kBlockSize - 1 - i) * kLanes);
      put_in_order(lower[i], upper[i]);
    }
    store_bitonic(first, lower);
    store_bitonic(second, upper);
  }
}

BAGWOOD_KERNEL_END
