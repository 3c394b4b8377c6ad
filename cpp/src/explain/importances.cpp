#include <algorithm>
#include <numeric>
#include <utility>

#include "bagwood/inspect.hpp"
#include "base/parallel.hpp"
#include "model/unpack.hpp"

namespace bagwood {
namespace {

using Shares = std::vector<std::pair<std::uint32_t, double>>;

/// The features that decrease a tree's impurity, each with its share. `sums` is all 0 before and
/// after.
Shares tree_importances(const Tree& tree, const Shape& shape, std::vector<double>& sums) {
  const std::vector<PlainNode> nodes = unpack(tree, shape, Predictions::drop).nodes;
  const auto risk = [&](std::size_t index) {
    const Statistics& statistics = nodes[index].statistics;
    return statistics.weight / nodes[0].statistics.weight * statistics.impurity;
  };
  Shares shares;
  double total = 0;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const PlainNode& node = nodes[index];
    if (node.is_leaf()) continue;
    const double decrease = risk(index) - (risk(index + 1) + risk(node.right));
    if (!(decrease > 0)) continue;
    if (sums[node.condition.feature] == 0) shares.emplace_back(node.condition.feature, 0);
    sums[node.condition.feature] += decrease;
    total += decrease;
  }
  for (auto& [feature, share] : shares) share = std::exchange(sums[feature], 0) / total;
  return shares;
}

}  // namespace

std::vector<double> feature_importances(const Forest& forest, const Execution& execution) {
  const std::size_t features = forest.shape().features;
  std::vector<Shares> per_tree(forest.size());
  const double nanoseconds = 30.0 * static_cast<double>(forest.size() * forest.tree(0).nodes.size);
  run_parallel(forest.size(), threads_for(nanoseconds, execution), execution, [&](Worker& worker) {
    std::vector<double> sums(features);
    for (std::size_t index = 0; worker.next(index);) {
      per_tree[index] = tree_importances(forest.tree(index), forest.shape(), sums);
    }
  });

  std::vector<double> importances(features);
  for (const Shares& shares : per_tree) {
    for (const auto& [feature, share] : shares) importances[feature] += share;
  }
  const double total = std::accumulate(importances.begin(), importances.end(), 0.0);
  if (total > 0) {
    for (double& importance : importances) importance /= total;
  }
  return importances;
}

}  // namespace bagwood
