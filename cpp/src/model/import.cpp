// Trees that were grown elsewhere.

#include <cmath>
#include <utility>

#include "bagwood/error.hpp"
#include "bagwood/inspect.hpp"
#include "base/check.hpp"
#include "model/unpack.hpp"

namespace bagwood {
namespace {

void check_sizes(const NodeTable& table, std::size_t width) {
  const std::size_t nodes = table.children_left.size();
  bool agree = nodes >= 1 && width >= 1 && table.value.size() == nodes * width;
  for (const std::size_t size :
       {table.children_right.size(), table.feature.size(), table.threshold.size(),
        table.missing_go_to_left.size(), table.n_node_samples.size(),
        table.weighted_n_node_samples.size(), table.impurity.size()}) {
    agree = agree && size == nodes;
  }
  require<InvalidData>(agree, "The tree's arrays differ in length");
}

SplitCondition condition_at(const ForeignTree& tree, std::size_t node, const Shape& shape,
                            CategoryTables& tables) {
  const NodeTable& table = tree.nodes;
  require<InvalidData>(static_cast<std::size_t>(table.feature[node]) < shape.features, "Node ",
                       node, " has no feature");
  SplitCondition condition{{table.threshold[node], 0},
                           static_cast<std::uint32_t>(table.feature[node]),
                           static_cast<std::uint8_t>(table.missing_go_to_left[node] != 0)};
  const CategoricalFeature* feature = categorical(shape, condition.feature);
  if (feature == nullptr) {
    require<InvalidData>(!std::isnan(condition.threshold.high), "Node ", node, " has no threshold");
    if (shape.rounds_to_float) condition.threshold = Number::of(float_below(condition.threshold));
    return condition;
  }
  const auto found = tree.goes_left.find(node);
  require<InvalidData>(found != tree.goes_left.end() && found->second.size() == feature->size(),
                       "Node ", node, " needs a side for each category");
  tables.make_subset(
      *feature, [&](std::uint32_t number) { return found->second[number] == 0; }, condition);
  return condition;
}

}  // namespace

Forest import_tree(const ForeignTree& tree, const Shape& shape) {
  const NodeTable& table = tree.nodes;
  const std::size_t width = shape.width();
  check_sizes(table, width);
  const std::size_t nodes = table.children_left.size();

  PlainTree plain;
  std::vector<bool> is_reached(nodes);
  // Each is a node, and the parent whose right child it is.
  std::vector<std::pair<std::size_t, std::size_t>> waiting{{0, nodes}};
  while (!waiting.empty()) {
    const auto [node, parent] = waiting.back();
    waiting.pop_back();
    require<InvalidData>(node < nodes && !is_reached[node], "The nodes do not form a tree");
    is_reached[node] = true;
    if (parent != nodes) plain.nodes[parent].right = plain.nodes.size();
    const bool is_leaf = table.children_left[node] < 0;
    if (!is_leaf) {
      waiting.emplace_back(table.children_right[node], plain.nodes.size());
      waiting.emplace_back(table.children_left[node], nodes);
    }
    plain.nodes.push_back(
        {is_leaf ? SplitCondition() : condition_at(tree, node, shape, plain.tables),
         0,
         {table.n_node_samples[node], table.weighted_n_node_samples[node], table.impurity[node]}});
    const double* value = &table.value[node * width];
    plain.predictions.insert(plain.predictions.end(), value, value + width);
  }
  TreeWriter writer(shape, tree.criterion,
                    tree.is_clipped || tree.criterion == Criterion::absolute_error);
  return {shape, {pack(plain, writer)}};
}

}  // namespace bagwood
