#include "schema/time_text.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/calendar.hpp"
#include "schema/text.hpp"

namespace bagwood {
namespace {

using Form = WrittenDate::Form;

/// Years of two digits below this are in the 2000s, and the others in the 1900s.
constexpr int kFirstShortYear = 40;

int full_year(int year) { return year + (year < kFirstShortYear ? 2000 : 1900); }

/// A number or a word in a date.
struct Field {
  int number = 0;  ///< For a word: its month, or 0 if it is none.
  std::size_t digits = 0;
  std::string_view word{};

  bool is_short() const { return digits == 1 || digits == 2; }
  bool is_year() const { return digits == 4 || digits == 2; }
  int year() const { return digits == 2 ? full_year(number) : number; }

  /// Where a year has no day beside it, this keeps codes such as 1234-05 from being dates.
  bool is_likely_year() const { return digits == 4 && number >= 1600 && number < 2300; }
};

Field take_number(std::string_view& text) {
  const std::string_view digits = take_while(text, is_digit);
  Field field{0, digits.size()};
  for (const char digit : digits.substr(0, 9)) field.number = 10 * field.number + digit - '0';
  return field;
}

/// From 1, for a name or its first three letters or more. 0 if it is none of them.
template <std::size_t Count>
int index_of_name(std::string_view word, const std::string_view (&names)[Count]) {
  for (std::size_t i = 0; i < Count && word.size() >= 3; ++i) {
    if (equals_in_any_case(word, names[i].substr(0, word.size()))) return static_cast<int>(i) + 1;
  }
  return 0;
}

Field take_field(std::string_view& text) {
  static constexpr std::string_view kMonths[] = {"january",   "february", "march",    "april",
                                                 "may",       "june",     "july",     "august",
                                                 "september", "october",  "november", "december"};
  const Field field = take_number(text);
  if (field.is_short() && !text.empty() && is_letter(text.front())) {
    for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) {
      if (take(text, ordinal)) break;
    }
  }
  if (field.digits > 0) return field;
  const std::string_view word =
      take_while(text, [](char c) { return is_letter(c) || (c & 0x80) != 0; });
  return {index_of_name(word, kMonths), 0, word};
}

std::string_view take_separator(std::string_view& text) {
  return take_while(
      text, [](char c) { return c == '-' || c == '/' || c == '.' || c == ' ' || c == ','; });
}

void skip_weekday(std::string_view& text) {
  static constexpr std::string_view kDays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                               "friday", "saturday", "sunday"};
  std::string_view rest = text;
  if (index_of_name(take_while(rest, is_letter), kDays) > 0 && !take_separator(rest).empty()) {
    text = rest;
  }
}

WrittenDate plain_date(int year, int month, int day = 1) {
  return {Form::plain, {year, month, day}};
}

/// A month, such as 2019-03 or Mar 2019.
std::optional<WrittenDate> of_two_fields(const Field& a, std::string_view between, const Field& b) {
  const bool is_joined = between == "-" || between == "/";
  if (a.is_likely_year() && (b.digits == 0 || (b.digits == 2 && is_joined))) {
    WrittenDate date = plain_date(a.number, b.number);
    if (b.digits == 2 && b.number == (a.number + 1) % 100) date.form = Form::season;
    return date;
  }
  if (b.is_likely_year() && (a.digits == 0 || (a.is_short() && is_joined))) {
    return plain_date(b.number, a.number);
  }
  // Spreadsheets write a month as Mar-19, and a day as 19-Mar.
  if (a.digits == 0 && b.digits == 2 && between == "-") return plain_date(b.year(), a.number);
  return std::nullopt;
}

/// The first day of a period, such as 2019-Q2, 2019M03 or 2019-W05.
std::optional<WrittenDate> of_period(const Field& year, std::string_view letter,
                                     const Field& period) {
  if (!year.is_likely_year() || !period.is_short() || period.number == 0) return std::nullopt;
  if (letter == "Q" || letter == "q") return plain_date(year.number, 3 * period.number - 2);
  if (letter == "M") return plain_date(year.number, period.number);
  if (letter != "W" || period.number > 53) return std::nullopt;
  const std::int64_t in_first_week = days_from_civil({year.number, 1, 4});
  const CivilDate monday =
      civil_from_days(in_first_week - weekday_from_days(in_first_week) + 7 * (period.number - 1));
  return plain_date(static_cast<int>(monday.year), monday.month, monday.day);
}

std::optional<WrittenDate> of_three_numbers(const Field& a, const Field& b, const Field& c,
                                            std::string_view separator) {
  if ((separator != "-" && separator != "/" && separator != "." && separator != ". ") ||
      !b.is_short()) {
    return std::nullopt;
  }
  if (a.digits == 4 && c.is_short()) return plain_date(a.number, b.number, c.number);
  // 1.2.10 is a version.
  const bool is_version = separator == "." && c.digits == 2 && a.digits + b.digits < 4;
  if (!a.is_short() || !c.is_year() || is_version) return std::nullopt;
  return WrittenDate{c.digits == 4 ? Form::unordered : Form::short_year,
                     {a.number, b.number, c.number}};
}

