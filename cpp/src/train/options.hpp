// The one place where tree options are checked and turned into numbers.
#pragma once

#include <cstddef>

#include "bagwood/train.hpp"
#include "grow/grower.hpp"

namespace bagwood {

/// Throws InvalidData unless the table has a cell, and at most kMaxRows rows.
void check_size(const Table& features);

/// Throws InvalidOption.
void check_n_estimators(std::int64_t trees);

/// Throws TooLarge unless there is memory for so many trees like the first.
void check_forest_memory(const Tree& first, std::size_t trees);

/// For trees that see `rows` rows and `features` of the shape's columns. Throws InvalidOption.
GrowthRules resolve(const TreeOptions& options, const Shape& shape, std::size_t rows,
                    std::size_t features);

/// Which columns are categorical, and which values to keep. Throws InvalidOption.
EncodeOptions resolve_encoding(const ForestOptions& options, const Table& features);

/// Choices that change no result, which tests force.
struct Forced {
  ScanMethod scan_method = ScanMethod::automatic;
  bool drops_values = false;
};

Forest train_with(Forced forced, const Table& features, const Targets& targets,
                  const ForestOptions& options, const Execution& execution);

}  // namespace bagwood
