#include "schema/number_text.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <utility>

#include "schema/text.hpp"

namespace bagwood {
namespace {

// After the ASCII ones come the euro, pound, yen, rupee, won and rouble signs.
constexpr std::string_view kCurrencies[] = {
    "$",        "US$",          "R$",           "A$",          "C$",           "USD",
    "EUR",      "GBP",          "CHF",          "JPY",         "\xE2\x82\xAC", "\xC2\xA3",
    "\xC2\xA5", "\xE2\x82\xB9", "\xE2\x82\xA9", "\xE2\x82\xBD"};

// These are units even with no space before them. Other letters there may make a code.
constexpr std::string_view kCloseUnits[] = {"k",
                                            "K",
                                            "M",
                                            "bn",
                                            "x",
                                            "g",
                                            "kg",
                                            "mg",
                                            "lb",
                                            "lbs",
                                            "oz",
                                            "m",
                                            "km",
                                            "cm",
                                            "mm",
                                            "mi",
                                            "ft",
                                            "in",
                                            "ml",
                                            "cc",
                                            "s",
                                            "ms",
                                            "sec",
                                            "min",
                                            "h",
                                            "hr",
                                            "kB",
                                            "KB",
                                            "MB",
                                            "GB",
                                            "TB",
                                            "kW",
                                            "hp",
                                            "kWh",
                                            "Hz",
                                            "MHz",
                                            "GHz",
                                            "px",
                                            "mph",
                                            "km/h",
                                            "\xC2\xB0",
                                            "\xC2\xB0\x43",
                                            "\xC2\xB0\x46",
                                            "m\xC2\xB2"};

/// The digits of a number, as an integer for as long as that is exact.
struct Significand {
  std::uint64_t integer = 0;
  bool is_exact = true;

