// One exact type for every feature value and threshold, and its order-preserving integer keys.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "base/bits.hpp"

namespace bagwood {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A cell of Type::i64_with_gaps.
struct NullableInteger {
  std::int64_t value;

  bool is_missing() const { return value == std::numeric_limits<std::int64_t>::min(); }
};

/// The value high + low, where `high` is the nearest double. Only integers past 2^53 need `low`.
struct Number {
  double high = 0;
  double low = 0;

  template <class T>
  static Number of(T value) {
    if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
      const T tail = value & 0xffffffff;
      return sum(static_cast<double>(value - tail), static_cast<double>(tail));
    } else {
      return {static_cast<double>(value), 0};
    }
  }

  static Number of(NullableInteger cell) {
    return cell.is_missing() ? Number{std::numeric_limits<double>::quiet_NaN(), 0} : of(cell.value);
  }

  /// Knuth's two-sum: a + b with no rounding.
  static Number sum(double a, double b) {
    const double high = a + b;
    const double from_b = high - a;
    return {high, (a - (high - from_b)) + (b - from_b)};
  }

  bool is_float() const { return low == 0 && static_cast<float>(high) == high; }

  friend bool operator<(Number a, Number b) {
    return a.high < b.high || (a.high == b.high && a.low < b.low);
  }
  friend bool operator<=(Number a, Number b) { return !(b < a); }
};

template <class T>
using KeyOf = std::conditional_t<sizeof(T) <= 4, std::uint32_t, std::uint64_t>;

template <class Key>
inline constexpr Key kSignBit = Key{1} << (8 * sizeof(Key) - 1);

/// An unsigned integer that sorts as `value` does. Both zeros share a key; NaN has the greatest.
template <class T>
BAGWOOD_INLINE KeyOf<T> order_key(T value) {
  using Key = KeyOf<T>;
  if constexpr (std::is_floating_point_v<T>) {
    const auto bits = bit_cast<Key>(value);
    const Key magnitude = bits & ~kSignBit<Key>;
    const Key negative = Key{0} - (bits >> (8 * sizeof(Key) - 1));
    const Key missing = Key{0} - static_cast<Key>(std::isnan(value));
    return (kSignBit<Key> + ((magnitude ^ negative) - negative)) | missing;
  } else if constexpr (std::is_same_v<T, NullableInteger>) {
    return order_key(value.value) - 1;
  } else {
    return static_cast<Key>(value) ^ (std::is_signed_v<T> ? kSignBit<Key> : Key{0});
  }
}

template <class T>
BAGWOOD_INLINE T from_order_key(KeyOf<T> key) {
  using Key = KeyOf<T>;
  if constexpr (std::is_floating_point_v<T>) {
    return bit_cast<T>(key >= kSignBit<Key> ? key - kSignBit<Key> : Key{0} - key);
  } else if constexpr (std::is_same_v<T, NullableInteger>) {
    return {from_order_key<std::int64_t>(key + 1)};
  } else {
    return static_cast<T>(key ^ (std::is_signed_v<T> ? kSignBit<Key> : Key{0}));
  }
}

/// The key of the least float that is at least `value`. For any float t, it is at most t's key
/// exactly when value <= t. Neighbouring floats have neighbouring keys.
BAGWOOD_INLINE std::uint32_t float_key_above(Number value) {
  const auto nearest = static_cast<float>(value.high);
  const bool short_of = (nearest < value.high) | ((nearest == value.high) & (value.low > 0));
  return order_key(nearest) + static_cast<std::uint32_t>(short_of);
}

/// The greatest float that is at most `value`.
BAGWOOD_INLINE float float_below(Number value) {
  const auto nearest = static_cast<float>(value.high);
  const bool beyond = (nearest > value.high) | ((nearest == value.high) & (value.low < 0));
  const auto bits = bit_cast<std::int32_t>(nearest);
  const std::int32_t step_down = (bits >> 31) | 1;  // A negative float's bits rise as it falls.
  return bit_cast<float>(bits - (step_down & -static_cast<std::int32_t>(beyond)));
}

}  // namespace bagwood
