// Extra trees' thresholds, which are drawn as values and then turned into cuts.
#pragma once

#include <cstdint>

#include "base/random.hpp"
#include "split/sufficient_stats.hpp"
#include "split/threshold.hpp"

BAGWOOD_KERNEL_BEGIN

/// Uniform between the values of two codes, as extra trees draw it.
BAGWOOD_INLINE Number random_threshold(const EncodedColumn& column, std::int32_t low,
                                       std::int32_t high, std::uint64_t key) {
  return interpolate(column.value(low), column.value(high), Random(key).unit());
}

/// Which side NaN takes, where the feature has two values besides.
BAGWOOD_INLINE bool draws_missing_left(const Run& run, std::uint32_t feature) {
  return (Random(threshold_key(run, feature) + 1).next() & 1) != 0;
}

/// The greatest code from `low` on, and below `high`, whose value is at most `threshold`.
BAGWOOD_INLINE std::int32_t cut_at(const EncodedColumn& column, std::int32_t low, std::int32_t high,
                                   Number threshold) {
  const auto search = [&](const auto& is_left) {
    std::int32_t cut = low;
    for (std::int32_t size = high - low; size > 1; size -= size / 2) {
      cut += -static_cast<std::int32_t>(is_left(cut + size / 2)) & size / 2;
    }
    return cut;
  };
  if (column.floats == nullptr) {
    return search([&](std::int32_t code) { return column.value(code) <= threshold; });
  }
  const float limit = float_below(threshold);
  return search([&](std::int32_t code) { return column.floats[code] <= limit; });
}

/// A cut that parts a node's padded codes as `threshold` does. `known` is their range without NaN.
BAGWOOD_INLINE std::int32_t cut_in_node(const EncodedColumn& column, const std::int32_t* codes,
                                        int size, Range known, Number threshold) {
  // A binary search waits on each of its loads, so a few rows are quicker to compare one by one.
  if (size > 8 * bit_width(known.high - known.low) || column.has_lows) {
    return cut_at(column, known.low, known.high, threshold);
  }
  Ints cuts = splat(known.low);
  const float limit = float_below(threshold);
  int first = 0;
  do {
    const Ints code = min(max(load(codes + first), splat(known.low)), splat(known.high));
    std::int32_t at[kLanes];
    store(at, code);
    if (column.floats != nullptr) {
      const Ints values =
          make_lanes([&](int lane) { return bit_cast<std::int32_t>(column.floats[at[lane]]); });
      cuts = max(cuts, code & (Floats(values) <= limit));
    } else {
      const RealMask is_left = threshold.high >= gather_reals(column.highs, at);
      cuts = max(cuts, code & (to_floats(keep(is_left, splat(1.0))) > 0));
    }
  } while ((first += kLanes) < size);
  return greatest(cuts);
}

BAGWOOD_KERNEL_END
