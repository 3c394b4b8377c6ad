// The rules by which one value is read, for each kind of feature.

#include "base/check.hpp"
#include "schema/encoder.hpp"
#include "schema/number_text.hpp"
#include "schema/time_text.hpp"

namespace bagwood {
namespace {

using Kind = Feature::Kind;
using State = ColumnEncoder::State;

[[noreturn]] void refuse_kind(const Value& value, const Feature& feature) {
  const char* const of_values[] = {"",        "booleans", "numbers", "numbers",
                                   "numbers", "text",     "dates",   "durations"};
  const char* const of_features[] = {"numbers", "text", "dates", "durations", "text", ""};
  const bool is_text = value.type == Value::Type::text;
  fail<ColumnError>("holds ", of_values[static_cast<int>(value.type)], " such as ",
                    is_text ? quote(value.text) : name_of(value), ", but the model has ",
                    of_features[static_cast<int>(feature.kind)], " there");
}

[[noreturn]] void refuse_unknown(const Value& value) {
  fail<ColumnError>("has the category ", quote(name_of(value)), ", which the model never saw");
}

/// The cell of a category that training did not have.
double unseen_cell(const Feature& feature) {
  constexpr double kNoCategory = -0x1p100;  // A float holds it.
  return feature.marks_unseen ? kNoCategory : kMissingValue;
}

std::optional<Number> read_number(std::string_view text, const Notation& notation) {
  const std::optional<WrittenNumber> written = scan_number(text);
  if (!written) {
    const std::optional<bool> truth = parse_boolean(text);
    return truth ? std::optional(Number::of(*truth)) : std::nullopt;
  }
  if (!written->unit.empty() && written->unit != notation.unit &&
      unit_key(written->unit) != unit_key(notation.unit)) {
    return std::nullopt;
  }
  if (notation.decimal_mark != 0) return written->value(notation.decimal_mark);
  const std::optional<Number> with_point = written->value('.');
  if (written->digits.find(',') == std::string_view::npos) return with_point;
  const std::optional<Number> with_comma = written->value(',');
  if (with_point && with_comma) {
    fail<ColumnError>("has ", quote(text), ", in which the comma may mark thousands or decimals. ",
                      "Convert it to a number");
  }
  return with_point ? with_point : with_comma;
}

EncodedCell encode_number(const Value& value, const Feature& feature, OnUnknown on_unknown) {
  if (is_number(value)) return {number_of(value)};
  if (value.type != Value::Type::text) refuse_kind(value, feature);
  const std::string_view text = trim(value.text);
  if (const auto number = read_number(text, feature.notation)) return {*number};
  if (marks_missing(text)) return {};
  if (!feature.is_categorical) refuse_kind(value, feature);
  if (on_unknown == OnUnknown::raise) refuse_unknown(value);
  return {{unseen_cell(feature)}};
}

/// If training did not tell the order of a date's fields, the date must tell it by itself.
std::optional<Value> read_date(const WrittenDate& date, std::string_view text, DateOrder order) {
  std::optional<Value> value = date.value(order);
  if (value) return value;
  const std::optional<Value> day_first = date.value(DateOrder::day_first);
  const std::optional<Value> month_first = date.value(DateOrder::month_first);
  if (order != DateOrder::unknown && (day_first || month_first)) {
    fail<ColumnError>("has the date ", quote(text), ", but the dates in training had the ",
                      order == DateOrder::day_first
                          ? "day"
                          : (order == DateOrder::month_first ? "month" : "year"),
                      " first");
  }
  if (day_first && month_first && day_first->integer != month_first->integer) {
    fail<ColumnError>("has the date ", quote(text), ", and training did not show whether the day ",
                      "or the month comes first. Write it in ISO 8601, as 2019-03-25");
  }
  return day_first ? day_first : month_first;
}

/// `is_converted` says that the value is in UTC, whatever its local time was.
EncodedCell encode_instant(const Value& value, bool is_converted, const Feature& feature) {
  if (!value.utc_offset && feature.notation.has_mixed_offsets) {
    fail<ColumnError>("has the time ", quote(name_of(value)), " with no offset from UTC, but the ",
                      "model's times have several. Give it its offset");
  }
  const std::int32_t own =
      value.utc_offset ? *value.utc_offset : feature.zone.offset_of_local(value.integer);
  const std::int64_t instant = value.integer - own;
  const bool follows_zone = is_converted && !feature.notation.has_mixed_offsets;
  return {nanoseconds_of(instant, value.nanoseconds),
          follows_zone ? feature.zone.offset_at(instant) : own};
}

EncodedCell encode_timestamp(const Value& value, const Feature& feature) {
  if (value.type == Value::Type::timestamp) {
    return encode_instant(value, value.utc_offset == 0, feature);
  }
  if (value.type != Value::Type::text) refuse_kind(value, feature);
  const std::string_view text = trim(value.text);
  if (const std::optional<WrittenDate> date = scan_date(text)) {
    if (const auto read = read_date(*date, text, feature.notation.date_order)) {
      return encode_instant(*read, date->is_utc, feature);
    }
  }
  if (!marks_missing(text)) refuse_kind(value, feature);
  return {};
}

EncodedCell encode_duration(const Value& value, const Feature& feature) {
  if (value.type == Value::Type::duration)
    return {nanoseconds_of(value.integer, value.nanoseconds)};
  if (value.type != Value::Type::text) refuse_kind(value, feature);
  const std::string_view text = trim(value.text);
  if (const auto duration = scan_duration(text)) return encode_duration(duration->value, feature);
  if (!marks_missing(text)) refuse_kind(value, feature);
  return {};
}

/// A code that training did not have still has its place among the digits that it did.
std::optional<double> number_among_digits(const Value& value) {
  if (value.type != Value::Type::text && !is_number(value)) return std::nullopt;
  const std::optional<Number> number =
      is_number(value) ? number_of(value) : parse_plain_number(trim(value.text));
  const bool fits = number && number->high >= 0 && number->high < kExactIntegers;
  return fits ? std::optional(number->high) : std::nullopt;
}

EncodedCell encode_category(const Value& value, const State& state, OnUnknown on_unknown) {
  const CategoryIndex& categories = state.categories;
  const bool is_text = value.type == Value::Type::text;
  const auto found = is_text ? categories.find_text(value.text) : categories.find_typed(value);
  if (found) return {{categories.number(*found)}};
  if (is_text && (trim(value.text).empty() || is_na(trim(value.text)))) return {};
  if (!is_text && !categories.has_type_of(value)) refuse_kind(value, state.feature);
  const std::optional<double> number =
      state.feature.kind == Kind::digits ? number_among_digits(value) : std::nullopt;
  if (on_unknown == OnUnknown::raise && !(number && categories.find_number(*number))) {
    refuse_unknown(value);
  }
  return {{number.value_or(unseen_cell(state.feature))}};
}

}  // namespace

EncodedCell State::encode(const Value& value, OnUnknown on_unknown) const {
  if (value.type == Value::Type::missing) return {};
  switch (feature.kind) {
    case Kind::number:
      return encode_number(value, feature, on_unknown);
    case Kind::timestamp:
      return encode_timestamp(value, feature);
    case Kind::duration:
      return encode_duration(value, feature);
    case Kind::empty:
      return {};
    default:
      return encode_category(value, *this, on_unknown);
  }
}

}  // namespace bagwood
