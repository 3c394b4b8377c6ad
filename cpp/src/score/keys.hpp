// Turning cells into the integer keys that nodes compare.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bagwood/table.hpp"
#include "base/kernel.hpp"
#include "data/cells.hpp"
#include "model/categories.hpp"
#include "model/tree.hpp"

namespace bagwood {

/// The key of the least float that is at least `value`, or with `Rounds` of the nearest.
template <bool Rounds, class T>
BAGWOOD_INLINE std::uint32_t key_of(T value) {
  if constexpr (std::is_same_v<T, float> || sizeof(T) <= 2 || (Rounds && std::is_arithmetic_v<T>)) {
    return order_key(static_cast<float>(value));
  } else if constexpr (Rounds) {
    return order_key(static_cast<float>(Number::of(value).high));
  } else if constexpr (std::is_same_v<T, double> || sizeof(T) == 4) {
    const auto nearest = static_cast<float>(value);
    return order_key(nearest) +
           static_cast<std::uint32_t>(double{nearest} < static_cast<double>(value));
  } else {
    return float_key_above(Number::of(value));
  }
}

/// The key for a node at which NaN goes left.
inline std::uint32_t missing_left(std::uint32_t key) { return key == kMissingKey ? 0 : key; }

/// With too many categories for a mask, it is an index into each tree's Order.
inline std::uint32_t category_key(const CategoricalFeature& feature, Number value) {
  const std::uint32_t number = feature.number_of(value);
  if (!feature.is_masked()) return number;
  return number == feature.size() ? kMissingKey : masked_key(number);
}

/// A row's keys by slot, as write_keys() gives them, but found as they are asked for.
struct KeysInPlace {
  const Table* table;
  const Shape* shape;
  std::size_t row;

  std::uint32_t operator[](std::size_t slot) const;
};

/// Throws InfiniteValue if the row has one.
void refuse_infinity(const Table& table, std::size_t row);

/// What some cells held besides finite floats. A finite double can be beyond them too.
struct Oddities {
  std::uint32_t missing = 0;
  std::uint32_t beyond_floats = 0;
};

/// write_keys(), for the columns alone, as if all were ordered, and with no check. Rows are `slots`
/// apart.
BAGWOOD_DECLARE_KERNEL(Oddities convert_cells(const Table& table, bool rounds, std::size_t first,
                                              std::size_t count, std::uint32_t* keys,
                                              std::size_t slots))

/// Writes rows of a dense table: 0, and then a key for each split feature. Returns whether an
/// ordered feature is missing. Throws InfiniteValue.
bool write_keys(const Table& table, const Shape& shape, std::size_t first, std::size_t count,
                std::uint32_t* keys);

}  // namespace bagwood
