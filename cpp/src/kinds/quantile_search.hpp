// The quantiles of the mixture of the leaves that a row reaches.
#pragma once

#include <vector>

#include "kinds/leaf_targets.hpp"
#include "score/batch.hpp"

namespace bagwood {

/// Writes rows by levels: the least target at which a row's distribution reaches each level. A row
/// that no tree takes gets NaN. A row's time grows only with the logarithm of its leaves' sizes.
void find_quantiles(const LeafTargets& leaves, Batch batch, const std::vector<double>& levels,
                    double* quantiles, const Execution& execution);

}  // namespace bagwood
