// Finding that some weights are whole multiples of one unit.
//
// Counts are summed exactly, so splits that tie are seen to tie. Rounded weights would break such
// ties by their last bits, and a tree would change when all its weights were multiplied by 1/300.
#pragma once

#include <cstdint>

namespace bagwood {

/// The greatest number of which the weights of these rows are all multiples, up to rounding, and at
/// most `most_units` times. It is 0 if there is none. The weights are positive.
double common_unit(const double* weights, const std::int32_t* rows, int size, double most_units);

/// Divides the weights of these rows by their common unit, and returns it. Weights that have none
/// are divided by a number near 1 and rounded to 44 bits, which likewise leaves no trace of a
/// scale.
double to_common_unit(double* weights, const std::int32_t* rows, int size, double most_units);

}  // namespace bagwood
