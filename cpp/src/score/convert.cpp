// The loop that turns dense cells into keys.

#include <algorithm>

#include "score/keys.hpp"

BAGWOOD_KERNEL_BEGIN
namespace {

template <bool Rounds, class T>
BAGWOOD_INLINE void convert(const Column& cells, std::size_t count, std::uint32_t* keys,
                            std::size_t key_stride, Oddities& oddities) {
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
Oddities convert_rows(const Table& table, std::size_t first, std::size_t count, std::uint32_t* keys,
                      std::size_t slots) {
  const std::size_t columns = table.columns();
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

Oddities convert_cells(const Table& table, bool rounds, std::size_t first, std::size_t count,
                       std::uint32_t* keys, std::size_t slots) {
  return (rounds ? convert_rows<true> : convert_rows<false>)(table, first, count, keys, slots);
}

BAGWOOD_KERNEL_END
