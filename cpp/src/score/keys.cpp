#include "score/keys.hpp"

#include <algorithm>

#include "bagwood/error.hpp"
#include "data/derive.hpp"

namespace bagwood {
namespace {

/// Returns 1 if any is missing.
std::uint32_t write_derived_keys(const Table& table, const Shape& shape, std::size_t first,
                                 std::size_t count, std::uint32_t* keys) {
  const std::size_t slots = shape.split_features() + 1;
  std::uint32_t missing = 0;
  float values[kDerivedRows];
  for (std::size_t done = 0; done < count; done += kDerivedRows) {
    const std::size_t size = std::min(kDerivedRows, count - done);
    std::uint32_t* slot = keys + done * slots + 1 + shape.features;
    for (const DerivedFeature& feature : shape.derived->features) {
      derive(feature, table, first + done, size, values);
      for (std::size_t row = 0; row < size; ++row) {
        const std::uint32_t key = slot[row * slots] = order_key(values[row]);
        missing |= static_cast<std::uint32_t>(key == kMissingKey);
      }
      ++slot;
    }
  }
  return missing;
}

}  // namespace

std::uint32_t KeysInPlace::operator[](std::size_t slot) const {
  if (slot == 0) return 0;
  const Number value = feature_value(*table, *shape, row, slot - 1);
  if (const CategoricalFeature* feature = categorical(*shape, slot - 1))
    return category_key(*feature, value);
  return shape->rounds_to_float ? key_of<true>(value.high) : float_key_above(value);
}

void refuse_infinity(const Table& table, std::size_t row) {
  const auto check = [&](std::size_t column) {
    if (std::isinf(number_at(table, row, column).high)) throw InfiniteValue(row, column);
  };
  if (!table.is_sparse()) {
    for (std::size_t column = 0; column < table.columns(); ++column) check(column);
    return;
  }
  const Compressed& matrix = table.compressed();
  const std::size_t end = index_at(matrix.starts, row + 1);
  for (std::size_t entry = index_at(matrix.starts, row); entry < end; ++entry) {
    check(index_at(matrix.indices, entry));
  }
}

bool write_keys(const Table& table, const Shape& shape, std::size_t first, std::size_t count,
                std::uint32_t* keys) {
  const std::size_t slots = shape.split_features() + 1;
  for (std::size_t row = 0; row < count; ++row) keys[row * slots] = 0;
  // Choosing the instruction set would add a tenth to the time for one row on four trees.
  const auto convert =
      count * slots < 128 ? baseline::convert_cells : BAGWOOD_KERNEL(convert_cells);
  Oddities oddities = convert(table, shape.rounds_to_float, first, count, keys, slots);
  for (std::size_t row = 0; oddities.beyond_floats != 0 && row < count; ++row) {
    refuse_infinity(table, first + row);
  }
  if (shape.derived) oddities.missing |= write_derived_keys(table, shape, first, count, keys);
  if (!shape.categories) return oddities.missing != 0;
  for (const CategoricalFeature& feature : shape.categories->features) {
    const Column cells = from_row(table.column(feature.feature), first);
    visit_type(cells.type, [&](auto type) {
      for (std::size_t row = 0; row < count; ++row) {
        keys[row * slots + 1 + feature.feature] =
            category_key(feature, Number::of(cell<decltype(type)>(cells, row)));
      }
    });
  }
  return oddities.missing != 0;
}

}  // namespace bagwood
