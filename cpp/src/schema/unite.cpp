// Features made of other features and of new values: for merges, warm starts and tables in parts.

#include <algorithm>
#include <deque>
#include <tuple>

#include "base/check.hpp"
#include "schema/encoder.hpp"
#include "schema/learn.hpp"

namespace bagwood {
namespace {

using Kind = Feature::Kind;

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

struct Name {
  std::string_view text;
  std::string_view trimmed;  ///< With plain spaces for no-break ones.
  std::uint64_t prefix;      ///< What it sorts by first, which settles most comparisons.
  bool is_number;
  std::size_t list;

  /// `copies` keeps any text that it makes.
  Name(std::string_view name, Kind kind, std::size_t of_list, std::deque<std::string>& copies)
      : text(name), trimmed(trim(name)), prefix(0), is_number(false), list(of_list) {
    if (trimmed.find(kNoBreakSpace) != std::string_view::npos) {
      std::string& plain = copies.emplace_back(trimmed);
      for (std::size_t at = 0; (at = plain.find(kNoBreakSpace, at)) != std::string::npos;) {
        plain.replace(at, kNoBreakSpace.size(), " ");
      }
      trimmed = plain;
    }
    if (const auto number = kind == Kind::digits ? number_of_digits(trimmed) : std::nullopt) {
      prefix = static_cast<std::uint64_t>(*number);
      is_number = true;
      return;
    }
    for (std::size_t i = 0; i < 8; ++i) {
      prefix = prefix << 8 | (i < trimmed.size() ? trimmed[i] & 0xFFU : 0);
    }
  }

  bool is_same_category(const Name& other) const {
    return is_number == other.is_number && prefix == other.prefix &&
           (is_number || trimmed == other.trimmed);
  }

