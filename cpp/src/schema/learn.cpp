#include "schema/learn.hpp"

#include <algorithm>
#include <bitset>
#include <set>
#include <utility>

#include "base/check.hpp"
#include "schema/number_text.hpp"
#include "schema/survey.hpp"
#include "schema/time_text.hpp"
#include "schema/values.hpp"

namespace bagwood {
namespace {

using Family = Spelling::Family;
using Kind = Feature::Kind;

template <class Test>
std::string example(const Survey& survey, const Test& test) {
  return quote(name_of(*survey.find(test)->value));
}

/// A value of the family that has all these traits and lacks all those.
std::string example(const Survey& survey, Family family, std::uint32_t with = 0,
                    std::uint32_t without = 0) {
  return example(survey, [=](const Spelling& one) {
    return one.family == family && (one.traits & with) == with && !one.has(without);
  });
}

Feature plain_feature(Kind kind, bool is_categorical = false) {
  return {"", kind, {}, is_categorical};
}

/// Long decimals that are the same double would be merged without a word.
void refuse_close_decimals(const Survey& survey) {
  std::vector<std::pair<Number, std::string>> decimals;
  for (const Survey::Entry& entry : survey.entries()) {
    if (entry.value->type != Value::Type::decimal) continue;
    const std::string_view text =
        entry.value->text.substr(0, entry.value->text.find_first_of("eE"));
    std::string digits;
    std::copy_if(text.begin(), text.end(), std::back_inserter(digits), is_digit);
    digits.erase(digits.find_last_not_of('0') + 1).erase(0, digits.find_first_not_of('0'));
    decimals.emplace_back(number_of(*entry.value), std::move(digits));
  }
  std::sort(decimals.begin(), decimals.end());
  for (std::size_t i = 1; i < decimals.size(); ++i) {
    require<ColumnError>(
        decimals[i - 1].first < decimals[i].first || decimals[i - 1].second == decimals[i].second,
        "has numbers that neither float64 nor int64 can tell apart. Round them");
  }
}

/// The unit that all the numbers share. Only a symbol, such as $, may be left off some.
std::string learn_unit(const Survey& survey) {
  const Survey::Entry* first = survey.find([](const Spelling& one) { return !one.unit.empty(); });
  if (first == nullptr) return {};
  const std::string key = unit_key(first->spelling.unit);
  std::string_view least = first->spelling.unit;
  for (const auto& [value, spelling] : survey.entries()) {
    if (spelling.family != Family::number) continue;
    if (spelling.unit.empty() ? !first->spelling.has(Spelling::kSymbol)
                              : unit_key(spelling.unit) != key) {
      fail<ColumnError>("looks like numbers, but ", quote(name_of(*value)), " and ",
                        quote(first->value->text),
                        " are not in the same unit. Convert it to numbers");
    }
    if (!spelling.unit.empty()) least = std::min(least, spelling.unit);
  }
  return std::string(least);
}

char learn_decimal_mark(const Survey& survey, std::string_view unit) {
  const bool fits_point = survey.all(Family::number, Spelling::kFitsPoint);
  const bool fits_comma = survey.all(Family::number, Spelling::kFitsComma);
  if (!fits_point && !fits_comma) {
    fail<ColumnError>("looks like numbers, but ",
                      example(survey, Family::number, 0, Spelling::kFitsComma), " and ",
                      example(survey, Family::number, 0, Spelling::kFitsPoint),
                      " have different decimal marks. Convert it to numbers");
  }
  if (!fits_point) return ',';
  if (!survey.any(Family::number, Spelling::kHasComma)) {
    return survey.any(Family::number, Spelling::kHasPoint) ? '.' : 0;
  }
  if (!fits_comma || unit == "$" || unit == "\xC2\xA3") return '.';
  // Every comma has three digits after it. A writer of decimals that left them off some numbers
  // would also have written some with one or two.
  const auto has_comma = [](const Survey::Entry& one) {
    return one.spelling.has(Spelling::kHasComma);
  };
  const auto commas = static_cast<std::size_t>(
      std::count_if(survey.entries().begin(), survey.entries().end(), has_comma));
  if (commas >= kManyValues && !survey.all(Family::number, Spelling::kHasComma) &&
      !survey.any(Family::number, Spelling::kHasPoint)) {
    return '.';
  }
  fail<ColumnError>("looks like numbers, but no cell tells whether the comma in ",
                    example(survey, Family::number, Spelling::kHasComma),
                    " marks thousands or decimals. Convert it to numbers");
}

Feature learn_numbers(const Survey& survey) {
  Feature feature = plain_feature(Kind::number);
  feature.notation.unit = learn_unit(survey);
  feature.notation.decimal_mark = learn_decimal_mark(survey, feature.notation.unit);
  refuse_close_decimals(survey);
  return feature;
}

/// Whether dates such as 19/03/25 vary in their last field as days do, and not as years do.
bool may_end_in_days(const Survey& survey) {
  std::bitset<100> firsts;
  std::bitset<100> lasts;
  for (const Survey::Entry& entry : survey.entries()) {
    if (!entry.spelling.has(Spelling::kShortYear)) continue;
    firsts.set(entry.spelling.first_field);
    lasts.set(entry.spelling.last_field);
  }
  return lasts.count() > firsts.count();
}

DateOrder learn_date_order(const Survey& survey) {
  constexpr std::uint32_t kAnyOrder =
      Spelling::kDayFirst | Spelling::kMonthFirst | Spelling::kYearFirst;
  const char* const remedy = ". Convert it to dates";
  const bool day = survey.all(Family::date, Spelling::kDayFirst);
  const bool month = survey.all(Family::date, Spelling::kMonthFirst);
  const bool year = survey.all(Family::date, Spelling::kYearFirst);
  if (survey.find(
          [](const Spelling& one) { return one.family == Family::date && !one.has(kAnyOrder); })) {
    fail<ColumnError>("looks like dates, but ", example(survey, Family::date, 0, kAnyOrder),
                      " has a month or a zone whose name is not known", remedy);
  }
  if (!day && !month) {
    if (year) return DateOrder::year_first;
    fail<ColumnError>("looks like dates, but ",
                      example(survey, Family::date, 0, Spelling::kMonthFirst), " and ",
                      example(survey, Family::date, 0, Spelling::kDayFirst),
                      " have the day and the month in different orders", remedy);
  }
  if (year && may_end_in_days(survey)) {
    fail<ColumnError>("looks like dates, but no cell tells which field of ",
                      example(survey, Family::date, Spelling::kShortYear), " is the year", remedy);
  }
  if (day != month) return day ? DateOrder::day_first : DateOrder::month_first;
  if (!survey.any(Family::date, Spelling::kNeedsOrder)) return DateOrder::unknown;
  fail<ColumnError>("looks like dates, but no cell tells the day from the month in ",
                    example(survey, Family::date, Spelling::kNeedsOrder), remedy);
}

Feature in_zone(const TimeZone& zone, bool is_categorical) {
  require<ColumnError>(zone.is_valid(), "is in the zone ", quote(zone.name),
                       ", whose offsets are not known. Give them to RawColumn::of_arrow");
  Feature feature = plain_feature(Kind::timestamp, is_categorical);
  feature.zone = zone;
  return feature;
}

Feature learn_dates(const Survey& survey, const RawColumn& column) {
  Feature feature = in_zone(column.zone ? *column.zone : TimeZone{}, false);
  feature.notation.date_order = learn_date_order(survey);
  std::set<std::int32_t> offsets;
  for (const Survey::Entry& entry : survey.entries()) {
    if (entry.spelling.utc_offset) offsets.insert(*entry.spelling.utc_offset);
  }
  if (column.zone || offsets.empty()) return feature;
  feature.notation.has_written_offsets = survey.any(Family::date, Spelling::kNumericOffset);
  feature.notation.has_mixed_offsets = offsets.size() > 1;
  const std::int32_t offset = *offsets.begin();
  if (offsets.size() == 1)
    feature.zone = {offset == 0 ? "UTC" : format_offset(offset), {}, {offset}};
  return feature;
}

Feature learn_durations(const Survey& survey) {
  if (survey.any(Family::duration, Spelling::kThreeParts) &&
      survey.any(Family::duration, Spelling::kMayBeMinutes)) {
    fail<ColumnError>("looks like durations, but ",
                      example(survey, Family::duration, Spelling::kMayBeMinutes),
                      " may start with hours or minutes. Convert it to durations");
  }
  return plain_feature(Kind::duration);
}

/// Whether it says "NA" and also has another kind of missing value, so that one of them is a name.
bool has_na_category(const Survey& survey) {
  std::set<std::string_view> words;
  for (const Survey::Entry& entry : survey.entries()) {
    if (entry.spelling.has(Spelling::kNa)) words.insert(trim(entry.value->text));
  }
  return words.size() + static_cast<std::size_t>(survey.has_missing()) > 1;
}

bool are_digits(const Survey& survey) {
  return survey.all(Family::number, Spelling::kDigits) &&
         survey.any(Family::number, Spelling::kText);
}

/// Digits are codes, unless their column shows signs of being numbers that a reader did not parse.
bool are_codes(const Survey& survey, const ColumnRules& rules) {
  if (!rules.takes_categories || rules.digits_are_numbers || !are_digits(survey)) return false;
  return survey.any(Family::number, Spelling::kLeadingZero | Spelling::kLarge) ||
         (survey.all(Family::number, Spelling::kText) &&
          !survey.any(Family::number, Spelling::kPadded) && survey.count(Family::marker) == 0);
}

Feature learn_categories(const Survey& survey) {
  const bool has_order =
      are_digits(survey) && !survey.all(Family::number, Spelling::kLarge) &&
      (survey.count(Family::number) + survey.count(Family::marker) == survey.entries().size() ||
       survey.is_nearly_all(Family::number));
  Feature feature = plain_feature(has_order ? Kind::digits : Kind::text, true);
  feature.notation.keeps_na = has_na_category(survey);
  std::vector<const Value*> values;
  values.reserve(survey.entries().size());
  for (const Survey::Entry& entry : survey.entries()) values.push_back(entry.value);
  set_categories(feature, values);
  return feature.categories.empty() ? plain_feature(Kind::empty) : feature;
}

Feature learn_ordered(const RawColumn& column) {
  Feature feature = plain_feature(Kind::text);
  std::set<std::string> seen;
  for (const Value& value : column.values) {
    std::string name = name_of(value);
    if (!name.empty() && seen.insert(name).second) feature.categories.push_back(std::move(name));
    feature.notation.was_text = feature.notation.was_text || value.type == Value::Type::text;
  }
  require<ColumnError>(seen.size() <= kMaxCategories, "has ", seen.size(),
                       " categories; the limit is ", kMaxCategories);
  return feature;
}

/// Whether a few values that fit the family may as well be names, such as "36 months" or "2011-12".
bool may_be_names(const Survey& survey, Family family) {
  if (family == Family::date && survey.all(family, Spelling::kSeason)) return true;
  return survey.count(family) < kManyValues && survey.find([](const Spelling& one) {
    return (!one.unit.empty() && !one.has(Spelling::kSymbol)) || one.has(Spelling::kShortYear);
  }) != nullptr;
}

Feature learn_family(const Survey& survey, Family family, const RawColumn& column) {
  if (family == Family::number) return learn_numbers(survey);
  return family == Family::date ? learn_dates(survey, column) : learn_durations(survey);
}

/// Numbers or times, if the column is those. Empty if it is categories.
std::optional<Feature> learn_quantity(const Survey& survey, const RawColumn& column,
                                      const ColumnRules& rules) {
  const std::size_t present = survey.entries().size() - survey.count(Family::marker);
  for (const Family family : {Family::number, Family::date, Family::duration}) {
    if (survey.count(family) == 0 || (rules.takes_categories && may_be_names(survey, family)))
      continue;
    if (survey.count(family) == present) {
      if (family == Family::number && are_codes(survey, rules)) return std::nullopt;
      try {
        return learn_family(survey, family, column);
      } catch (const ColumnError&) {
        const bool is_doubt =
            survey.all(family, Spelling::kText) && !survey.any(family, Spelling::kNeedsOrder);
        if (present >= kManyValues || !is_doubt || !rules.takes_categories) throw;
        return std::nullopt;
      }
    }
    const bool are_postcodes = are_digits(survey) && survey.any(family, Spelling::kLeadingZero);
    if (are_postcodes || !survey.is_nearly_all(family)) continue;
    const char* const what =
        family == Family::number ? "numbers" : (family == Family::date ? "dates" : "durations");
    const auto is_stray = [=](const Spelling& one) {
      return one.family != family && one.family != Family::marker;
    };
    fail<ColumnError>("looks like ", what, ", such as ", example(survey, family), ", but has ",
                      example(survey, is_stray), ". Correct such cells");
  }
  return std::nullopt;
}

/// The family of a column that has no text, if its values are all of one.
std::optional<Family> typed_family(const Survey& survey) {
  for (const Family family : {Family::number, Family::date, Family::duration}) {
    if (survey.count(family) == survey.entries().size() && !survey.any(family, Spelling::kText))
      return family;
  }
  return std::nullopt;
}

Feature learn_from_values(const RawColumn& column, const ColumnRules& rules) {
  const Survey survey(column);
  if (survey.entries().empty()) return plain_feature(Kind::empty);
  const bool is_declared =
      rules.is_categorical ||
      (rules.takes_categories && column.declared != RawColumn::Declared::nothing);
  if (const std::optional<Family> family = typed_family(survey)) {
    if (is_declared && survey.any(*family, Spelling::kLarge)) return learn_categories(survey);
    Feature feature = learn_family(survey, *family, column);
    const bool are_codes = family == Family::number && !survey.all(*family, Spelling::kBoolean);
    feature.is_categorical = are_codes ? is_declared : rules.is_categorical;
    return feature;
  }
  std::optional<Feature> feature;
  try {
    if (!is_declared) feature = learn_quantity(survey, column, rules);
  } catch (const ColumnError& error) {
    fail<ColumnError>(error.what(),
                      rules.takes_categories ? ", or name it in categorical_features" : "");
  }
  if (!feature && !rules.takes_categories) {
    if (survey.count(Family::marker) == survey.entries().size()) return plain_feature(Kind::empty);
    const auto is_present = [](const Spelling& one) { return one.family != Family::marker; };
    fail<ColumnError>("is not numeric, and is not allowed categories. It has ",
                      survey.count(Family::other) > 0 ? example(survey, Family::other)
                                                      : example(survey, is_present));
  }
  if (!feature) feature = learn_categories(survey);
  feature->notation.was_text = feature->kind != Kind::empty;
  return std::move(*feature);
}

}  // namespace

Feature learn_feature(const RawColumn& column, const ColumnRules& rules) {
  if (column.holds == RawColumn::Holds::indices) {
    const bool keeps_order = column.declared == RawColumn::Declared::ordered_categories &&
                             rules.takes_categories && !rules.is_categorical;
    return keeps_order ? learn_ordered(column) : learn_from_values(column, rules);
  }
  std::size_t row = 0;
  while (row < column.rows && is_missing_at(column, row)) ++row;
  if (row == column.rows) return plain_feature(Kind::empty);
  if (column.holds == RawColumn::Holds::timestamps) {
    return in_zone(column.zone ? *column.zone : TimeZone{}, rules.is_categorical);
  }
  if (column.holds == RawColumn::Holds::durations)
    return plain_feature(Kind::duration, rules.is_categorical);
  if (rules.is_categorical && has_large_integers(column))
    return learn_from_values(as_indices(column), rules);
  return plain_feature(Kind::number, rules.is_categorical);
}

}  // namespace bagwood
