// Growing one tree on several threads. On two, that is 1.5 to 1.7 times as fast as on one.
#pragma once

#include <cstddef>
#include <memory>

#include "grow/grower.hpp"

namespace bagwood {

/// Whether that is possible and worth it. Best-first growth takes one split at a time.
bool suits_team(const TrainingSet& set, const GrowthRules& rules);

/// The same bits as Grower::grow(), since a node's draws depend on its parent's key alone. Large
/// nodes are split one to a thread, and smaller ones are grown to the end. The others are stopped
/// when `leader`, the calling thread, is.
std::shared_ptr<const Tree> grow_in_team(const TrainingSet& set, const GrowthRules& rules,
                                         const TreeSample& sample, std::size_t threads,
                                         Worker& leader);

}  // namespace bagwood