  /// Numbers come first. Among the spellings of one category, the shortest does.
  friend bool operator<(const Name& a, const Name& b) {
    if (a.is_number != b.is_number) return a.is_number;
    if (a.prefix != b.prefix) return a.prefix < b.prefix;
    if (!a.is_number && a.trimmed != b.trimmed) return a.trimmed < b.trimmed;
    return std::make_tuple(a.text.size(), a.text) < std::make_tuple(b.text.size(), b.text);
  }
};

/// Of the spellings of one category: whether some list tells two of them apart.
using AreDistinct = bool (*)(const Name*, const Name*);

bool share_a_list(const Name* first, const Name* last) {
  std::vector<std::size_t> lists;
  for (const Name* name = first; name != last; ++name) lists.push_back(name->list);
  std::sort(lists.begin(), lists.end());
  return std::adjacent_find(lists.begin(), lists.end()) != lists.end();
}

bool differ_beyond_padding(const Name* first, const Name* last) {
  return std::any_of(first, last, [&](const Name& name) { return name.trimmed != first->trimmed; });
}

void sort_unique(std::vector<std::string>& texts) {
  std::sort(texts.begin(), texts.end());
  texts.erase(std::unique(texts.begin(), texts.end()), texts.end());
}

void set_names(Feature& feature, std::vector<Name> names, AreDistinct are_distinct) {
  std::sort(names.begin(), names.end());
  std::vector<std::string> categories;
  const Name* const end = names.data() + names.size();
  for (const Name *first = names.data(), *last = first; first != end; first = last) {
    while (last != end && last->is_same_category(*first)) ++last;
    const bool keeps_all = last - first > 1 && are_distinct(first, last);
    for (const Name* name = first; name != last; ++name) {
      if (name != first && name->text == name[-1].text) continue;
      (name == first || keeps_all ? categories : feature.other_spellings).emplace_back(name->text);
    }
  }
  require<ColumnError>(categories.size() <= kMaxCategories, "has ", categories.size(),
                       " categories; the limit is ", kMaxCategories);
  feature.categories = std::move(categories);
  sort_unique(feature.other_spellings);
}

bool has_named_categories(const Feature& feature) {
  return feature.is_categorical && (feature.kind == Kind::text || feature.kind == Kind::digits);
}

/// What both say, or what the one that knows says. Where they disagree, nothing is known.
template <class T>
void agree(T& united, const T& other, const T& unknown, bool& has_disagreed) {
  has_disagreed = has_disagreed || (united != unknown && other != unknown && united != other);
  united = has_disagreed ? unknown : (united != unknown ? united : other);
}

void unite_notations(Feature& united, const std::vector<const Feature*>& features) {
  Notation& all = united.notation;
  bool marks_differ = false;
  bool orders_differ = false;
  bool units_differ = false;
  for (const Feature* feature : features) {
    const Notation& own = feature->notation;
    agree(all.decimal_mark, own.decimal_mark, char{0}, marks_differ);
    agree(all.date_order, own.date_order, DateOrder::unknown, orders_differ);
    agree(all.unit, own.unit, std::string(), units_differ);
    all.was_text = all.was_text || own.was_text;
    all.keeps_na = all.keeps_na || own.keeps_na;
    all.has_written_offsets = all.has_written_offsets || own.has_written_offsets;
    all.has_mixed_offsets =
        all.has_mixed_offsets || own.has_mixed_offsets || feature->zone != united.zone;
  }
  require<ColumnError>(!units_differ, "is in another unit in one model");
  if (all.has_mixed_offsets) united.zone = {};
}

Feature unite_features(const std::vector<const Feature*>& features) {
  Feature united = *features.front();
  std::vector<const std::vector<std::string>*> lists;
  for (const Feature* feature : features) {
    if (has_named_categories(united) && has_named_categories(*feature)) {
      united.kind = std::max(united.kind, feature->kind);  // Digits can stand beside other text.
      united.other_spellings.insert(united.other_spellings.end(), feature->other_spellings.begin(),
                                    feature->other_spellings.end());
      lists.push_back(&feature->categories);
      continue;
    }
    require<ColumnError>(
        feature->kind == united.kind && feature->categories == united.categories &&
            feature->is_categorical == united.is_categorical,
        "is of another kind, or has its categories in another order, in one model");
  }
  unite_notations(united, features);
  if (!lists.empty()) set_categories(united, lists);
  return united;
}

}  // namespace

void set_categories(Feature& feature, const std::vector<const std::vector<std::string>*>& lists) {
  std::vector<Name> names;
  std::deque<std::string> copies;
  for (std::size_t list = 0; list < lists.size(); ++list) {
    for (const std::string& name : *lists[list])
      names.emplace_back(name, feature.kind, list, copies);
  }
  set_names(feature, std::move(names), share_a_list);
}

void set_categories(Feature& feature, const std::vector<const Value*>& values) {
  std::vector<Name> names;
  names.reserve(values.size());
  std::deque<std::string> formatted;
  for (const Value* value : values) {
    const bool is_text = value->type == Value::Type::text;
    const Name name(is_text ? value->text : formatted.emplace_back(name_of(*value)), feature.kind,
                    0, formatted);
    const bool is_missing =
        name.trimmed.empty() || (!feature.notation.keeps_na && is_na(name.trimmed));
    if (!is_missing) names.push_back(name);
  }
  set_names(feature, std::move(names), differ_beyond_padding);
}

ColumnEncoder gain_categories(const ColumnEncoder& known, const RawColumn& column) {
  if (!has_named_categories(known.feature())) return known;
  if (column.holds != RawColumn::Holds::indices) {
    known.state().encode(column, OnUnknown::missing);  // It refuses numbers in place of words.
    return gain_categories(known, as_indices(column));
  }
  const CategoryIndex& categories = known.state().categories;
  const std::vector<std::size_t> firsts = first_rows(column);
  std::vector<const Value*> values;
  for (std::size_t i = 0; i < column.values.size(); ++i) {
    const Value& value = column.values[i];
    if (firsts[i] == column.rows || value.type == Value::Type::missing) continue;
    const bool is_text = value.type == Value::Type::text;
    if (!(is_text ? categories.find_trimmed(value.text) : categories.find_typed(value))) {
      values.push_back(&value);
    }
  }
  Feature added{"", known.feature().kind, {}, true, {}, known.feature().notation};
  set_categories(added, values);
  return added.categories.empty() ? known
                                  : ColumnEncoder(unite_features({&known.feature(), &added}));
}

ColumnEncoder unite(const std::vector<ColumnEncoder>& columns, const std::string& subject) {
  require<InvalidData>(!columns.empty(), "There are no columns to unite");
  const ColumnEncoder* first = &columns.front();
  std::vector<const Feature*> features;
  for (const ColumnEncoder& column : columns) {
    const Feature& feature = column.feature();
    if (feature.kind == Kind::empty || (!features.empty() && read_alike(feature, *features.back())))
      continue;
    if (features.empty()) first = &column;
    features.push_back(&feature);
  }
  try {
    return features.size() <= 1 ? *first : ColumnEncoder(unite_features(features));
  } catch (const ColumnError& error) {
    fail<InvalidData>(subject, " ", error.what(), ".");
  }
}

}  // namespace bagwood
