#include "schema/spelling.hpp"

#include <cmath>

#include "schema/category_index.hpp"
#include "schema/number_text.hpp"
#include "schema/text.hpp"
#include "schema/time_text.hpp"
#include "schema/values.hpp"

namespace bagwood {
namespace {

using Family = Spelling::Family;
using Form = WrittenDate::Form;

constexpr std::uint32_t kAnyMark = Spelling::kFitsPoint | Spelling::kFitsComma;
constexpr std::uint32_t kAnyOrder =
    Spelling::kDayFirst | Spelling::kMonthFirst | Spelling::kYearFirst;

std::uint32_t when(bool holds, std::uint32_t traits) { return holds ? traits : 0; }

std::optional<Spelling> as_digits(std::string_view text) {
  if (!is_digits(text)) return std::nullopt;
  return Spelling{Family::number,
                  Spelling::kDigits | kAnyMark |
                      when(text.size() > 1 && text[0] == '0', Spelling::kLeadingZero) |
                      when(!number_of_digits(text), Spelling::kLarge)};
}

std::optional<Spelling> as_number(std::string_view text) {
  if (parse_boolean(text)) return Spelling{Family::number, Spelling::kBoolean | kAnyMark};
  const std::optional<WrittenNumber> number = scan_number(text);
  if (!number) return std::nullopt;
  const std::uint32_t marks = when(number->value('.').has_value(), Spelling::kFitsPoint) |
                              when(number->value(',').has_value(), Spelling::kFitsComma);
  if (marks == 0) return std::nullopt;
  const auto contains = [&](char c) { return number->digits.find(c) != std::string_view::npos; };
  return Spelling{Family::number,
                  marks | when(contains(','), Spelling::kHasComma) |
                      when(contains('.'), Spelling::kHasPoint) |
                      when(number->unit_is_symbol, Spelling::kSymbol) |
                      when(number->unit_may_be_code, Spelling::kMayBeCode),
                  number->unit};
}

std::optional<Spelling> as_date(std::string_view text) {
  const std::optional<WrittenDate> date = scan_date(text);
  if (!date) return std::nullopt;
  const bool is_short = date->form == Form::short_year;
  const std::uint32_t orders =
      when(date->value(DateOrder::day_first).has_value(), Spelling::kDayFirst) |
      when(date->value(DateOrder::month_first).has_value(), Spelling::kMonthFirst) |
      when(date->value(DateOrder::year_first).has_value(), Spelling::kYearFirst);
  if (orders == 0 && date->form != Form::unreadable) return std::nullopt;
  const bool is_unordered = is_short || date->form == Form::unordered;
  return Spelling{
      Family::date,
      orders | when(is_short, Spelling::kShortYear) |
          when(is_unordered && date->fields[0] != date->fields[1], Spelling::kNeedsOrder) |
          when(date->form == Form::season, Spelling::kSeason) |
          when(date->clock.utc_offset && !date->is_utc, Spelling::kNumericOffset),
      {},
      date->clock.utc_offset,
      static_cast<std::uint8_t>(is_short ? date->fields[0] : 0),
      static_cast<std::uint8_t>(is_short ? date->fields[2] : 0)};
}

std::optional<Spelling> as_duration(std::string_view text) {
  const std::optional<WrittenDuration> duration = scan_duration(text);
  // "3 days" alone is a number with a unit.
  if (!duration ||
      (text.find(':') == std::string_view::npos && text.find("day") != std::string_view::npos)) {
    return std::nullopt;
  }
  return Spelling{Family::duration, when(duration->has_three_parts, Spelling::kThreeParts) |
                                        when(duration->may_be_minutes, Spelling::kMayBeMinutes)};
}

Spelling of_trimmed(std::string_view text) {
  if (const auto digits = as_digits(text)) return *digits;
  if (marks_missing(text)) {
    return {Family::marker, when(is_na(text), Spelling::kNa)};
  }
  for (const auto read : {as_date, as_duration, as_number}) {
    if (const std::optional<Spelling> spelling = read(text)) return *spelling;
  }
  return {};
}

}  // namespace

std::string Spelling::signature() const {
  const std::int64_t fields[] = {static_cast<std::int64_t>(family), traits,
                                 utc_offset.value_or(1 << 30), first_field, last_field};
  return std::string(reinterpret_cast<const char*>(fields), sizeof fields).append(unit);
}

Spelling spelling_of(const Value& value) {
  switch (value.type) {
    case Value::Type::missing:
      return {Family::missing};
    case Value::Type::boolean:
      return {Family::number, Spelling::kBoolean | kAnyMark};
    case Value::Type::timestamp:
      return {Family::date,
              kAnyOrder | when(value.utc_offset.value_or(0) != 0, Spelling::kNumericOffset),
              {},
              value.utc_offset};
    case Value::Type::duration:
      return {Family::duration};
    case Value::Type::text: {
      if (value.text.empty()) return {Family::missing};
      const std::string_view text = trim(value.text);
      Spelling spelling = of_trimmed(text);
      spelling.traits |=
          Spelling::kText | when(text.size() != value.text.size(), Spelling::kPadded);
      return spelling;
    }
    default: {
      const double number = number_of(value).high;
      const bool is_large = value.type != Value::Type::real && std::abs(number) >= kExactIntegers;
      return {Family::number,
              kAnyMark | when(is_large, Spelling::kLarge) |
                  when(number >= 0 && number == std::floor(number), Spelling::kDigits)};
    }
  }
}

}  // namespace bagwood
