// Features that a forest computes from the caller's columns, in training and in scoring alike.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "bagwood/time_zone.hpp"

namespace bagwood {

/// A number that trees can split on beside the columns. It is rounded to a float. Except for
/// `is_missing`, it is missing wherever a column that it reads is missing.
struct DerivedFeature {
  /// The first five are calendar parts of a column of nanoseconds since the start of 1970.
  enum class Kind : std::uint8_t {
    weekday,        ///< 0 for Monday, and 6 for Sunday.
    month,          ///< From 1.
    day_of_month,   ///< From 1.
    day_of_year,    ///< From 1.
    time_of_day,    ///< Whole seconds since midnight.
    numeric_order,  ///< The cell of a categorical column as a number; missing if it is negative.
    is_missing,     ///< 1 if the cell is missing, and else 0, even if it is no known category.
    sum,            ///< The terms, added in order in double precision.
  };

  /// The value (cell - centre) * scale.
  struct Term {
    std::uint32_t column = 0;
    double centre = 0;
    double scale = 1;
  };

  Kind kind = Kind::sum;

  /// Any kind but a sum has one term, of which only the column counts.
  std::vector<Term> terms;

  /// The clocks that a calendar part reads, unless the table has offsets of its own. It is null for
  /// the other kinds.
  std::shared_ptr<const TimeZone> zone{};

  /// Whether it is a part of a date.
  bool is_calendar_part() const { return kind <= Kind::time_of_day; }
};

/// Such as "weekday" or "day_of_month".
const char* name_of(DerivedFeature::Kind kind);

}  // namespace bagwood
