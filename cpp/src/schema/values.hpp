// A column as its distinct values, and what a value is as a number or a name.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "bagwood/error.hpp"
#include "bagwood/raw_table.hpp"
#include "base/memory.hpp"
#include "base/number.hpp"
#include "data/cells.hpp"
#include "schema/text_index.hpp"

namespace bagwood {

inline constexpr double kMissingValue = std::numeric_limits<double>::quiet_NaN();
inline constexpr std::int64_t kMissingInteger = std::numeric_limits<std::int64_t>::min();

/// A double holds every integer below this.
inline constexpr double kExactIntegers = 0x1p53;

/// What is wrong with a column, as the rest of a sentence. Whoever knows its name puts that first.
class ColumnError : public InvalidData {
 public:
  using InvalidData::InvalidData;
};

/// Builds a column of indices, row by row. It copies the text of each distinct value.
class DistinctValues {
 public:
  explicit DistinctValues(std::size_t rows) : rows_(rows) { storage_->indices.reserve(rows); }

  /// The index of a value, which is -1 if it is missing.
  std::int32_t index_of(const Value& value);

  std::int32_t index_of_text(std::string_view text) {
    const std::uint32_t number = texts_.add(text, [&] { return keep_text(text); });
    return text_indices_[number];
  }

  /// Where each row's index goes.
  std::int32_t* indices() const { return storage_->indices.data(); }

  RawColumn finish() &&;

 private:
  struct Storage {
    Buffer<std::int32_t> indices;
    std::vector<std::string> blocks;  ///< Each is filled only to its capacity, so no text moves.
  };

  std::string_view copy(std::string_view text);
  std::string_view keep_text(std::string_view text);
  std::int32_t append(const Value& value);

  std::size_t rows_;
  std::shared_ptr<Storage> storage_ = std::make_shared<Storage>();
  std::vector<Value> values_;
  TextIndex texts_;
  TextIndex others_;  ///< By their bytes.
  std::vector<std::int32_t> text_indices_;
  std::vector<std::int32_t> other_indices_;
};

/// Whether a row of a buffer of numbers or times is missing.
bool is_missing_at(const RawColumn& column, std::size_t row);

/// Whether a buffer has an integer that a double may round.
bool has_large_integers(const RawColumn& column);

/// A buffer of numbers or times, as a column of indices.
RawColumn as_indices(const RawColumn& column);

/// For each of a column's values, the first row that has it, and then the first missing row. Where
/// there is none, it is the number of rows.
std::vector<std::size_t> first_rows(const RawColumn& column);

/// Writes each row's entry of `table`, whose first entry is for the missing rows. The indices
/// must have passed first_rows().
template <class T>
void gather(const RawColumn& column, const std::vector<T>& table, T* cells) {
  visit_type(column.cells.type, [&](auto type) {
    if constexpr (std::is_integral_v<decltype(type)>) {
      for (std::size_t row = 0; row < column.rows; ++row) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 here is a number.
        const auto index = static_cast<std::int64_t>(cell<decltype(type)>(column.cells, row));
        cells[row] = table[static_cast<std::size_t>(std::max<std::int64_t>(index, -1) + 1)];
      }
    }
  });
}

/// The result views `digits` if the cell is too large for an int64.
Value value_at(const Column& numbers, std::size_t row, std::string& digits);

/// A time that is counted in ticks of this many nanoseconds, and in UTC if it has a zone.
Value time_of_ticks(Value::Type type, std::int64_t ticks, std::int64_t tick,
                    const TimeZone* zone = nullptr);

/// Exact within 292 years of zero, and otherwise the nearest double.
Number nanoseconds_of(std::int64_t seconds, std::int32_t nanoseconds);

/// Of a whole number from -2^63 up to 2^64, modulo 2^64. NaN gives kMissingInteger.
inline std::uint64_t bits_of(Number whole) {
  if (std::isnan(whole.high)) return static_cast<std::uint64_t>(kMissingInteger);
  const double high = whole.high >= 0x1p63 ? whole.high - 0x1p64 : whole.high;
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(high)) +
         static_cast<std::uint64_t>(static_cast<std::int64_t>(whole.low));
}

/// A cell of a CSV file, which is missing if it is null or empty.
inline Value value_of_cell(const char* text) {
  return text == nullptr || *text == 0 ? Value{} : Value::of_text(text);
}

inline bool is_number(const Value& value) {
  return value.type >= Value::Type::boolean && value.type <= Value::Type::decimal;
}

/// For a value of which is_number() holds.
Number number_of(const Value& value);

/// Its name as a category, which is the same for 3, 3.0 and "3".
std::string name_of(const Value& value);

}  // namespace bagwood
