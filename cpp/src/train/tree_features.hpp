// The split features that each tree of a fit draws from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagwood/train.hpp"

namespace bagwood {

/// A member's columns, and the derived features that the options allow and that read only those.
std::vector<std::uint32_t> tree_features(const ForestOptions& options, const Shape& shape,
                                         std::uint64_t member);

/// How many features `max_features` is a share of. Ids do not count, so that they change nothing.
std::size_t count_tree_features(const ForestOptions& options, const Shape& shape);

/// The pool of sums far outnumbers the columns. This lists the features that enter no sum several
/// times, so that a node draws them about as often as it would in a forest that is not oblique.
void keep_share_of_unsummed(std::vector<std::uint32_t>& features, const Shape& shape,
                            std::size_t max_features);

}  // namespace bagwood
