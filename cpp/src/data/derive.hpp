// Computing derived features from the cells of a dense table.
#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "bagwood/execution.hpp"
#include "bagwood/table.hpp"
#include "base/memory.hpp"
#include "data/cells.hpp"
#include "model/derived.hpp"

namespace bagwood {

/// The most rows that derive() takes at a time.
inline constexpr std::size_t kDerivedRows = 128;

/// Writes the feature's value in `count` rows from `first`. Each is finite or NaN.
void derive(const DerivedFeature& feature, const Table& table, std::size_t first, std::size_t count,
            float* values);

/// Adds a column to `columns` for each derived feature. `memory` keeps their values.
void append_derived_columns(Span<DerivedFeature> features, const Table& table,
                            const Execution& execution, std::vector<Column>& columns,
                            std::vector<Buffer<float>>& memory);

/// A finite float, or NaN.
inline float to_derived_value(double value) {
  constexpr double kMost = std::numeric_limits<float>::max();
  return static_cast<float>(value > kMost ? kMost : (value < -kMost ? -kMost : value));
}

/// The exact value of a split feature, where column c is read in the row that row_of(c) gives.
template <class RowOf>
Number mixed_feature_value(const Table& table, const Shape& shape, std::size_t feature,
                           const RowOf& row_of) {
  const DerivedFeature* own = derived(shape, feature);
  if (own == nullptr) return number_at(table, row_of(feature), feature);
  if (own->kind != DerivedFeature::Kind::sum) {
    float value = 0;
    derive(*own, table, row_of(own->terms[0].column), 1, &value);
    return Number::of(value);
  }
  double sum = 0;
  for (const DerivedFeature::Term& term : own->terms) {
    sum += (number_at(table, row_of(term.column), term.column).high - term.centre) * term.scale;
  }
  return Number::of(to_derived_value(sum));
}

/// The exact value of a split feature in one row; `high` is NaN if it is missing.
inline Number feature_value(const Table& table, const Shape& shape, std::size_t row,
                            std::size_t feature) {
  return mixed_feature_value(table, shape, feature, [row](std::size_t) { return row; });
}

}  // namespace bagwood
