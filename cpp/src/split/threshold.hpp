// From a cut between codes to a threshold between values.
#pragma once

#include <cstdint>

#include "base/number.hpp"
#include "base/random.hpp"
#include "data/encoded_column.hpp"

namespace bagwood {

/// The point `share` of the way from `low` to `high`, kept at least `low` and below `high`.
BAGWOOD_INLINE Number interpolate(Number low, Number high, double share) {
  Number point{low.high * (1 - share) + high.high * share, 0};
  if (low.low != 0 || high.low != 0) {
    const double gap = (high.high - low.high) + (high.low - low.low);
    point = Number::sum(low.high, low.low + gap * share);
  }
  return low <= point && point < high ? point : low;
}

/// What a tree stores for a threshold `ideal` between neighbouring values. A float scores fastest.
/// Rounding down to one changes nothing for inputs that are floats, and is allowed for others if
/// it moves the threshold by no more than a quarter of the gap.
BAGWOOD_INLINE Number stored_threshold(Number ideal, Number below, Number above) {
  const Number rounded = Number::of(float_below(ideal));
  if (below.is_float() && above.is_float()) return rounded;
  const bool is_near = ideal.high - rounded.high < (above.high - below.high) / 4;
  return below <= rounded && is_near ? rounded : ideal;
}

/// The threshold midway between two codes that are neighbours in a node. One of the sides may hold
/// only NaN, which -1 for `below` or the code of NaN for `above` says.
BAGWOOD_INLINE Number midway_threshold(const EncodedColumn& column, std::int32_t below,
                                       std::int32_t above) {
  if (above == column.levels) return {kInfinity, 0};
  if (below < 0) return {-kInfinity, 0};
  if (column.floats != nullptr) {
    const double middle = (double{column.floats[below]} + column.floats[above]) / 2;
    return Number::of(float_below({middle, 0}));
  }
  const Number low = column.value(below);
  const Number high = column.value(above);
  return stored_threshold(interpolate(low, high, 0.5), low, high);
}

/// Uniform between the values of two codes, as extra trees draw it.
BAGWOOD_INLINE Number random_threshold(const EncodedColumn& column, std::int32_t low,
                                       std::int32_t high, std::uint64_t key) {
  return interpolate(column.value(low), column.value(high), Random(key).unit());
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

}  // namespace bagwood
