#include "bagwood/table.hpp"

#include <utility>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "data/cells.hpp"

namespace bagwood {
namespace {

void check_compressed(const Compressed& matrix, std::size_t lines, std::size_t line_length) {
  for (const Column& column : {matrix.indices, matrix.starts}) {
    require<InvalidData>(column.type == Type::i32 || column.type == Type::i64,
                         "A sparse matrix needs 32-bit or 64-bit signed indices");
  }
  for (std::size_t line = 0; line < lines; ++line) {
    const std::size_t begin = index_at(matrix.starts, line);
    const std::size_t end = index_at(matrix.starts, line + 1);
    bool sound = begin <= end && end <= matrix.entries;
    for (std::size_t at = begin, least = 0; sound && at < end; ++at) {
      const std::size_t index = index_at(matrix.indices, at);
      sound = least <= index && index < line_length;
      least = index + 1;
    }
    require<InvalidData>(
        sound, "The indices of the sparse matrix X are out of range or order in line ", line);
  }
}

Number number_in(const Column& column, std::size_t row) {
  return visit_type(column.type,
                    [&](auto type) { return Number::of(cell<decltype(type)>(column, row)); });
}

}  // namespace

Table::Table(Layout layout, std::size_t rows, std::size_t columns)
    : layout_(layout), rows_(rows), columns_(columns) {
  require<InvalidData>(columns <= kMaxColumns, "X has ", columns, " columns; the limit is ",
                       kMaxColumns);
}

Table Table::strided(Column first, std::ptrdiff_t column_stride, std::size_t rows,
                     std::size_t columns) {
  Table table(Layout::matrix, rows, columns);
  table.first_ = first;
  table.column_stride_ = column_stride;
  return table;
}

Table Table::of_columns(std::vector<Column> columns, std::size_t rows) {
  Table table(Layout::columns, rows, columns.size());
  table.separate_ = std::move(columns);
  return table;
}

Table Table::sparse_rows(const Compressed& matrix, std::size_t rows, std::size_t columns) {
  Table table(Layout::sparse_rows, rows, columns);
  check_compressed(matrix, rows, columns);
  table.compressed_ = matrix;
  return table;
}

Table Table::sparse_columns(const Compressed& matrix, std::size_t rows, std::size_t columns) {
  Table table(Layout::sparse_columns, rows, columns);
  check_compressed(matrix, columns, rows);
  table.compressed_ = matrix;
  return table;
}

Number number_at(const Table& table, std::size_t row, std::size_t column) {
  if (!table.is_sparse()) return number_in(table.column(column), row);
  const Compressed& matrix = table.compressed();
  const auto [line, wanted] = table.layout() == Table::Layout::sparse_rows ? std::pair(row, column)
                                                                           : std::pair(column, row);
  std::size_t begin = index_at(matrix.starts, line);
  std::size_t end = index_at(matrix.starts, line + 1);
  while (begin < end) {
    const std::size_t middle = begin + (end - begin) / 2;
    const std::size_t found = index_at(matrix.indices, middle);
    if (found == wanted) return number_in(matrix.values, middle);
    if (found < wanted) {
      begin = middle + 1;
    } else {
      end = middle;
    }
  }
  return {};
}

}  // namespace bagwood
