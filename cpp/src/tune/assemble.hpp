// Turning a blend's members into one forest.
#pragma once

#include <vector>

#include "tune/boosting.hpp"

namespace bagwood {

/// A model whose scores are the sum of three parts.
struct Parts {
  std::vector<double> offsets;  ///< One for each score.

  /// Trees of plain forests. Each adds `bagged_weight` times its prediction.
  std::vector<std::shared_ptr<const Tree>> bagged;
  double bagged_weight = 1;

  /// Each adds `boosted_weight` times its steps. Their splits are packed for `boosted_shape`.
  std::vector<BoostedTree> boosted;
  double boosted_weight = 1;
  Shape boosted_shape;
};

/// The weights are folded into the leaves, and the offsets into a tree of one leaf, so that the
/// result is scored, explained and exported as any other forest is.
Forest assemble(const Problem& problem, Parts parts, const Execution& execution);

/// The same forest with no sums among its derived features. No tree may split on one.
Forest without_sums(const Forest& forest);

}  // namespace bagwood
