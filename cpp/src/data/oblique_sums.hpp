// The sums of columns that an oblique forest may split on.
//
// One pool of sums serves all the trees, so each sum is ranked once in training and computed once
// for a row in scoring. A sum takes two to four columns, and its direction is random after those
// columns have been whitened. Where columns are strongly correlated, it is thus as likely to follow
// their small differences as the large part that they share.
#pragma once

#include <cstdint>
#include <vector>

#include "bagwood/derived.hpp"
#include "bagwood/table.hpp"
#include "base/parallel.hpp"

namespace bagwood {

/// Sums of `columns`, scaled on the rows that `present` marks with 1. There are none unless two of
/// the columns vary.
std::vector<DerivedFeature> draw_sums(const Table& table, const std::vector<char>& present,
                                      const std::vector<std::uint32_t>& columns, std::uint64_t seed,
                                      Worker& worker);

}  // namespace bagwood
