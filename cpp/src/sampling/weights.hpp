// Checking the caller's weights.
#pragma once

#include <cmath>
#include <cstddef>

#include "bagwood/error.hpp"
#include "base/check.hpp"

namespace bagwood {

/// Null passes. Otherwise each must be finite and not negative, and one must be positive.
inline void check_weights(const double* weights, std::size_t rows) {
  if (weights == nullptr) return;
  double total = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const double weight = weights[row];
    require<InvalidData>(std::isfinite(weight), "Input sample_weight contains ",
                         std::isnan(weight) ? "NaN" : "infinity", " at row ", row);
    require<InvalidData>(weight >= 0, "Negative values in data passed to sample_weight: ", weight,
                         " at row ", row);
    total += weight;
  }
  require<InvalidData>(total > 0, "Sample weights must contain at least one non-zero number, but ",
                       "sample_weight is all zero");
  require<InvalidData>(total < 1e290, "The sum of sample_weight must be below 1e290");
}

}  // namespace bagwood
