// The derived features of a forest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagwood/derived.hpp"
#include "bagwood/forest.hpp"

namespace bagwood {

struct DerivedFeatures {
  std::vector<DerivedFeature> features;
  bool has_sums = false;
};

/// Null if the split feature is a column.
inline const DerivedFeature* derived(const Shape& shape, std::size_t feature) {
  return feature < shape.features ? nullptr : &shape.derived->features[feature - shape.features];
}

/// The columns that a split feature reads.
std::vector<std::uint32_t> columns_of(const Shape& shape, std::size_t feature);

/// The shape of the same trees, for a table that has the derived features as further columns.
Shape with_derived_as_columns(Shape shape);

/// Throws InvalidOption if the forest is oblique. `call` needs every split to read one column.
void require_no_sums(const Shape& shape, const char* call);

}  // namespace bagwood
