#include "data/sparse_rows.hpp"

#include <cstring>
#include <numeric>

#include "data/cells.hpp"

namespace bagwood {

SparseRows::SparseRows(const Table& by_columns)
    : columns_(by_columns.columns()), starts_(by_columns.rows() + 1) {
  const Compressed& matrix = by_columns.compressed();
  const std::size_t width = visit_type(matrix.values.type, [](auto cell) { return sizeof cell; });
  cells_ = {nullptr, matrix.values.type, static_cast<std::ptrdiff_t>(width)};
  const std::size_t end = index_at(matrix.starts, columns_);
  for (std::size_t entry = index_at(matrix.starts, 0); entry < end; ++entry) {
    ++starts_[index_at(matrix.indices, entry)];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  indices_.resize(starts_.back());
  bytes_.resize(indices_.size() * width);
  for (std::size_t column = columns_, entry = end; column-- > 0;) {
    while (entry > index_at(matrix.starts, column)) {
      const std::size_t to = --starts_[index_at(matrix.indices, --entry)];
      indices_[to] = static_cast<std::int32_t>(column);
      std::memcpy(&bytes_[to * width], from_row(matrix.values, entry).data, width);
    }
  }
}

Table SparseRows::table() const {
  return Table::sparse_rows({{bytes_.data(), cells_.type, cells_.stride},
                             Column::of(indices_.data()),
                             Column::of(starts_.data()),
                             indices_.size()},
                            starts_.size() - 1, columns_);
}

}  // namespace bagwood
