// Minimal cost-complexity pruning (Breiman, Friedman, Olshen and Stone, 1984).
#pragma once

#include "bagwood/inspect.hpp"
#include "model/unpack.hpp"

namespace bagwood {

/// Makes a leaf of the weakest link, again and again, while its decrease in impurity per added
/// leaf is at most `alpha`. Returns the steps taken, after the unpruned tree's.
PruningPath prune(PlainTree& tree, double alpha);

}  // namespace bagwood
