#include "schema/arrow_type.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/calendar.hpp"
#include "base/check.hpp"
#include "data/cells.hpp"
#include "schema/time_text.hpp"
#include "schema/values.hpp"

namespace bagwood {
namespace {

using Layout = ArrowType::Layout;

/// -1 if there is none.
int take_count(std::string_view& text) {
  const std::string_view digits = take_while(text, is_digit);
  int count = 0;
  for (const char digit : digits.substr(0, 6)) count = 10 * count + digit - '0';
  return digits.empty() || digits.size() > 6 ? -1 : count;
}

std::shared_ptr<const TimeZone> zone_named(std::string_view name) {
  if (name.empty()) return nullptr;
  TimeZone zone{escape_invalid(name), {}, {}};
  const std::optional<std::int32_t> offset = parse_offset(name == "Etc/UTC" ? "UTC" : name);
  if (offset) zone.offsets = {*offset};
  return std::make_shared<const TimeZone>(std::move(zone));
}

double from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  if (exponent == 31 && fraction != 0) return kMissingValue;
  const double size =
      exponent == 31 ? kInfinity
                     : std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  return bits >> 15 != 0 ? -size : size;
}

/// A little-endian integer of up to 256 bits, divided by ten to the type's scale.
Value decimal_at(const char* cell, const ArrowType& type, std::string& digits) {
  std::uint32_t words[8] = {};
  std::memcpy(words, cell, type.width);
  const std::size_t count = type.width / 4;
  const bool is_negative = type.is_signed && words[count - 1] >> 31 != 0;
  for (std::size_t i = 0, carry = 1; is_negative && i < count; ++i) {
    words[i] = ~words[i] + static_cast<std::uint32_t>(carry);
    carry = static_cast<std::size_t>(carry != 0 && words[i] == 0);
  }
  const auto is_zero = [](std::uint32_t word) { return word == 0; };
  const std::uint64_t low = std::uint64_t{words[1]} << 32 | words[0];
  if (std::all_of(words + 2, words + 8, is_zero) && low < 1'000'000'000'000'000 &&
      type.scale >= 0 &&
      type.scale <= 22) {  // Both are exact, so the quotient is the nearest double.
    double power = 1;
    for (int i = 0; i < type.scale; ++i) power *= 10;
    return Value::of_real((is_negative ? -1 : 1) * static_cast<double>(low) / power);
  }
  digits.assign(static_cast<std::size_t>(std::max(-type.scale, 0)), '0');
  for (int place = 0; place <= type.scale || !std::all_of(words, words + 8, is_zero); ++place) {
    std::uint64_t rest = 0;
    for (std::size_t i = count; i-- > 0;) {
      rest = rest << 32 | words[i];
      words[i] = static_cast<std::uint32_t>(rest / 10);
      rest %= 10;
    }
    if (place == type.scale && place > 0) digits += '.';
    digits += static_cast<char>('0' + rest);
  }
  if (is_negative) digits += '-';
  std::reverse(digits.begin(), digits.end());
  return {Value::Type::decimal, 0, 0, 0, digits};
}

/// Metadata is a count of pairs, in which each key and value is a length and then its bytes.
std::string_view extension_name(const char* metadata) {
  if (metadata == nullptr) return {};
  const auto take_length = [&] {
    return read_unaligned<std::uint32_t>(std::exchange(metadata, metadata + 4));
  };
  const auto take_text = [&] {
    const std::uint32_t size = take_length();
    return std::string_view(std::exchange(metadata, metadata + size), size);
  };
  for (std::uint32_t left = take_length(); left > 0; --left) {
    const std::string_view key = take_text();
    const std::string_view value = take_text();
    if (key == "ARROW:extension:name") return value;
  }
  return {};
}

Value uuid_at(const char* cell, std::string& digits) {
  digits.clear();
  for (int i = 0; i < 16; ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) digits += '-';
    digits += {"0123456789abcdef"[cell[i] >> 4 & 15], "0123456789abcdef"[cell[i] & 15]};
  }
  return Value::of_text(digits);
}

/// Months, days and nanoseconds, as DuckDB gives a duration.
Value interval_at(const char* cell) {
  require<ColumnError>(read_unaligned<std::int32_t>(cell) == 0,
                       "holds months or years, which have no fixed length");
  Value duration = time_of_ticks(Value::Type::duration, read_unaligned<std::int64_t>(cell + 8), 1);
  duration.integer += read_unaligned<std::int32_t>(cell + 4) * kSecondsPerDay;
  return duration;
}

}  // namespace

std::string_view format_of(const ArrowSchema* schema) {
  if (schema == nullptr || schema->format == nullptr) ArrowCells::refuse("it has no format");
  return schema->format;
}