std::optional<WrittenDate> of_word_and_numbers(const Field& a, const Field& b, const Field& c) {
  if (b.word.size() == 1) return of_period(a, b.word, c);
  if (a.word.size() == 1) return of_period(c, a.word, b);
  if (a.digits == 4 && b.digits == 0 && c.is_short())
    return plain_date(a.number, b.number, c.number);
  const Field& day = a.digits == 0 ? b : a;
  const Field& month = a.digits == 0 ? a : b;
  if (month.word.empty() || !day.is_short() || !c.is_year()) return std::nullopt;
  if (month.number == 0 && c.is_likely_year() && b.digits == 0)
    return WrittenDate{Form::unreadable};
  return plain_date(c.year(), month.number, day.number);
}

std::optional<WrittenDate> take_date(std::string_view& text) {
  skip_weekday(text);
  const Field a = take_field(text);
  const std::string_view first = take_separator(text);
  const Field b = take_field(text);
  if (text.empty()) return of_two_fields(a, first, b);
  const std::string_view second = take_separator(text);
  const Field c = take_field(text);
  if (c.digits == 0) return std::nullopt;
  if (a.digits == 0 || b.digits == 0) return of_word_and_numbers(a, b, c);
  return first == second ? of_three_numbers(a, b, c, first) : std::nullopt;
}

std::int32_t take_nanoseconds(std::string_view& text) {
  if (text.size() < 2 || (text[0] != '.' && text[0] != ',') || !is_digit(text[1])) return -1;
  text.remove_prefix(1);
  Field fraction = take_number(text);
  for (; fraction.digits < 9; ++fraction.digits) fraction.number *= 10;
  return fraction.number;
}

/// 0 for "am", 12 for "pm", and -1 if neither is there.
int take_half_of_day(std::string_view& text) {
  std::string_view rest = text;
  take_space(rest);
  const std::string_view word = take_while(rest, [](char c) { return is_letter(c) || c == '.'; });
  const bool is_am = equals_in_any_case(word, "am") || equals_in_any_case(word, "a.m.");
  if (!is_am && !equals_in_any_case(word, "pm") && !equals_in_any_case(word, "p.m.")) return -1;
  text = rest;
  return is_am ? 0 : 12;
}

std::optional<WrittenDuration> take_clock(std::string_view& text) {
  Field parts[3] = {take_number(text)};
  std::size_t count = 1;
  for (; count < 3 && take(text, ':'); ++count) {
    parts[count] = take_number(text);
    if (parts[count].digits != 2 || parts[count].number > (count == 2 ? 60 : 59)) {
      return std::nullopt;
    }
  }
  const std::int32_t nanoseconds = take_nanoseconds(text);
  const int half = text.empty() ? -1 : take_half_of_day(text);
  if (parts[0].digits == 0 || parts[0].digits > 4 ||
      (half >= 0 ? parts[0].number > 12 : count == 1) || (count == 1 && nanoseconds >= 0)) {
    return std::nullopt;
  }
  const int hours = half >= 0 ? parts[0].number % 12 + half : parts[0].number;
  const bool starts_with_minutes = count == 2 && nanoseconds >= 0;  // As a lap time does: 1:23.4.
  const int minutes = 60 * hours + parts[1].number;
  const int seconds = starts_with_minutes ? minutes : 60 * minutes + parts[2].number;
  return WrittenDuration{{Value::Type::duration, std::max(nanoseconds, 0), seconds},
                         count == 3,
                         count == 2 && !starts_with_minutes && hours > 24};
}

/// C's ctime() puts the year last: Mon Mar 25 10:00:00 2019.
std::optional<std::string> with_year_before_clock(std::string_view text) {
  const std::size_t year = text.size() - 5;
  if (!is_letter(text.front()) || text[year] != ' ' || !is_digits(text.substr(year + 1)))
    return std::nullopt;
  const std::size_t clock = text.rfind(' ', text.find(':'));
  if (clock >= year) return std::nullopt;
  std::string usual(text.substr(0, clock));
  usual.append(text.substr(year)).append(text.substr(clock, year - clock));
  return usual;
}

std::string padded(std::int64_t number, std::size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

}  // namespace

std::optional<Value> WrittenDate::value(DateOrder order) const {
  if (form == Form::unreadable) return std::nullopt;
  int year = fields[0];
  int month = fields[1];
  int day = fields[2];
  if (form == Form::unordered || form == Form::short_year) {
    if (order == DateOrder::unknown ||
        (order == DateOrder::year_first && form == Form::unordered)) {
      return std::nullopt;
    }
    if (order != DateOrder::year_first) std::swap(year, day);
    if (order == DateOrder::month_first) std::swap(month, day);
    if (form == Form::short_year) year = full_year(year);
  }
  if (month < 1 || month > 12 || day < 1 || day > days_in_month(year, month)) return std::nullopt;
  Value timestamp = clock;
  timestamp.type = Value::Type::timestamp;
  timestamp.integer += days_from_civil({year, month, day}) * kSecondsPerDay;
  return timestamp;
}

