// Weights that even out a classifier's classes.
#pragma once

#include <cstddef>

namespace bagwood {

/// Replaces each of `classes` total weights by the factor that makes all the totals equal and keeps
/// their sum. A class whose total is 0 gets the factor 0. Some total must be positive.
void balance_class_totals(double* totals, std::size_t classes);

}  // namespace bagwood
