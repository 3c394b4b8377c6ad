// The training targets in each leaf of a regression forest, and the quantiles that they give.
#pragma once

#include <cstdint>
#include <vector>

#include "score/batch.hpp"

namespace bagwood {

struct LeafTargets {
  struct Entry {
    std::uint32_t rank;   ///< An index into `targets`.
    std::uint32_t count;  ///< How often the tree drew that row.
  };

  struct OfTree {
    std::vector<std::uint32_t> starts;  ///< Each leaf's first entry, by payload, and then the end.
    std::vector<Entry> entries;

    /// By leaf: a rank if all its targets are equal, as most are, and else kSeveral plus the leaf.
    std::vector<std::uint32_t> briefs;

    void write_briefs(const std::vector<double>& sorted_targets);
  };

  static constexpr std::uint32_t kSeveral = 1U << 31;

  std::vector<double> targets;  ///< One for each row, ascending.
  std::vector<double> weights;  ///< By rank; empty if they are all 1.
  std::vector<OfTree> trees;

  /// Added to each half of an interval before it is stretched, so that none is empty.
  double least_half_width = 0;
  std::vector<double> stretches;  ///< Ascending: what each out-of-bag row needed to be covered.
};

/// Writes rows by levels. A row that no tree takes gets NaN.
void find_quantiles(const LeafTargets& leaves, Batch batch, const std::vector<double>& levels,
                    double* quantiles, const Execution& execution);

}  // namespace bagwood
