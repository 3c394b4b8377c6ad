// From a cut between codes to a threshold between values.
#pragma once

#include <cmath>
#include <cstdint>

#include "base/number.hpp"
#include "data/encoded_column.hpp"

namespace bagwood {

/// The point `share` of the way from `low` to `high`, kept at least `low` and below `high`.
BAGWOOD_INLINE Number interpolate(Number low, Number high, double share) {
  Number point{low.high * (1 - share) + high.high * share, 0};
  if (low.low != 0 || high.low != 0) {
    const double distance = (high.high - low.high) + (high.low - low.low);
    point = Number::sum(low.high, low.low + distance * share);
  }
  return low <= point && point < high ? point : low;
}

/// What a tree stores for a threshold `ideal` between neighbouring values. A float scores fastest.
/// Rounding down to one changes nothing for inputs that are floats, and is allowed for others if
/// it moves the threshold by no more than a quarter of the distance.
BAGWOOD_INLINE Number stored_threshold(Number ideal, Number below, Number above) {
  const Number rounded = Number::of(float_below(ideal));
  if (below.is_float() && above.is_float()) return rounded;
  const bool is_near = ideal.high - rounded.high < (above.high - below.high) / 4;
  return below <= rounded && is_near ? rounded : ideal;
}

/// Whether a float is a whole number or a short binary fraction. Any other may stand for a decimal
/// that lies up to 2^-24 of its size away.
BAGWOOD_INLINE bool is_unrounded(float value) {
  const float size = std::abs(value);
  return ((bit_cast<std::uint32_t>(value) & 0xfff) == 0) |
         ((size < 0x1p23F) & ((size + 0x1p23F) - 0x1p23F == size));
}

/// The least float that is at least `value`.
BAGWOOD_INLINE float float_above(double value) { return 0 - float_below({-value, 0}); }

/// Data has short decimals, so a new value is often just midway, as 0.7 is between 0.6 and 0.8.
/// The threshold lies above every rounding of that decimal, which thus goes left in any type.
BAGWOOD_INLINE Number midway_threshold(float low, float high) {
  const double middle = (double{low} + high) / 2;
  const bool is_low_exact = is_unrounded(low);
  const bool is_high_exact = is_unrounded(high);
  const bool is_exact = (is_low_exact & is_high_exact) | (middle == 0);
  const double error = (double{std::abs(low)} + std::abs(high)) * 0x1p-25;
  const float above = float_above(middle + (is_exact ? 0 : error));
  return Number::of(__builtin_expect(above < high, 1) ? above : float_below({middle, 0}));
}

/// The same as for the nearest floats, wherever those are fine enough.
BAGWOOD_INLINE Number midway_threshold(Number low, Number high) {
  const Number ideal = interpolate(low, high, 0.5);
  const auto low_float = static_cast<float>(low.high);
  const auto high_float = static_cast<float>(high.high);
  const Number coarse = midway_threshold(low_float, high_float);
  const bool is_near = std::abs(coarse.high - ideal.high) < (high.high - low.high) / 4;
  if (low.is_float() && high.is_float()) return coarse;
  if (is_near && low <= coarse && coarse < high) return coarse;
  return stored_threshold(ideal, low, high);
}

/// A threshold that sends a value left in any type, and little else above it.
BAGWOOD_INLINE Number threshold_above(Number value) {
  const auto nearest = static_cast<float>(value.high);
  if (!std::isnormal(nearest) || (value.is_float() && is_unrounded(nearest))) return value;
  return Number::of(float_above(double{nearest} + std::abs(double{nearest}) * 0x1p-24));
}

/// The threshold midway between two codes that are neighbours in a node. One of the sides may hold
/// only NaN, which -1 for `below` or the code of NaN for `above` says. value_of(code) is for a
/// column that does not keep its values.
template <class ValueOf>
BAGWOOD_INLINE Number midway_threshold(const EncodedColumn& column, std::int32_t below,
                                       std::int32_t above, const ValueOf& value_of) {
  if (above == column.levels) return {kInfinity, 0};
  if (below < 0) return {-kInfinity, 0};
  if (column.floats != nullptr) return midway_threshold(column.floats[below], column.floats[above]);
  if (column.highs != nullptr) return midway_threshold(column.value(below), column.value(above));
  return midway_threshold(value_of(below), value_of(above));
}

}  // namespace bagwood
