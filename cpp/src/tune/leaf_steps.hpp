// What a boosted tree adds to the scores of the rows in each leaf.
//
// It is a Newton step on the squared error or the log loss. Each node's step is shrunk toward its
// parent's, so a deep tree acts as a shallow one where its leaves have too few rows to differ.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tune/router.hpp"

namespace bagwood {

/// The loss's derivatives by one score, added up over a node's rows.
struct Derivatives {
  double residual = 0;   ///< The first, with its sign reversed.
  double curvature = 0;  ///< The second.
};

/// What a leaf adds to one score.
struct Step {
  std::uint32_t column;
  double size;
};

struct StepRules {
  std::size_t width;  ///< The scores that are fitted: 1 for regression, and for two classes.
  double rate;        ///< The share of the step that is taken.
  double shrinkage;   ///< The curvature that the parent's step counts for.

  /// By feature, or empty. Constraints need a width of 1.
  const std::vector<int>& monotonic;
};

/// A leaf changes the scores of only a few classes, which keeps it small and quick to add.
std::size_t steps_per_leaf(std::size_t width);

/// Gives steps_per_leaf() steps for each node, by ascending column; an inner node's mean nothing.
/// `sums` has `width` entries for each node, of which the leaves' are filled in. What each split
/// gained is added to `gains`, by feature.
std::vector<Step> find_steps(const std::vector<RoutedNode>& nodes, std::vector<Derivatives>& sums,
                             const StepRules& rules, std::vector<double>& gains);

}  // namespace bagwood
