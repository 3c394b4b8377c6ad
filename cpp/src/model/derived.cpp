#include "model/derived.hpp"

#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "bagwood/error.hpp"
#include "bagwood/table.hpp"
#include "base/check.hpp"
#include "model/categories.hpp"

namespace bagwood {
namespace {

void check_feature(const DerivedFeature& feature, const Shape& shape) {
  using Kind = DerivedFeature::Kind;
  require<InvalidData>(feature.kind <= Kind::sum, "A derived feature is of no known kind");
  require<InvalidData>(
      feature.kind == Kind::sum ? !feature.terms.empty() : feature.terms.size() == 1,
      "A derived feature has ", feature.terms.size(), " terms");
  require<InvalidData>(feature.is_calendar_part() == (feature.zone != nullptr),
                       "Calendar parts, and no other derived features, need a time zone");
  for (const DerivedFeature::Term& term : feature.terms) {
    require<InvalidData>(term.column < shape.features, "There is no column ", term.column,
                         " to derive a feature from");
    require<InvalidData>(std::isfinite(term.centre) && std::isfinite(term.scale),
                         "The terms of a derived feature must be finite");
  }
}

}  // namespace

const char* name_of(DerivedFeature::Kind kind) {
  constexpr std::array kNames{"weekday",     "month",         "day_of_month", "day_of_year",
                              "time_of_day", "numeric_order", "is_missing",   "sum"};
  return kNames.at(static_cast<std::size_t>(kind));
}

const std::vector<DerivedFeature>& Shape::derived_features() const {
  static const std::vector<DerivedFeature> none;
  return derived ? derived->features : none;
}

void Shape::set_derived_features(std::vector<DerivedFeature> all) {
  require<InvalidData>(all.empty() || features + all.size() <= kMaxColumns, "There are ",
                       features + all.size(), " columns and derived features; the limit is ",
                       kMaxColumns);
  require<InvalidData>(all.empty() || !rounds_to_float,
                       "A forest that rounds its input cannot have derived features");
  auto made = std::make_shared<DerivedFeatures>();
  std::set<const TimeZone*> zones{nullptr};
  for (const DerivedFeature& feature : all) {
    check_feature(feature, *this);
    require<InvalidData>(!zones.insert(feature.zone.get()).second || feature.zone->is_valid(),
                         "The time zone of a calendar part is not valid");
    made->has_sums = made->has_sums || feature.kind == DerivedFeature::Kind::sum;
  }
  made->features = std::move(all);
  derived = made->features.empty() ? nullptr : std::move(made);
  set_category_values(category_values());  // Their tables have an entry for each split feature.
}

std::size_t Shape::split_features() const {
  return features + (derived ? derived->features.size() : 0);
}

std::size_t Shape::column_of(std::size_t feature) const {
  return feature < features ? feature : derived->features[feature - features].terms[0].column;
}

bool Shape::is_oblique() const { return derived && derived->has_sums; }

std::vector<std::uint32_t> columns_of(const Shape& shape, std::size_t feature) {
  const DerivedFeature* own = derived(shape, feature);
  if (own == nullptr) return {static_cast<std::uint32_t>(feature)};
  std::vector<std::uint32_t> columns;
  columns.reserve(own->terms.size());
  for (const DerivedFeature::Term& term : own->terms) columns.push_back(term.column);
  return columns;
}

Shape with_derived_as_columns(Shape shape) {
  shape.features = shape.split_features();
  shape.derived = nullptr;
  return shape;
}

void require_no_sums(const Shape& shape, const char* call) {
  require<InvalidOption>(!shape.is_oblique(), call,
                         " cannot be exact for an oblique forest, because a split on a sum of "
                         "columns belongs to no one column. Use permutation importances or "
                         "partial dependence, or fit a forest that is not oblique");
}

}  // namespace bagwood
