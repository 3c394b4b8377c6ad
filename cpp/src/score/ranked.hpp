// Scoring a large batch on columns whose thresholds are no floats, such as timestamps.
//
// Each such split is an overflow node, which costs as much as a whole walk. So the column's
// thresholds and its cells are both replaced by their ranks among the thresholds, for the length of
// one call. Without that, 100,000 rows take 2.8 times as long on 50 trees that mostly split on
// seconds since 1970.
#pragma once

#include <optional>
#include <vector>

#include "bagwood/execution.hpp"
#include "bagwood/forest.hpp"
#include "bagwood/table.hpp"
#include "base/memory.hpp"

namespace bagwood {

/// A forest and a table in which each row reaches the same leaves as in the originals.
struct RankedBatch {
  Forest forest;
  Table table;
  std::vector<Buffer<float>> ranks;  ///< The columns that `table` has of its own.
};

/// Empty if ranking would not repay its cost.
std::optional<RankedBatch> rank_thresholds(const Forest& forest, const Table& table,
                                           const Execution& execution);

}  // namespace bagwood