std::optional<WrittenDate> scan_date(std::string_view text) {
  if (text.size() < 5 || text.size() > 64) return std::nullopt;
  const std::optional<std::string> usual = with_year_before_clock(text);
  if (usual) text = *usual;
  std::optional<WrittenDate> date = take_date(text);
  if (!date || text.empty()) return date;
  const auto is_joint = [](char c) { return c == 'T' || c == ' ' || c == ',' || c == ':'; };
  if (take_while(text, is_joint).empty()) return std::nullopt;
  take(text, "at ");
  const bool is_hour = text.size() == 2 && is_digits(text);
  const std::optional<WrittenDuration> clock =
      is_hour ? WrittenDuration{{Value::Type::duration, 0, 3600 * take_number(text).number}}
              : take_clock(text);
  if (!clock || clock->value.integer > kSecondsPerDay) return std::nullopt;
  date->clock = clock->value;
  if (text.empty()) return date;
  take(text, ' ');
  date->clock.utc_offset = parse_offset(text);
  date->is_utc = date->clock.utc_offset && is_letter(text.back());
  if (!date->clock.utc_offset) date->form = Form::unreadable;
  return date;
}

std::optional<WrittenDuration> scan_duration(std::string_view text) {
  const bool is_negative = take(text, '-');
  std::string_view rest = text;
  const Field days = take_number(rest);
  const bool has_days = days.digits > 0 && days.digits <= 9 && take(rest, " day");
  if (has_days) {
    for (const char optional : {'s', ',', ' ', '+'}) take(rest, optional);
    text = rest;
  }
  std::optional<WrittenDuration> duration =
      has_days && text.empty() ? WrittenDuration{{Value::Type::duration}} : take_clock(text);
  if (!duration || !text.empty()) return std::nullopt;
  Value& value = duration->value;
  if (has_days) {  // The sign is the days' alone.
    value.integer += (is_negative ? -days.number : days.number) * kSecondsPerDay;
  } else if (is_negative) {
    value.integer = -value.integer - static_cast<int>(value.nanoseconds > 0);
    value.nanoseconds = (kNanosecondsPerSecond - value.nanoseconds) % kNanosecondsPerSecond;
  }
  return duration;
}

std::optional<std::int32_t> parse_offset(std::string_view text) {
  const bool names_utc = take(text, 'Z') || take(text, "UTC") || take(text, "GMT");
  if (text.empty()) return names_utc ? std::optional(0) : std::nullopt;
  const bool is_west = take(text, '-');
  if (!is_west && !take(text, '+')) return std::nullopt;
  const Field first = take_number(text);
  if (!first.is_short() && first.digits != 4) return std::nullopt;
  int parts[3] = {first.number, 0, 0};
  if (first.digits == 4) {
    parts[0] = first.number / 100;
    parts[1] = first.number % 100;
  }
  for (std::size_t i = 1; i < 3 && first.is_short() && take(text, ':'); ++i) {
    const Field part = take_number(text);
    parts[i] = part.digits == 2 ? part.number : 60;
  }
  if (!text.empty() || parts[0] > 23 || parts[1] > 59 || parts[2] > 59) return std::nullopt;
  return (is_west ? -1 : 1) * (3600 * parts[0] + 60 * parts[1] + parts[2]);
}

std::string format_offset(std::int32_t seconds) {
  const int size = std::abs(seconds);
  return (seconds < 0 ? "-" : "+") + padded(size / 3600, 2) + ":" + padded(size / 60 % 60, 2) +
         (size % 60 != 0 ? ":" + padded(size % 60, 2) : "");
}

std::string format_time(const Value& value) {
  const std::int64_t days = divide_down(value.integer, kSecondsPerDay);
  const std::int64_t seconds = (value.integer % kSecondsPerDay + kSecondsPerDay) % kSecondsPerDay;
  std::string text = std::to_string(days) + " days";
  if (value.type == Value::Type::timestamp) {
    const CivilDate date = civil_from_days(days);
    text = padded(date.year, 4) + "-" + padded(date.month, 2) + "-" + padded(date.day, 2);
    if (seconds == 0 && value.nanoseconds == 0 && !value.utc_offset) return text;
  }
  text += " " + padded(seconds / 3600, 2) + ":" + padded(seconds / 60 % 60, 2) + ":" +
          padded(seconds % 60, 2);
  if (value.nanoseconds != 0) text += "." + padded(value.nanoseconds, 9);
  return value.utc_offset ? text + format_offset(*value.utc_offset) : text;
}

}  // namespace bagwood
