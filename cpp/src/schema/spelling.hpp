// What one value could be, judged by itself. A column's kind is decided from these.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "bagwood/raw_table.hpp"
#include "bagwood/schema.hpp"

namespace bagwood {

struct Spelling {
  enum class Family : std::uint8_t {
    missing,  ///< Also empty text.
    marker,   ///< Text that is missing among numbers or times, such as "?" or a space.
    number,
    date,
    duration,
    other,
  };

  enum Trait : std::uint32_t {
    kText = 1 << 0,
    kPadded = 1 << 1,
    kNa = 1 << 2,  ///< See is_na().
    kBoolean = 1 << 3,
    kDigits = 1 << 4,  ///< Digits alone, or a number that would be written so.
    kLeadingZero = 1 << 5,
    kLarge = 1 << 6,  ///< An integer that a double may round.
    kFitsPoint = 1 << 7,
    kFitsComma = 1 << 8,
    kHasComma = 1 << 9,
    kHasPoint = 1 << 10,
    kSymbol = 1 << 11,  ///< Its unit is a currency or a percent sign.
    kDayFirst = 1 << 12,
    kMonthFirst = 1 << 13,
    kYearFirst = 1 << 14,
    kNeedsOrder = 1 << 15,  ///< The order of its fields changes the date.
    kShortYear = 1 << 16,
    kSeason = 1 << 17,
    kNumericOffset = 1 << 18,  ///< It has an offset, which is not just UTC's name.
    kThreeParts = 1 << 19,
    kMayBeMinutes = 1 << 20,
    kMayBeCode = 1 << 21,  ///< It is a number only if the whole column has its unit.
  };

  Family family = Family::other;
  std::uint32_t traits = 0;
  std::string_view unit{};
  std::optional<std::int32_t> utc_offset{};
  std::uint8_t first_field = 0;  ///< These two are for a date with a short year.
  std::uint8_t last_field = 0;

  bool has(std::uint32_t any_of) const { return (traits & any_of) != 0; }

  /// Equal for two values exactly if they are the same evidence about their column.
  std::string signature() const;
};

/// The result views the value's text.
Spelling spelling_of(const Value& value);

}  // namespace bagwood
