// How much the other columns say about the target, beside one with many levels.
//
// They are all that a tree has for a level that it never saw. So this decides how many levels are
// worth hiding, for the tree to learn them.
#pragma once

#include <cstdint>
#include <vector>

#include "data/level_census.hpp"
#include "split/in_bag_sample.hpp"

namespace bagwood {

/// A rough share of the targets' variance among some rows, from a few bins of each column alone and
/// of pairs of columns. The search stops at `enough`, which is the most that it returns.
double explained_by_others(const InBagSample& data, const LevelCensus& own,
                           const std::vector<std::int32_t>& rows, std::vector<double> targets,
                           double enough);

}  // namespace bagwood
