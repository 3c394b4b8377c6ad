// Numbers as people write them: "1.5e3", "$1,200", "(12,5 %)", "12 kg".
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/number.hpp"

namespace bagwood {

/// Text that has the shape of a number, before it is known which mark is the decimal one.
struct WrittenNumber {
  std::string_view digits;  ///< With their separators. Empty for infinity.
  int exponent = 0;
  bool is_negative = false;
  std::string_view unit{};
  bool unit_is_symbol = false;    ///< A currency or a percent sign, which some cells may lack.
  bool unit_may_be_code = false;  ///< As in the seat 12A.

  /// Its value if the decimal mark is `mark` and any other separator groups thousands. It is exact
  /// for integers of 64 bits, and otherwise the nearest double.
  std::optional<Number> value(char mark) const;
};

std::optional<WrittenNumber> scan_number(std::string_view trimmed);

/// A number in the notation of programs: no unit, no grouping, and a decimal point.
std::optional<Number> parse_plain_number(std::string_view trimmed);

/// "true" or "false", in any case.
std::optional<bool> parse_boolean(std::string_view trimmed);

/// A unit without what varies from cell to cell, as in "1 day" and "2 Days".
std::string unit_key(std::string_view unit);

/// All the digits of a whole number, and otherwise the fewest that give the same double.
std::string format_number(double number);

}  // namespace bagwood
