#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "bagwood/inspect.hpp"
#include "base/parallel.hpp"
#include "model/derived.hpp"
#include "model/unpack.hpp"

namespace bagwood {
namespace {

using Shares = std::vector<std::pair<std::uint32_t, double>>;

/// For each split of a regression tree whose targets are so small that their squares vanish, the
/// decrease in squared error, from its children's means and on a scale of its own.
std::vector<double> rescaled_decreases(const Tree& tree, const Shape& shape) {
  const PlainTree plain = unpack(tree, shape, Predictions::keep);
  const auto difference = [&, width = shape.width()](std::size_t index, std::size_t output) {
    return plain.predictions[(index + 1) * width + output] -
           plain.predictions[plain.nodes[index].right * width + output];
  };
  double greatest = 0;
  for (std::size_t index = 0; index < plain.nodes.size(); ++index) {
    for (std::size_t i = 0; !plain.nodes[index].is_leaf() && i < shape.width(); ++i) {
      greatest = std::max(greatest, std::abs(difference(index, i)));
    }
  }
  std::vector<double> decreases(plain.nodes.size());
  for (std::size_t index = 0; index < plain.nodes.size(); ++index) {
    const PlainNode& node = plain.nodes[index];
    if (node.is_leaf()) continue;
    const double left = plain.nodes[index + 1].statistics.weight / plain.nodes[0].statistics.weight;
    const double right = plain.nodes[node.right].statistics.weight / node.statistics.weight;
    for (std::size_t output = 0; output < shape.width(); ++output) {
      const double scaled = difference(index, output) / greatest;
      decreases[index] += left * right * scaled * scaled;
    }
  }
  return decreases;
}

/// The split features that decrease a tree's impurity, each with its share. `sums` is all 0 before
/// and after.
Shares tree_importances(const Tree& tree, const Shape& shape, std::vector<double>& sums) {
  const std::vector<PlainNode> nodes = unpack(tree, shape, Predictions::drop).nodes;
  const auto risk = [&](std::size_t index) {
    const Statistics& statistics = nodes[index].statistics;
    return statistics.weight / nodes[0].statistics.weight * statistics.impurity;
  };
  const bool vanishes =
      tree.header().criterion == Criterion::squared_error && nodes[0].statistics.impurity < 1e-270;
  const std::vector<double> rescaled =
      vanishes ? rescaled_decreases(tree, shape) : std::vector<double>();
  Shares shares;
  double total = 0;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const PlainNode& node = nodes[index];
    if (node.is_leaf()) continue;
    const double decrease =
        vanishes ? rescaled[index] : risk(index) - (risk(index + 1) + risk(node.right));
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
  const Shape& shape = forest.shape();
  std::vector<Shares> per_tree(forest.size());
  const double nanoseconds = 30.0 * static_cast<double>(forest.size() * forest.tree(0).nodes.size);
  run_parallel(forest.size(), threads_for(nanoseconds, execution), execution, [&](Worker& worker) {
    std::vector<double> sums(shape.split_features());
    for (std::size_t index = 0; worker.next(index);) {
      per_tree[index] = tree_importances(forest.tree(index), shape, sums);
    }
  });

  std::vector<double> importances(shape.split_features());
  for (const Shares& shares : per_tree) {
    for (const auto& [feature, share] : shares) importances[feature] += share;
  }
  for (std::size_t feature = shape.features; feature < importances.size(); ++feature) {
    const std::vector<std::uint32_t> columns = columns_of(shape, feature);
    for (const std::uint32_t column : columns) {
      importances[column] += importances[feature] / static_cast<double>(columns.size());
    }
  }
  importances.resize(shape.features);
  const double total = std::accumulate(importances.begin(), importances.end(), 0.0);
  if (total > 0) {
    for (double& importance : importances) importance /= total;
  }
  return importances;
}

}  // namespace bagwood
