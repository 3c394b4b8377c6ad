// Dates, times and durations as people write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "bagwood/raw_table.hpp"
#include "bagwood/schema.hpp"

namespace bagwood {

/// Text that has the shape of a date, before it is known which field is the day.
struct WrittenDate {
  enum class Form : std::uint8_t {
    plain,       ///< The fields are the year, month and day.
    unordered,   ///< The fields are as written, as in 03/04/2019.
    short_year,  ///< The same, but with no field of four digits.
    season,      ///< Plain, but it may as well be two years, as 2011-12 may.
    unreadable,  ///< It has a month or a zone whose name is not known.
  };

  Form form = Form::plain;
  int fields[3] = {0, 1, 1};
  Value clock{};        ///< The time of day as a duration, with any offset from UTC.
  bool is_utc = false;  ///< Whether it says "Z" or "UTC", and not "+00:00".

  /// The timestamp, if there is such a date in this order.
  std::optional<Value> value(DateOrder order) const;
};

std::optional<WrittenDate> scan_date(std::string_view trimmed);

struct WrittenDuration {
  Value value;
  bool has_three_parts = false;  ///< As 1:02:03 has.
  bool may_be_minutes = false;   ///< It has two parts, and is too long for a time of day: 59:10.
};

/// A time of day, such as "14:30" or "2 pm", or a length of time, such as "1 days 02:03:04".
std::optional<WrittenDuration> scan_duration(std::string_view trimmed);

/// The seconds east of "Z", "UTC" or an offset such as "+01:00".
std::optional<std::int32_t> parse_offset(std::string_view text);

std::string format_offset(std::int32_t seconds);

/// A timestamp or a duration, as scan_date() or scan_duration() reads it back.
std::string format_time(const Value& value);

}  // namespace bagwood