  void append(std::string_view digits) {
    for (const char digit : digits) {
      is_exact = is_exact && !__builtin_mul_overflow(integer, 10U, &integer) &&
                 !__builtin_add_overflow(integer, static_cast<unsigned>(digit - '0'), &integer);
    }
  }
};

/// The nearest double to the digits in `text` times 10^exponent. Without a decimal mark, strtod
/// reads the same in every locale.
double round_decimal(std::string_view text, long long exponent) {
  std::string plain;
  std::copy_if(text.begin(), text.end(), std::back_inserter(plain), is_digit);
  return std::strtod((plain + "e" + std::to_string(exponent)).c_str(), nullptr);
}

double power_of_ten(long long exponent) {
  static constexpr double kExact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                      1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                      1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  return kExact[exponent];
}

/// Takes the digits before the decimal mark. Groups have three, or in India's way two.
bool take_whole_part(std::string_view& text, char mark, Significand& significand) {
  const std::string_view first = take_while(text, is_digit);
  significand.append(first);
  if (text.empty() || text.front() == mark) return true;
  if (first.empty() || first.size() > 3 || first.front() == '0') return false;
  const std::string_view separator = take_while(text, [](char c) { return !is_digit(c); });
  for (;;) {
    const std::string_view group = take_while(text, is_digit);
    significand.append(group);
    if (!take(text, separator)) return group.size() == 3;
    if (group.size() != 3 && (group.size() != 2 || separator != ",")) return false;
  }
}

bool take_sign(std::string_view& text, bool& is_negative) {
  if (take(text, '-') || take(text, "\xE2\x88\x92")) return is_negative = true;
  return take(text, '+');
}

std::string_view take_currency(std::string_view& text) {
  if (text.empty() || is_digit(text.front())) return {};
  for (const std::string_view currency : kCurrencies) {
    if (take(text, currency)) return currency;
  }
  return {};
}

/// Digits and marks, and the spaces and apostrophes that stand between digits.
std::string_view take_digits_and_separators(std::string_view& text) {
  const std::string_view start = text;
  for (;;) {
    const std::string_view run =
        take_while(text, [](char c) { return is_digit(c) || c == '.' || c == ','; });
    std::string_view rest = text;
    if (run.empty() || !(take_space(rest) || take(rest, '\'') || take(rest, "\xE2\x80\x99")) ||
        rest.empty() || !is_digit(rest.front())) {
      return start.substr(0, start.size() - text.size());
    }
    text = rest;
  }
}

int take_exponent(std::string_view& text) {
  std::string_view rest = text;
  bool is_negative = false;
  if (!take(rest, 'e') && !take(rest, 'E')) return 0;
  take_sign(rest, is_negative);
  const std::string_view digits = take_while(rest, is_digit);
  if (digits.empty() || digits.size() > 4) return 0;
  int exponent = 0;
  for (const char digit : digits) exponent = 10 * exponent + digit - '0';
  text = rest;
  return is_negative ? -exponent : exponent;
}

bool read_suffix(std::string_view text, WrittenNumber& number) {
  if (text.empty()) return true;
  if (text == "-") {  // Ledgers write 12.50-, but 50- is an open range.
    return number.digits.find_first_of(".,") != std::string_view::npos &&
           !std::exchange(number.is_negative, true);
  }
  if (!number.unit.empty()) {  // "$3M" has the unit M, which other cells must then share.
    number.unit_is_symbol = false;
    number.unit = text;
    return text == "k" || text == "K" || text == "M" || text == "B" || text == "bn";
  }
  const bool is_apart = take_space(text);
  number.unit = text;
  number.unit_is_symbol =
      text == "%" || std::count(std::begin(kCurrencies), std::end(kCurrencies), text) > 0;
  if (number.unit_is_symbol) return true;
  if (!is_apart) {
    if (std::count(std::begin(kCloseUnits), std::end(kCloseUnits), text) > 0) return true;
    number.unit_may_be_code = true;
    return text.size() <= 6 && std::all_of(text.begin(), text.end(), is_letter);
  }
  const auto starts_word = [](char c) { return is_letter(c) || (c & 0x80) != 0; };
  const bool is_name =
      std::any_of(text.begin(), text.end(), [](char c) { return c >= 'A' && c <= 'Z'; });
  return !text.empty() && text.size() <= 12 && starts_word(text.front()) &&
         std::all_of(text.begin(), text.end(), [&](char c) {
           return starts_word(c) || c == '/' || c == '.' || c == '2' || c == '3' ||
                  (c == ' ' && !is_name);
         });
}

}  // namespace

std::optional<Number> WrittenNumber::value(char mark) const {
  const double sign = is_negative ? -1 : 1;
  if (digits.empty()) return Number{sign * kInfinity};
  std::string_view text = digits;
  Significand significand;
  if (!take_whole_part(text, mark, significand)) return std::nullopt;
  const std::string_view whole = digits.substr(0, digits.size() - text.size());
  std::string_view fraction = take(text, mark) ? take_while(text, is_digit) : std::string_view();
  if (!text.empty() || (whole.empty() && fraction.empty())) return std::nullopt;
  const long long written_power = exponent - static_cast<long long>(fraction.size());
  fraction = fraction.substr(0, fraction.find_last_not_of('0') + 1);
  significand.append(fraction);
  const long long power = exponent - static_cast<long long>(fraction.size());

  if (significand.is_exact && exponent == 0 && fraction.empty()) {
    const Number exact = Number::of(significand.integer);
    return Number{sign * exact.high, sign * exact.low};
  }
  if (significand.is_exact && significand.integer <= std::uint64_t{1} << 53 &&
      std::abs(power) <= 22) {  // Both operands are exact, so the result is rounded only once.
    const double integer = sign * static_cast<double>(significand.integer);
    return Number{power < 0 ? integer / power_of_ten(-power) : integer * power_of_ten(power)};
  }
  const double nearest = round_decimal(digits, written_power);
  return std::isfinite(nearest) ? std::optional(Number{sign * nearest}) : std::nullopt;
}

std::optional<WrittenNumber> scan_number(std::string_view text) {
  WrittenNumber number;
  if (text.size() > 2 && text.front() == '(' && text.back() == ')') {
    number.is_negative = true;
    text = text.substr(1, text.size() - 2);
  }
  const bool has_sign = number.is_negative || take_sign(text, number.is_negative);
  if (equals_in_any_case(text, "inf") || equals_in_any_case(text, "infinity")) return number;
  number.unit = take_currency(text);
  if (!number.unit.empty()) {
    // A code such as "EUR1234" is no amount.
    if (!take_space(text) && is_letter(number.unit.back())) return std::nullopt;
    text = trim(text);
    number.unit_is_symbol = true;
    if (!has_sign) take_sign(text, number.is_negative);
  }
  number.digits = take_digits_and_separators(text);
  if (number.digits.empty()) return std::nullopt;
  number.exponent = take_exponent(text);
  return read_suffix(text, number) ? std::optional(number) : std::nullopt;
}

std::optional<Number> parse_plain_number(std::string_view trimmed) {
  const std::optional<WrittenNumber> number = scan_number(trimmed);
  const bool is_plain = number && number->unit.empty() && trimmed.back() != ')' &&
                        trimmed.back() != '-' &&
                        number->digits.find_first_not_of("0123456789.") == std::string_view::npos;
  return is_plain ? number->value('.') : std::nullopt;
}

std::optional<bool> parse_boolean(std::string_view trimmed) {
  if (equals_in_any_case(trimmed, "true")) return true;
  return equals_in_any_case(trimmed, "false") ? std::optional(false) : std::nullopt;
}

std::string unit_key(std::string_view unit) {
  // In a short unit, case tells milli from mega, and a final s is seconds.
  if (unit.size() <= 2)
    return unit == "K" ? "k" : (unit == "KG" || unit == "Kg" ? "kg" : std::string(unit));
  std::string key = fold_case(unit);
  if (key.back() == '.') key.pop_back();
  if (key.back() == 's' && key.find('/') == std::string::npos) key.pop_back();
  return key;
}

std::string format_number(double number) {
  if (std::isinf(number)) return number < 0 ? "-inf" : "inf";
  char buffer[320];
  if (number == std::floor(number)) {
    std::snprintf(buffer, sizeof buffer, "%.0f", number + 0.0);
    return buffer;
  }
  std::string digits;
  long exponent = 0;
  for (int decimals = 0; decimals <= 16; ++decimals) {
    std::snprintf(buffer, sizeof buffer, "%.*e", decimals, std::abs(number));
    const std::string_view written = buffer;
    const std::string_view mantissa = written.substr(0, written.find('e'));
    exponent = std::strtol(buffer + mantissa.size() + 1, nullptr, 10);
    digits.clear();
    std::copy_if(mantissa.begin(), mantissa.end(), std::back_inserter(digits), is_digit);
    if (round_decimal(digits, exponent - decimals) == std::abs(number)) break;
  }
  if (exponent < -4) {
    if (digits.size() > 1) digits.insert(1, ".");
    digits += (exponent > -10 ? "e-0" : "e-") + std::to_string(-exponent);
  } else if (exponent < 0) {
    digits.insert(0, "0." + std::string(static_cast<std::size_t>(-exponent - 1), '0'));
  } else {
    digits.insert(static_cast<std::size_t>(exponent) + 1, ".");
  }
  return number < 0 ? "-" + digits : digits;
}

}  // namespace bagwood
