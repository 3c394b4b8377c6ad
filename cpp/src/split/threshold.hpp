// From a cut between codes to a threshold between values.
#pragma once

#include <cstdint>

#include "base/number.hpp"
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

BAGWOOD_INLINE Number midway_threshold(float low, float high) {
  return Number::of(float_below({(double{low} + high) / 2, 0}));
}

BAGWOOD_INLINE Number midway_threshold(Number low, Number high) {
  return stored_threshold(interpolate(low, high, 0.5), low, high);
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
