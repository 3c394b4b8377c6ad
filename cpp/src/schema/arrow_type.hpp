// The types of Arrow's C data interface, and how one cell of each is read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "bagwood/arrow_abi.hpp"
#include "bagwood/raw_table.hpp"
#include "base/bits.hpp"

namespace bagwood {

/// A type that holds single values. It throws ColumnError for any other.
struct ArrowType {
  enum class Layout : std::uint8_t {
    null,
    boolean,
    number,
    half,
    decimal,
    time,
    interval,
    uuid,
    text,       ///< With offsets of `width` bytes.
    text_view,  ///< Each cell is 16 bytes: a length, and then the text or where it is.
    fixed_text,
  };

  /// `given` replaces the zone that the format names.
  explicit ArrowType(const ArrowSchema* schema, const std::shared_ptr<const TimeZone>& given = {});

  Layout layout = Layout::null;
  std::size_t width = 0;  ///< The bytes of a cell.
  Type number = Type::f64;
  int scale = 0;  ///< Of a decimal: the digits after its point.
  bool is_signed = true;
  Value::Type time = Value::Type::duration;
  std::int64_t tick = 1;
  std::shared_ptr<const TimeZone> zone;

 private:
  bool read_time(std::string_view format);
  bool read_sized(std::string_view format);
};

/// Throws ColumnError if there is none.
std::string_view format_of(const ArrowSchema* schema);

/// One chunk of a column. Its rows are counted from the array's offset.
class ArrowCells {
 public:
  /// Checks what can be checked of the array: the sizes of its buffers cannot.
  ArrowCells(const ArrowType& type, const ArrowArray& array);

  std::size_t size() const { return static_cast<std::size_t>(array_.length); }
  bool has_nulls() const { return validity_ != nullptr; }
  bool is_null(std::size_t row) const { return has_nulls() && !bit(validity_, row); }

  /// For the layouts whose cells have a fixed width.
  const char* address(std::size_t row) const { return cells_ + (offset_ + row) * type_.width; }

  /// For the layout `time`, and for integers of any type.
  std::int64_t integer(std::size_t row) const;

  std::string_view text(std::size_t row) const {
    const char* const cell = address(row);
    if (type_.layout == ArrowType::Layout::text_view) {
      const auto size = read_unaligned<std::uint32_t>(cell);
      return {size <= 12 ? cell + 4 : viewed(cell), size};
    }
    if (type_.layout == ArrowType::Layout::fixed_text) return {cell, type_.width};
    const bool is_large = type_.width == 8;
    const std::int64_t begin =
        is_large ? read_unaligned<std::int64_t>(cell) : read_unaligned<std::int32_t>(cell);
    const std::int64_t end =
        is_large ? read_unaligned<std::int64_t>(cell + 8) : read_unaligned<std::int32_t>(cell + 4);
    if (begin < 0 || end < begin) refuse("the offsets of its text do not ascend");
    return {static_cast<const char*>(array_.buffers[2]) + begin,
            static_cast<std::size_t>(end - begin)};
  }

  /// The result may view `digits`.
  Value value(std::size_t row, std::string& digits) const;

  [[noreturn]] static void refuse(const char* reason);

 private:
  bool bit(const char* bits, std::size_t row) const {
    return ((bits[(offset_ + row) / 8] >> ((offset_ + row) % 8)) & 1) != 0;
  }

  const char* viewed(const char* cell) const;

  const ArrowType& type_;
  const ArrowArray& array_;
  std::size_t offset_;
  const char* validity_ = nullptr;
  const char* cells_ = nullptr;
};

}  // namespace bagwood
