// Adding up the predictions of the leaves that rows reach.
#pragma once

#include <cstddef>
#include <vector>

#include "score/batch.hpp"
#include "score/shortcuts.hpp"

namespace bagwood {

/// Throws InvalidOption unless the forest can vote so.
void check_voting(const Forest& forest, Voting voting);

class LeafAdder {
 public:
  LeafAdder(const Forest& forest, Voting voting);

  /// `sums` starts at the block's first row, and its rows are `stride` apart.
  void add(const Arrivals& arrivals, double* sums, std::size_t stride) const;

  /// Likewise, times a weight for each of the forest's trees.
  void add_weighted(const Arrivals& arrivals, const double* weights, double* sums,
                    std::size_t stride) const;

 private:
  template <bool Weighted>
  void add_trees(const Arrivals& arrivals, const double* weights, double* sums,
                 std::size_t stride) const;
  template <bool Weighted>
  void add_any(const Arrivals& one_tree, const double* weights, double* sums,
               std::size_t stride) const;

  const Forest& forest_;
  Voting voting_;
  std::size_t width_;
  const Shortcuts* shortcuts_;
  decltype(&baseline::add_leaf_rows) add_leaf_rows_ = nullptr;
};

/// predict(), on the batch's voters. A row with no vote gets NaN.
void average_trees(const Batch& batch, double* predictions, Voting voting,
                   const Execution& execution);

}  // namespace bagwood
