#include "bagwood/inspect.hpp"

#include <algorithm>
#include <stdexcept>

#include "base/check.hpp"
#include "model/prune.hpp"
#include "model/unfold.hpp"

namespace bagwood {
namespace {

const Tree& tree_at(const Forest& forest, std::size_t index) {
  require<std::out_of_range>(index < forest.size(), "The forest has no tree ", index);
  return forest.tree(index);
}

}  // namespace

NodeTable node_table(const Forest& forest, std::size_t tree) {
  PlainTree plain = unfold(tree_at(forest, tree), forest.shape(), Predictions::keep);
  NodeTable table;
  std::int64_t next = 1;
  for (const PlainNode& node : plain.nodes) {
    const bool leaf = node.is_leaf();
    table.children_left.push_back(leaf ? -1 : next);
    table.children_right.push_back(leaf ? -1 : static_cast<std::int64_t>(node.right));
    table.feature.push_back(leaf ? -2 : std::int64_t{node.test.feature});
    table.threshold.push_back(leaf ? -2 : node.test.threshold.high);
    table.missing_go_to_left.push_back(static_cast<std::uint8_t>(node.test.missing_left));
    table.n_node_samples.push_back(node.statistics.rows);
    table.weighted_n_node_samples.push_back(node.statistics.weight);
    table.impurity.push_back(node.statistics.impurity);
    ++next;
  }
  table.value = std::move(plain.predictions);
  return table;
}

TreeSize tree_size(const Forest& forest, std::size_t tree) {
  const TreeHeader& header = tree_at(forest, tree).header();
  return {header.nodes, header.depth};
}

PruningPath pruning_path(const Forest& forest, std::size_t tree) {
  PlainTree plain = unfold(tree_at(forest, tree), forest.shape(), Predictions::drop);
  return prune(plain, kInfinity);
}

Forest move_features(const Forest& forest, const std::vector<std::uint32_t>& columns,
                     std::size_t features) {
  require<InvalidData>(columns.size() == forest.shape().features, "Expected a place for each of ",
                       forest.shape().features, " features, got ", columns.size());
  Shape shape = forest.shape();
  shape.features = features;
  std::vector<std::shared_ptr<const Tree>> trees;
  for (std::size_t index = 0; index < forest.size(); ++index) {
    const Tree& tree = forest.tree(index);
    PlainTree plain = unfold(tree, forest.shape(), Predictions::keep);
    for (PlainNode& node : plain.nodes) {
      if (node.is_leaf()) continue;
      node.test.feature = columns[node.test.feature];
      require<InvalidData>(node.test.feature < features, "A feature in use has no place");
    }
    TreeWriter writer(shape, tree.header().criterion, tree.header().describes_inner != 0);
    trees.push_back(fold(plain, writer));
  }
  return {shape, std::move(trees)};
}

}  // namespace bagwood
