// Adding up the predictions of the leaves that rows reach.
#pragma once

#include <cstddef>
#include <vector>

#include "score/batch.hpp"

namespace bagwood {

/// Throws InvalidOption unless the forest can vote so.
void check_voting(const Forest& forest, Voting voting);

class LeafAdder {
 public:
  LeafAdder(const Forest& forest, Voting voting)
      : forest_(forest), voting_(voting), width_(forest.shape().width()) {}

  /// `sums` starts at the block's first row, and its rows are `stride` apart.
  void add(const Arrivals& arrivals, double* sums, std::size_t stride);

 private:
  const Forest& forest_;
  Voting voting_;
  std::size_t width_;
};

/// predict(), on the batch's voters. A row with no vote gets NaN.
void average_trees(const Batch& batch, double* predictions, Voting voting,
                   const Execution& execution);

}  // namespace bagwood
