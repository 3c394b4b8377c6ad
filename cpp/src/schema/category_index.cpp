#include "schema/category_index.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "schema/number_text.hpp"
#include "schema/time_text.hpp"

namespace bagwood {
namespace {

/// pandas writes the ends of an interval as floats as soon as its column has a missing value.
std::optional<std::string> plain_interval(std::string_view text) {
  const std::size_t comma = text.find(',');
  if (comma == std::string_view::npos || (text.front() != '(' && text.front() != '[') ||
      (text.back() != ')' && text.back() != ']')) {
    return std::nullopt;
  }
  const auto low = parse_plain_number(trim(text.substr(1, comma - 1)));
  const auto high = parse_plain_number(trim(text.substr(comma + 1, text.size() - comma - 2)));
  if (!low || !high) return std::nullopt;
  return text.front() + format_number(low->high) + ", " + format_number(high->high) + text.back();
}

/// What stays of a name when a reader or a person writes it again.
std::string fold(std::string_view trimmed) {
  if (auto interval = plain_interval(trimmed)) return std::move(*interval);
  const std::string_view whole = trimmed.substr(0, trimmed.find('.'));
  if (trimmed.substr(whole.size()) == ".0" && is_digits(whole)) return std::string(whole);
  return fold_case(trimmed);
}

/// The number or time that a category's name is, or else a missing value.
Value parse(std::string_view name) {
  const std::string_view text = trim(name);
  if (parse_plain_number(text)) return {Value::Type::decimal, 0, 0, 0, text};
  if (const auto truth = parse_boolean(text)) return Value::of_integer(static_cast<int>(*truth));
  if (const auto date = scan_date(text)) return date->value(DateOrder::unknown).value_or(Value{});
  const auto duration = scan_duration(text);
  return duration ? duration->value : Value{};
}

}  // namespace

std::optional<double> number_of_digits(std::string_view trimmed) {
  if (!is_digits(trimmed)) return std::nullopt;
  double number = 0;
  for (const char digit : trimmed) number = 10 * number + (digit - '0');
  return number < kExactIntegers ? std::optional(number) : std::nullopt;
}

void CategoryIndex::Table::add(std::string_view text, std::size_t category) {
  const std::uint32_t number = texts_.add(text);
  if (number < categories_.size()) {
    categories_[number] = kSeveral;
  } else {
    categories_.push_back(static_cast<std::uint32_t>(category));
  }
}

void CategoryIndex::Table::add_copy(std::string text, std::size_t category) {
  add(copies_.emplace_back(std::move(text)), category);
}

std::uint32_t CategoryIndex::Table::find(std::string_view text) const {
  const std::uint32_t number = texts_.find(text);
  return number == TextIndex::kAbsent ? number : categories_[number];
}

const CategoryIndex::Exact& CategoryIndex::exact() const {
  std::call_once(has_exact_, [this] {
    Exact& made = exact_.emplace();
    double greatest = -1;
    for (std::size_t i = 0; i < feature_.categories.size(); ++i) {
      made.table.add(feature_.categories[i], i);
      auto number = static_cast<double>(i);
      if (feature_.kind == Feature::Kind::digits) {
        // Digits are in numeric order, and of "7" and "07" only the first stands for 7.
        const double own = number_of_digits(trim(feature_.categories[i])).value_or(-1);
        number = own > greatest ? own : -1 - number;
        greatest = std::max(greatest, own);
      }
      made.numbers.push_back(number);
    }
  });
  return *exact_;  // NOLINT(bugprone-unchecked-optional-access)
}

const CategoryIndex::Loose& CategoryIndex::loose() const {
  std::call_once(has_loose_, [this] {
    Loose& made = loose_.emplace();
    for (std::size_t i = 0; i < feature_.categories.size(); ++i) {
      const std::string_view name = feature_.categories[i];
      const std::string_view trimmed = trim(name);
      if (trimmed != name) made.trimmed.add(trimmed, i);
      std::string folded = fold(trimmed);
      if (folded != name) made.folded.add_copy(std::move(folded), i);
    }
  });
  return *loose_;  // NOLINT(bugprone-unchecked-optional-access)
}

CategoryIndex::Parsed CategoryIndex::parsed_of(const Value& value, std::size_t category) {
  if (!is_number(value)) {
    const Number time =
        nanoseconds_of(value.integer - value.utc_offset.value_or(0), value.nanoseconds);
    return {value.type, time.high, time, category};
  }
  const Number number = number_of(value);
  const bool is_whole = number.high == std::floor(number.high);
  return {Value::Type::real, is_whole ? number.high : static_cast<float>(number.high), number,
          category};
}

const std::vector<CategoryIndex::Parsed>& CategoryIndex::parsed() const {
  std::call_once(has_parsed_, [this] {
    std::vector<Parsed> made;
    for (std::size_t i = 0; i < feature_.categories.size(); ++i) {
      const Value value = parse(feature_.categories[i]);
      if (value.type != Value::Type::missing) made.push_back(parsed_of(value, i));
    }
    std::stable_sort(made.begin(), made.end());
    parsed_ = std::move(made);
  });
  return parsed_;
}

CategoryIndex::Found CategoryIndex::only_one(const Table& table, std::string_view key) const {
  const std::uint32_t unchanged = exact().table.find(key);
  const std::uint32_t changed = table.find(key);
  const std::uint32_t found = std::min(unchanged, changed);
  const bool is_alone = std::max(unchanged, changed) == TextIndex::kAbsent;
  return is_alone && found < Table::kSeveral ? Found(found) : std::nullopt;
}

CategoryIndex::Found CategoryIndex::find_trimmed(std::string_view text) const {
  const std::uint32_t found = exact().table.find(text);
  return found < Table::kSeveral ? found : only_one(loose().trimmed, trim(text));
}

CategoryIndex::Found CategoryIndex::find_text(std::string_view text) const {
  if (const Found found = find_trimmed(text)) return found;
  if (!is_utf8(text)) return find_text(escape_invalid(text));
  const std::string_view trimmed = trim(text);
  if (is_na(trimmed)) return std::nullopt;  // It is missing, and not the category "Na".
  const Found found = only_one(loose().folded, fold(trimmed));
  if (found || feature_.notation.was_text) return found;
  const Value value = parse(trimmed);
  return value.type == Value::Type::missing ? std::nullopt : find_typed(value);
}

CategoryIndex::Found CategoryIndex::find_typed(const Value& value) const {
  const std::string name = name_of(value);
  if (const std::uint32_t found = exact().table.find(name); found < Table::kSeveral) return found;
  const Parsed wanted = parsed_of(value, 0);
  const auto [first, last] = std::equal_range(parsed().begin(), parsed().end(), wanted);
  std::vector<std::size_t> equal;
  std::vector<std::size_t> rounded;
  for (auto one = first; one != last; ++one) {
    if (one->number <= wanted.number && wanted.number <= one->number) {
      equal.push_back(one->category);
    } else if (wanted.coarse != std::floor(wanted.coarse) &&
               (one->number.is_float() || wanted.number.is_float())) {
      rounded.push_back(one->category);
    }
  }
  const std::vector<std::size_t>& alike = equal.empty() ? rounded : equal;
  if (alike.size() > 1) {
    fail<ColumnError>("has the number ", name, ", which could be any of ",
                      quote(feature_.categories[alike[0]]), " and ",
                      quote(feature_.categories[alike[1]]), ". Read it as text");
  }
  return alike.empty() ? std::nullopt : Found(alike[0]);
}

bool CategoryIndex::has_type_of(const Value& value) const {
  const Value::Type type = is_number(value) ? Value::Type::real : value.type;
  const auto found =
      std::lower_bound(parsed().begin(), parsed().end(), Parsed{type, -kInfinity, {}, 0});
  return found != parsed().end() && found->type == type;
}

CategoryIndex::Found CategoryIndex::find_number(double number) const {
  if (feature_.kind == Feature::Kind::digits && number >= 0) {
    const auto [first, last] = std::equal_range(parsed().begin(), parsed().end(),
                                                Parsed{Value::Type::real, number, {}, 0});
    const auto found = std::find_if(
        first, last, [&](const Parsed& one) { return this->number(one.category) == number; });
    return found == last ? std::nullopt : Found(found->category);
  }
  const double index = feature_.kind == Feature::Kind::digits ? -1 - number : number;
  if (!(index >= 0 && index < static_cast<double>(feature_.categories.size()))) return std::nullopt;
  const auto category = static_cast<std::size_t>(index);
  return this->number(category) == number ? Found(category) : std::nullopt;
}

}  // namespace bagwood
