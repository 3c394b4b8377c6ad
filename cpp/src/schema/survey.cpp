#include "schema/survey.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>

#include "schema/number_text.hpp"
#include "schema/values.hpp"

namespace bagwood {
namespace {

using Family = Spelling::Family;

/// Shares of a column are judged on the values with the least hashes. The least of a whole column
/// are among the least of its parts, so the parts' samples together give the same answer.
constexpr std::size_t kSampled = 512;

/// More units than this are not units: "12 Elm", "5 Broadway".
constexpr std::size_t kMostUnits = 4;

constexpr Spelling kWord{Family::other, Spelling::kText};

std::uint64_t hash_of(const Value& value) {
  if (!value.text.empty()) return hash_text(value.text);
  const double number = value.real + static_cast<double>(value.integer) + value.nanoseconds * 1e-9;
  return hash_text({reinterpret_cast<const char*>(&number), sizeof number});
}

/// Indices into `entries`.
std::vector<std::size_t> sample_of(const std::vector<Survey::Entry>& entries) {
  std::vector<std::pair<std::uint64_t, std::size_t>> hashes(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) hashes[i] = {hash_of(*entries[i].value), i};
  std::vector<std::size_t> sample(std::min(kSampled, entries.size()));
  std::nth_element(hashes.begin(), hashes.begin() + static_cast<std::ptrdiff_t>(sample.size()),
                   hashes.end());
  for (std::size_t i = 0; i < sample.size(); ++i) sample[i] = hashes[i].second;
  return sample;
}

bool has_word(const Spelling& spelling) {
  return !spelling.unit.empty() && !spelling.has(Spelling::kSymbol);
}

bool share_a_unit(const std::vector<Survey::Entry>& entries) {
  std::optional<std::string> first;
  for (const Survey::Entry& entry : entries) {
    if (entry.spelling.family != Family::number) continue;
    if (!first) first = unit_key(entry.spelling.unit);
    if (unit_key(entry.spelling.unit) != *first) return false;
  }
  return true;
}

bool has_too_many_units(const std::vector<Survey::Entry>& entries) {
  std::set<std::string> units;
  for (const Survey::Entry& entry : entries) {
    if (has_word(entry.spelling)) units.insert(unit_key(entry.spelling.unit));
    if (units.size() > kMostUnits) return true;
  }
  return false;
}

/// A buffer's type settles all but whether it is empty, has missing values, or has large integers.
std::vector<std::size_t> deciding_rows_of_buffer(const RawColumn& column) {
  if (column.holds == RawColumn::Holds::numbers && has_large_integers(column)) {
    return deciding_rows(as_indices(column));
  }
  std::vector<std::size_t> rows;
  std::size_t wanted[2] = {4 * kManyValues, 1};  // Rows that are present, and missing.
  for (std::size_t row = 0; row < column.rows && wanted[0] + wanted[1] > 0; ++row) {
    std::size_t& left = wanted[static_cast<int>(is_missing_at(column, row))];
    if (left == 0) continue;
    --left;
    rows.push_back(row);
  }
  return rows;
}

}  // namespace

Survey::Survey(const RawColumn& column) {
  const std::vector<std::size_t> firsts = first_rows(column);
  has_missing_ = firsts.back() < column.rows;
  for (std::size_t i = 0; i < column.values.size(); ++i) {
    if (firsts[i] == column.rows) continue;
    const Spelling spelling = spelling_of(column.values[i]);
    if (spelling.family != Family::missing) entries_.push_back({&column.values[i], spelling});
    has_missing_ = has_missing_ || spelling.family == Family::missing;
  }
  const bool has_one_unit = share_a_unit(entries_);
  for (Entry& entry : entries_) {
    if (!has_one_unit && entry.spelling.has(Spelling::kMayBeCode)) entry.spelling = kWord;
  }
  const bool words_are_names = has_too_many_units(entries_);
  for (Entry& entry : entries_) {
    if (words_are_names && has_word(entry.spelling)) entry.spelling = kWord;
    Totals& totals = totals_[static_cast<int>(entry.spelling.family)];
    ++totals.count;
    totals.any |= entry.spelling.traits;
    totals.all &= entry.spelling.traits;
  }
}

bool Survey::is_nearly_all(Family family) const {
  if (count(family) < kManyValues) return false;
  if (entries_.size() - count(family) - count(Family::marker) <= 3) return true;
  const std::vector<std::size_t> sample = sample_of(entries_);
  const auto strays = std::count_if(sample.begin(), sample.end(), [&](std::size_t i) {
    return entries_[i].spelling.family != family && entries_[i].spelling.family != Family::marker;
  });
  return static_cast<std::size_t>(strays) <= sample.size() / 10;
}

std::vector<std::size_t> deciding_rows(const RawColumn& column) {
  if (column.holds != RawColumn::Holds::indices) return deciding_rows_of_buffer(column);
  const std::vector<std::size_t> firsts = first_rows(column);
  std::vector<std::size_t> rows;
  const auto keep = [&](const Value* value) {
    rows.push_back(firsts[value - column.values.data()]);
  };
  std::unordered_map<std::string, std::size_t> seen;
  for (const Value& value : column.values) {
    const bool is_used = firsts[&value - column.values.data()] < column.rows;
    if (is_used && ++seen[spelling_of(value).signature()] <= kManyValues) keep(&value);
  }
  const Survey survey(column);
  for (const std::size_t i : sample_of(survey.entries())) keep(survey.entries()[i].value);
  if (firsts.back() < column.rows) rows.push_back(firsts.back());
  std::sort(rows.begin(), rows.end());
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return rows;
}

}  // namespace bagwood
