// Views of the caller's features. A view owns nothing, and the library never writes through one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace bagwood {

inline constexpr std::size_t kMaxRows = std::size_t{1} << 30;  ///< In training.
inline constexpr std::size_t kMaxColumns = std::size_t{1} << 27;

/// In `i64_with_gaps` the least value means missing, as it does in NumPy's dates and durations.
enum class Type : std::uint8_t { f32, f64, i8, i16, i32, i64, u8, u16, u32, u64, i64_with_gaps };

/// The type of integers of 1, 2, 4 or 8 bytes.
constexpr Type integer_type(bool is_signed, std::size_t bytes) {
  const auto first = static_cast<std::size_t>(is_signed ? Type::i8 : Type::u8);
  return static_cast<Type>(first + (bytes == 8 ? 3 : bytes / 2));
}

/// The Type that stands for an arithmetic type of C++.
template <class T>
constexpr Type type_of() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "not a supported cell type");
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::f32 : Type::f64;
  return integer_type(std::is_signed_v<T>, sizeof(T));
}

/// Numbers in the machine's byte order, `stride` bytes apart. NaN means missing.
struct Column {
  const void* data = nullptr;
  Type type = Type::f64;
  std::ptrdiff_t stride = 0;

  /// A view of adjacent values.
  template <class T>
  static Column of(const T* values) {
    return {values, type_of<T>(), sizeof(T)};
  }
};

/// A compressed sparse matrix. Line i (a row or a column) has the entries from starts[i] up to
/// starts[i + 1], with ascending indices. Every other cell is 0.
struct Compressed {
  Column values;
  Column indices;  ///< i32 or i64
  Column starts;   ///< i32 or i64
  std::size_t entries = 0;
};

/// Rows by columns of numbers, dense or sparse. The memory that it views must outlive it.
class Table {
 public:
  enum class Layout : std::uint8_t { matrix, columns, sparse_rows, sparse_columns };

  /// A matrix that is stored row after row, as in C.
  template <class T>
  static Table row_major(const T* cells, std::size_t rows, std::size_t columns) {
    const auto stride = static_cast<std::ptrdiff_t>(columns * sizeof(T));
    return strided({cells, type_of<T>(), stride}, sizeof(T), rows, columns);
  }

  /// A matrix that is stored column after column, as in Fortran.
  template <class T>
  static Table column_major(const T* cells, std::size_t rows, std::size_t columns) {
    return strided(Column::of(cells), static_cast<std::ptrdiff_t>(rows * sizeof(T)), rows, columns);
  }

  /// A matrix whose columns are like `first`, `column_stride` bytes apart.
  static Table strided(Column first, std::ptrdiff_t column_stride, std::size_t rows,
                       std::size_t columns);

  /// Columns that each have their own type and address, as in a data frame.
  static Table of_columns(std::vector<Column> columns, std::size_t rows);

  /// CSR, which scoring reads. Throws InvalidData if the indices are out of range or order.
  static Table sparse_rows(const Compressed& matrix, std::size_t rows, std::size_t columns);

  /// CSC, which training reads. Checked likewise.
  static Table sparse_columns(const Compressed& matrix, std::size_t rows, std::size_t columns);

  /// Its size, and how its values are stored.
  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  Layout layout() const { return layout_; }
  bool is_sparse() const { return layout_ >= Layout::sparse_rows; }

  /// For the dense layouts.
  Column column(std::size_t index) const {
    if (layout_ == Layout::columns) return separate_[index];
    const std::ptrdiff_t offset = static_cast<std::ptrdiff_t>(index) * column_stride_;
    return {static_cast<const char*>(first_.data) + offset, first_.type, first_.stride};
  }

  /// For Layout::matrix.
  std::ptrdiff_t column_stride() const { return column_stride_; }

  /// For the sparse layouts.
  const Compressed& compressed() const { return compressed_; }

  /// Gives each cell of a column of times its own offset, in seconds east of UTC. Calendar parts
  /// then read that local time, and not the time in the forest's zone. Null takes them away.
  void set_utc_offsets(std::size_t column, const std::int32_t* seconds) {
    utc_offsets_.resize(columns_);
    utc_offsets_.at(column) = seconds;
  }

  /// An offset for each row, or null.
  const std::int32_t* utc_offsets(std::size_t column) const {
    return utc_offsets_.empty() ? nullptr : utc_offsets_[column];
  }

 private:
  Table(Layout layout, std::size_t rows, std::size_t columns);

  Layout layout_;
  std::size_t rows_;
  std::size_t columns_;
  Column first_;
  std::ptrdiff_t column_stride_ = 0;
  std::vector<Column> separate_;
  Compressed compressed_;
  std::vector<const std::int32_t*> utc_offsets_;
};

}  // namespace bagwood
