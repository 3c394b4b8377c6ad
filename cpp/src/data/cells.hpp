// Reading the cells of a Table, whatever their type.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "bagwood/table.hpp"
#include "base/bits.hpp"
#include "base/number.hpp"

namespace bagwood {

/// Calls visit(T{}) with the C++ type that `type` names.
template <class Visit>
auto visit_type(Type type, const Visit& visit) {
  switch (type) {
    case Type::f32:
      return visit(float{});
    case Type::i8:
      return visit(std::int8_t{});
    case Type::i16:
      return visit(std::int16_t{});
    case Type::i32:
      return visit(std::int32_t{});
    case Type::i64:
      return visit(std::int64_t{});
    case Type::u8:
      return visit(std::uint8_t{});
    case Type::u16:
      return visit(std::uint16_t{});
    case Type::u32:
      return visit(std::uint32_t{});
    case Type::u64:
      return visit(std::uint64_t{});
    case Type::i64_with_gaps:
      return visit(NullableInteger{});
    default:
      return visit(double{});
  }
}

/// The column from `row` on.
inline Column from_row(const Column& column, std::size_t row) {
  const std::ptrdiff_t offset = static_cast<std::ptrdiff_t>(row) * column.stride;
  return {static_cast<const char*>(column.data) + offset, column.type, column.stride};
}

template <class T>
BAGWOOD_INLINE T cell(const Column& column, std::size_t row) {
  return read_unaligned<T>(from_row(column, row).data);
}

template <class T>
BAGWOOD_INLINE bool is_infinite(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::abs(value) == std::numeric_limits<T>::infinity();
  } else {
    return false;
  }
}

/// An entry of a sparse matrix's indices or starts. A negative one comes out huge.
inline std::size_t index_at(const Column& indices, std::size_t at) {
  return static_cast<std::size_t>(indices.type == Type::i32 ? cell<std::int32_t>(indices, at)
                                                            : cell<std::int64_t>(indices, at));
}

/// Whether a row's cells lie closer together than a column's.
inline bool is_row_major(const Table& table) {
  return table.layout() == Table::Layout::matrix &&
         std::abs(table.column_stride()) < std::abs(table.column(0).stride);
}

/// The exact value of one cell of a table; `high` is NaN if it is missing.
Number number_at(const Table& table, std::size_t row, std::size_t column);

}  // namespace bagwood
