#include "bagwood/inspect.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/check.hpp"
#include "model/prune.hpp"
#include "model/split_condition.hpp"
#include "model/unpack.hpp"

namespace bagwood {
namespace {

const Tree& tree_at(const Forest& forest, std::size_t index) {
  require<std::out_of_range>(index < forest.size(), "The forest has no tree ", index);
  return forest.tree(index);
}

}  // namespace

NodeTable node_table(const Forest& forest, std::size_t tree) {
  PlainTree plain = unpack(tree_at(forest, tree), forest.shape(), Predictions::keep);
  NodeTable table;
  std::int64_t next = 1;
  for (const PlainNode& node : plain.nodes) {
    const bool leaf = node.is_leaf();
    table.children_left.push_back(leaf ? -1 : next);
    table.children_right.push_back(leaf ? -1 : static_cast<std::int64_t>(node.right));
    table.feature.push_back(leaf ? -2 : std::int64_t{node.condition.feature});
    const bool has_threshold = node.condition.kind == SplitCondition::Kind::value;
    table.threshold.push_back(
        leaf ? -2 : (has_threshold ? node.condition.threshold.high : std::nan("")));
    table.threshold_remainder.push_back(node.condition.threshold.low);
    table.missing_go_to_left.push_back(node.condition.missing_left);
    table.n_node_samples.push_back(node.statistics.rows);
    table.weighted_n_node_samples.push_back(node.statistics.weight);
    table.impurity.push_back(node.statistics.impurity);
    ++next;
  }
  table.value = std::move(plain.predictions);
  return table;
}

std::vector<std::vector<double>> left_categories(const Forest& forest, std::size_t tree,
                                                 const std::vector<std::size_t>& nodes) {
  const PlainTree plain = unpack(tree_at(forest, tree), forest.shape(), Predictions::drop);
  std::vector<std::vector<double>> found;
  for (const std::size_t node : nodes) {
    require<std::out_of_range>(node < plain.nodes.size(), "The tree has no node ", node);
    std::vector<double>& left = found.emplace_back();
    const SplitCondition& condition = plain.nodes[node].condition;
    if (condition.kind == SplitCondition::Kind::value) continue;
    const CategoricalFeature& feature = *categorical(forest.shape(), condition.feature);
    for (std::uint32_t number = 0; number < feature.size(); ++number) {
      if (!category_goes_right(forest.tree(tree), feature, condition, number)) {
        left.push_back(feature.values[number]);
      }
    }
  }
  return found;
}

TreeSize tree_size(const Forest& forest, std::size_t tree) {
  const TreeHeader& header = tree_at(forest, tree).header();
  return {header.nodes, header.depth};
}

PruningPath pruning_path(const Forest& forest, std::size_t tree) {
  PlainTree plain = unpack(tree_at(forest, tree), forest.shape(), Predictions::drop);
  return prune(plain, kInfinity);
}

}  // namespace bagwood
