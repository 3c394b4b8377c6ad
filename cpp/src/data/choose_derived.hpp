// Which features a fit derives from its columns. It never reads the targets.
#pragma once

#include <cstddef>
#include <vector>

#include "bagwood/derived.hpp"
#include "bagwood/train.hpp"

namespace bagwood {

/// The calendar parts that vary, the numeric orders and the oblique sums that the options ask for.
/// Only the rows that `present` marks with 1 count. Throws InvalidOption.
std::vector<DerivedFeature> choose_derived_features(const Table& table,
                                                    const std::vector<char>& present,
                                                    const ForestOptions& options,
                                                    const Execution& execution);

}  // namespace bagwood
