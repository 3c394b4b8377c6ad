// A feature as training sees it: each value is replaced by its code, its rank among the column's
// distinct values. That loses nothing, so splits on codes are exact.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "base/bits.hpp"
#include "base/number.hpp"

namespace bagwood {

/// A code for each row, 1, 2 or 4 bytes wide. Reading one takes no branch on the width, because
/// features of all widths are drawn in random order. Three readable bytes follow the last code.
struct Codes {
  const std::uint8_t* bytes = nullptr;
  std::int32_t mask = 0;
  std::int32_t log_width = 0;

  /// The row's code in the low bits, and whatever follows it above `mask`.
  BAGWOOD_INLINE std::int32_t word(std::int32_t row) const {
    return read_unaligned<std::int32_t>(bytes + (static_cast<std::uint32_t>(row) << log_width));
  }

  BAGWOOD_INLINE std::int32_t operator[](std::int32_t row) const { return word(row) & mask; }

  std::size_t bytes_for(std::size_t rows) const { return (rows << log_width) + 3; }

  /// Calls use() with `memory` as a pointer to codes of this width.
  template <class Use>
  void as_array(std::uint8_t* memory, const Use& use) const {
    if (log_width == 0) use(memory);
    if (log_width == 1) use(reinterpret_cast<std::uint16_t*>(memory));
    if (log_width == 2) use(reinterpret_cast<std::uint32_t*>(memory));
  }

  /// Writes code_of(row) for each row into `memory`, and reads from there from now on.
  template <class CodeOf>
  void fill(std::uint8_t* memory, std::size_t rows, CodeOf code_of) {
    as_array(memory, [rows, code_of](auto* __restrict codes) {
#pragma GCC unroll 4
      for (std::size_t row = 0; row < rows; ++row) codes[row] = code_of(row);
    });
    std::memset(memory + (rows << log_width), 0, 3);
    bytes = memory;
  }
};

struct alignas(64) EncodedColumn {
  static constexpr std::int32_t kNotListed = std::numeric_limits<std::int32_t>::max();

  /// A list this short is as quick to read as a few rows' codes.
  static constexpr std::int32_t kShortList = 16;

  /// Null bytes in a very sparse column, which has only its list.
  Codes codes;

  /// How many distinct values there are. It is also NaN's code.
  std::int32_t levels = 0;
  bool has_missing = false;
  bool has_lows = false;  ///< Whether `highs` is followed by each value's Number::low.

  /// Whether it has from 3 to kMostMasked categories, which large nodes put in their own order.
  bool has_few_categories = false;

  /// The fewest rows in a node that may split on it.
  std::uint8_t least_rows = 0;

  /// A column that mostly holds one value lists its other rows, in order, with their codes. Both
  /// arrays are padded with 0 to a multiple of 8.
  std::int32_t listed = kNotListed;
  std::int32_t common_code = 0;
  const std::int32_t* listed_rows = nullptr;
  const std::int32_t* listed_codes = nullptr;

  /// Each code's value: in `floats` if all are floats, and otherwise in `highs`. A category's
  /// value is its code. Both are null where the values would take as much memory as the input.
  const float* floats = nullptr;
  const double* highs = nullptr;

  bool is_constant() const { return levels + (has_missing ? 1 : 0) == 1; }

  bool has_values() const { return floats != nullptr || highs != nullptr; }

  Number value(std::int32_t code) const {
    if (floats != nullptr) return {floats[code], 0};
    return {highs[code], has_lows ? highs[std::size_t{1} * levels + code] : 0};
  }
};

}  // namespace bagwood
