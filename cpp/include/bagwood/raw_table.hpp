// Tables as people hold them, with text, dates and nulls. A Schema turns them into numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bagwood/table.hpp"
#include "bagwood/time_zone.hpp"

// From Arrow's C data interface. Any header that defines them will do.
struct ArrowSchema;
struct ArrowArray;

namespace bagwood {

/// One cell of any type. It does not own its text, which is UTF-8.
struct Value {
  enum class Type : std::uint8_t {
    missing,
    boolean,    ///< `integer` is 0 or 1.
    integer,    ///< `integer`.
    real,       ///< `real`, which is not NaN.
    decimal,    ///< A number with any count of digits, written in `text`.
    text,       ///< `text`.
    timestamp,  ///< `integer` seconds from the start of 1970 on its own clock, and `nanoseconds`.
    duration,   ///< `integer` seconds, and `nanoseconds`.
  };

  Type type = Type::missing;
  std::int32_t nanoseconds = 0;  ///< Added to the seconds, and never negative.
  std::int64_t integer = 0;
  double real = 0;
  std::string_view text{};  ///< A timestamp may have one too, as its name among categories.
  std::optional<std::int32_t> utc_offset{};  ///< Seconds east, for a timestamp that has a zone.

  /// A cell of text, which must outlive the value, and a cell of a whole number.
  static Value of_text(std::string_view text) { return {Type::text, 0, 0, 0, text}; }
  static Value of_integer(std::int64_t number) { return {Type::integer, 0, number}; }

  /// The midnight that starts a day, with no zone. Months and days count from 1.
  static Value of_date(int year, int month, int day);

  /// NaN gives a missing value.
  static Value of_real(double number) {
    return number == number ? Value{Type::real, 0, 0, number} : Value{};
  }
};

/// A column of a frame: a buffer of numbers or times, or distinct values and each row's index.
struct RawColumn {
  enum class Holds : std::uint8_t {
    numbers,
    timestamps,  ///< Type::i64_with_gaps, in ticks from the start of 1970.
    durations,   ///< Type::i64_with_gaps, in ticks.
    indices,     ///< Integers that index `values`. A negative one is missing.
  };

  /// What the frame's type says of a column of indices.
  enum class Declared : std::uint8_t { nothing, categories, ordered_categories };

  std::size_t rows = 0;
  Column cells{};
  Holds holds = Holds::numbers;
  const std::uint8_t* is_missing = nullptr;  ///< For numbers: a byte for each row, or null.
  std::int64_t tick = 1;                     ///< For times: the nanoseconds in a tick.
  std::vector<Value> values{};
  Declared declared = Declared::nothing;

  /// The zone of its timestamps, if they have one. A buffer of them then counts in UTC. A zone
  /// with no offsets is one of which only the name is known.
  std::shared_ptr<const TimeZone> zone{};

  std::shared_ptr<const void> memory{};  ///< Keeps the buffers and the values' text alive.

  /// A column of value_at(row) for each row. It copies the text.
  static RawColumn of_values(std::size_t rows, const std::function<Value(std::size_t)>& value_at);

  /// An Arrow column, in any number of chunks. It may view their buffers, and releases nothing.
  /// `zone` has the offsets of the zone that its type names, which only training needs.
  static RawColumn of_arrow(const ArrowSchema& schema, const std::vector<const ArrowArray*>& chunks,
                            const std::shared_ptr<const TimeZone>& zone = {});
};

/// A column's rows by their values, as labels and groups need them.
struct DistinctRows {
  std::vector<std::int32_t> indices;    ///< For each row; -1 if it is missing or empty text.
  std::vector<std::size_t> first_rows;  ///< For each index: the first row that has it.
};

/// Numbers the distinct values of a column.
DistinctRows distinct_rows(const RawColumn& column);

/// Columns of equal length. Each is read when it is needed, possibly on another thread, so what
/// the table views must outlive it and any OwnedTable made from it.
struct RawTable {
  struct Source {
    std::string name;
    std::function<RawColumn()> read;
    std::string subject{};  ///< What its errors start with, if not "Column 'name' of X".
  };

  std::size_t rows = 0;
  std::vector<Source> columns{};

  /// Whether the columns are matched to a model's by name, and not by position.
  bool has_names = false;

  /// Cells as they stand in a CSV file, row by row. A null or empty one is missing. `names` is the
  /// file's header; without it the columns are in the model's order.
  static RawTable of_text(const char* const* cells, std::size_t rows, std::size_t columns,
                          const std::vector<std::string>& names = {});

  /// A record batch, through Arrow's C data interface. The caller still owns and releases it.
  static RawTable of_arrow(const ArrowSchema& schema, const ArrowArray& batch);
};

}  // namespace bagwood
