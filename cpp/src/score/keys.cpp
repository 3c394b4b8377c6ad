#include "score/keys.hpp"

#include <algorithm>

#include "bagwood/error.hpp"

namespace bagwood {
namespace {

/// What some cells held besides finite floats. A finite double can be beyond them too.
struct Oddities {
  std::uint32_t missing = 0;
  std::uint32_t beyond_floats = 0;
};

template <bool Rounds, class T>
void convert(const Column& cells, std::size_t count, std::uint32_t* keys, std::size_t key_stride,
             Oddities& oddities) {
  Oddities found = oddities;
  const auto convert_one = [&](T value) {
    const std::uint32_t key = key_of<Rounds>(value);
    found.missing |= static_cast<std::uint32_t>(key == kMissingKey);
    if constexpr (std::is_floating_point_v<T>) {
      found.beyond_floats |= static_cast<std::uint32_t>(is_infinite(static_cast<float>(value)));
    }
    return key;
  };
  if (cells.stride == sizeof(T) && key_stride == 1) {  // The compiler vectorises this case.
    const auto* bytes = static_cast<const char*>(cells.data);
    for (std::size_t i = 0; i < count; ++i) {
      keys[i] = convert_one(read_unaligned<T>(bytes + i * sizeof(T)));
    }
  } else {
    for (std::size_t i = 0; i < count; ++i) keys[i * key_stride] = convert_one(cell<T>(cells, i));
  }
  oddities = found;
}

template <bool Rounds>
Oddities convert_rows(const Table& table, std::size_t first, std::size_t count,
                      std::uint32_t* keys) {
  const std::size_t columns = table.columns();
  const std::size_t slots = columns + 1;
  Oddities oddities;
  if (is_row_major(table) || (count == 1 && table.layout() == Table::Layout::matrix)) {
    const Column start = table.column(0);
    visit_type(start.type, [&](auto type) {
      for (std::size_t row = 0; row < count; ++row) {
        const Column cells{from_row(start, first + row).data, start.type, table.column_stride()};
        convert<Rounds, decltype(type)>(cells, columns, keys + row * slots + 1, 1, oddities);
      }
    });
    return oddities;
  }
  constexpr std::size_t kTile = 128;  // The rows being written stay in the cache.
  for (std::size_t row = 0; row < count; row += kTile) {
    for (std::size_t column = 0; column < columns; ++column) {
      const Column cells = from_row(table.column(column), first + row);
      visit_type(cells.type, [&](auto type) {
        convert<Rounds, decltype(type)>(cells, std::min(kTile, count - row),
                                        keys + row * slots + 1 + column, slots, oddities);
      });
    }
  }
  return oddities;
}

}  // namespace

std::uint32_t key_at(const Table& table, const Shape& shape, std::size_t row, std::size_t column) {
  const Number value = number_at(table, row, column);
  if (const CategoricalFeature* feature = categorical(shape, column)) {
    return category_key(*feature, value);
  }
  return shape.rounds_to_float ? key_of<true>(value.high) : float_key_above(value);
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
  const std::size_t slots = table.columns() + 1;
  for (std::size_t row = 0; row < count; ++row) keys[row * slots] = 0;
  const Oddities oddities = shape.rounds_to_float ? convert_rows<true>(table, first, count, keys)
                                                  : convert_rows<false>(table, first, count, keys);
  for (std::size_t row = 0; oddities.beyond_floats != 0 && row < count; ++row) {
    refuse_infinity(table, first + row);
  }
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
