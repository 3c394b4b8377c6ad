// The one place where tree options are checked and turned into numbers.
#pragma once

#include <cstddef>

#include "bagwood/train.hpp"
#include "grow/grower.hpp"

namespace bagwood {

/// For trees that see `rows` rows and `features` of the shape's columns. Throws InvalidOption.
GrowthRules resolve(const TreeOptions& options, const Shape& shape, std::size_t rows,
                    std::size_t features);

/// train(), with a strategy forced on the search.
Forest train_with(Strategy strategy, const Table& features, const Targets& targets,
                  const ForestOptions& options, const Execution& execution);

}  // namespace bagwood
