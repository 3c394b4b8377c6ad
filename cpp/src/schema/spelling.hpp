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
    kBlank = 1 << 2,  ///< Only spaces.
    kNa = 1 << 3,     ///< See is_na().
    kBoolean = 1 << 4,
    kDigits = 1 << 5,  ///< Digits alone, or a number that would be written so.
    kLeadingZero = 1 << 6,
    kLarge = 1 << 7,  ///< An integer that a double may round.
    kFitsPoint = 1 << 8,
    kFitsComma = 1 << 9,
    kHasComma = 1 << 10,
    kHasPoint = 1 << 11,
    kSymbol = 1 << 12,  ///< Its unit is a currency or a percent sign.
    kDayFirst = 1 << 13,
    kMonthFirst = 1 << 14,
    kYearFirst = 1 << 15,
    kNeedsOrder = 1 << 16,  ///< The order of its fields changes the date.
    kShortYear = 1 << 17,
    kSeason = 1 << 18,
    kNumericOffset = 1 << 19,  ///< It has an offset, which is not just UTC's name.
    kThreeParts = 1 << 20,
    kMayBeMinutes = 1 << 21,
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