ArrowType::ArrowType(const ArrowSchema* schema, const std::shared_ptr<const TimeZone>& given) {
  const std::string_view format = format_of(schema);
  const auto set = [this](Layout its_layout, std::size_t its_width) {
    layout = its_layout;
    width = its_width;
  };
  const std::size_t integer = format.size() == 1 ? std::string_view("cCsSiIlL").find(format[0]) : 8;
  if (integer < 8) {
    set(Layout::number, std::size_t{1} << integer / 2);
    number = integer_type(integer % 2 == 0, width);
  } else if (format == "f" || format == "g") {
    set(Layout::number, format == "f" ? 4 : 8);
    number = format == "f" ? Type::f32 : Type::f64;
  } else if (format == "e") {
    set(Layout::half, 2);
  } else if (format == "n" || format == "b") {
    set(format == "n" ? Layout::null : Layout::boolean, 0);
  } else if (format == "u" || format == "z" || format == "U" || format == "Z") {
    set(Layout::text, format[0] >= 'a' ? 4 : 8);
  } else if (format == "vu" || format == "vz" || format == "tin") {
    set(format == "tin" ? Layout::interval : Layout::text_view, 16);
  } else if (format == "w:16" && extension_name(schema->metadata) == "arrow.uuid") {
    set(Layout::uuid, 16);
  } else if (format == "_pli128" || format == "_plu128") {  // Polars' own.
    set(Layout::decimal, 16);
    is_signed = format == "_pli128";
  } else if (!read_time(format) && !read_sized(format)) {
    fail<ColumnError>("does not hold single values that are numbers, times or text (its Arrow ",
                      "format is ", quote(format), ")");
  }
  if (zone && given) zone = given;
}

bool ArrowType::read_time(std::string_view format) {
  if (format.size() < 3 || format[0] != 't') return false;
  const char what = format[1];
  const std::size_t unit = std::string_view("numsD").find(format[2]);
  const bool is_known = what == 'd' ? unit == 2 || unit == 4
                                    : unit < 4 && (what == 's' || what == 't' || what == 'D');
  format.remove_prefix(3);
  if (!is_known || (what == 's' ? !take(format, ':') : !format.empty())) return false;
  const std::int64_t ticks[] = {1, 1000, 1'000'000, kNanosecondsPerSecond,
                                kSecondsPerDay * kNanosecondsPerSecond};
  layout = Layout::time;
  tick = ticks[unit];
  width = unit == 4 || (what == 't' && unit >= 2) ? 4 : 8;
  number = integer_type(true, width);
  time = what == 's' || what == 'd' ? Value::Type::timestamp : Value::Type::duration;
  zone = zone_named(format);
  return true;
}

bool ArrowType::read_sized(std::string_view format) {
  if (take(format, "w:")) {
    const int size = take_count(format);
    layout = Layout::fixed_text;
    width = static_cast<std::size_t>(size);
    return size > 0 && format.empty();
  }
  if (!take(format, "d:") || take_count(format) < 0 || !take(format, ',')) return false;
  const bool is_negative = take(format, '-');
  const int places = take_count(format);
  const int bits = take(format, ',') ? take_count(format) : 128;
  layout = Layout::decimal;
  scale = is_negative ? -places : places;
  width = static_cast<std::size_t>(bits / 8);
  return format.empty() && places >= 0 && places <= 100 &&
         (bits == 32 || bits == 64 || bits == 128 || bits == 256);
}

void ArrowCells::refuse(const char* reason) {
  fail<ColumnError>("is not a valid Arrow array: ", reason);
}

ArrowCells::ArrowCells(const ArrowType& type, const ArrowArray& array)
    : type_(type), array_(array), offset_(static_cast<std::size_t>(array.offset)) {
  if (array.length < 0 || array.offset < 0) refuse("its length or offset is negative");
  if (type.layout == Layout::null || array.length == 0) return;
  const bool has_text = type.layout == Layout::text || type.layout == Layout::text_view;
  if (array.buffers == nullptr || array.n_buffers < (has_text ? 3 : 2) ||
      array.buffers[1] == nullptr) {
    refuse("it lacks a buffer");
  }
  if (array.null_count != 0) validity_ = static_cast<const char*>(array.buffers[0]);
  cells_ = static_cast<const char*>(array.buffers[1]);
}

const char* ArrowCells::viewed(const char* cell) const {
  // The data buffers follow the views, and the last buffer has their sizes.
  const std::int64_t buffer = read_unaligned<std::uint32_t>(cell + 8);
  const std::int64_t start = read_unaligned<std::uint32_t>(cell + 12);
  const auto* sizes = static_cast<const char*>(array_.buffers[array_.n_buffers - 1]);
  if (buffer >= array_.n_buffers - 3 || start + read_unaligned<std::uint32_t>(cell) >
                                            read_unaligned<std::int64_t>(sizes + 8 * buffer)) {
    refuse("a view is outside its buffers");
  }
  return static_cast<const char*>(array_.buffers[2 + buffer]) + start;
}

std::int64_t ArrowCells::integer(std::size_t row) const {
  return visit_type(type_.number, [&](auto type) -> std::int64_t {
    if constexpr (std::is_integral_v<decltype(type)>) {
      return static_cast<std::int64_t>(read_unaligned<decltype(type)>(address(row)));
    } else {
      refuse("its indices are not integers");
    }
  });
}

Value ArrowCells::value(std::size_t row, std::string& digits) const {
  if (type_.layout == Layout::null || is_null(row)) return {};
  switch (type_.layout) {
    case Layout::boolean:
      return {Value::Type::boolean, 0, static_cast<std::int64_t>(bit(cells_, row))};
    case Layout::number:
      return value_at({address(row), type_.number, 0}, 0, digits);
    case Layout::half:
      return Value::of_real(from_half(read_unaligned<std::uint16_t>(address(row))));
    case Layout::decimal:
      return decimal_at(address(row), type_, digits);
    case Layout::time:
      return time_of_ticks(type_.time, integer(row), type_.tick, type_.zone.get());
    case Layout::uuid:
      return uuid_at(address(row), digits);
    case Layout::interval:
      return interval_at(address(row));
    default:
      return Value::of_text(text(row));
  }
}

}  // namespace bagwood
