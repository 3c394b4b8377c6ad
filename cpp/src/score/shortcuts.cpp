#include "score/shortcuts.hpp"

#include <algorithm>

#include "model/categories.hpp"
#include "model/leaves.hpp"

namespace bagwood {
namespace {

std::vector<RankTable> rank_tables_of(const Forest& forest) {
  constexpr std::size_t kMostKeys = std::size_t{1} << 21;
  if (!forest.shape().categories) return {};
  const std::vector<CategoricalFeature>& features = forest.shape().categories->features;
  const std::size_t trees = forest.size();
  std::size_t total = 0;
  for (const CategoricalFeature& feature : features) {
    total += feature.is_masked() ? 0 : (feature.size() + 1) * trees;
  }
  if (total > kMostKeys) return {};

  std::vector<RankTable> tables;
  for (const CategoricalFeature& feature : features) {
    if (feature.is_masked()) continue;
    std::vector<std::uint32_t> keys((feature.size() + 1) * trees);
    for (std::size_t tree = 0; tree < trees; ++tree) {
      const OrderKeys order = forest.tree(tree).order_of(feature.feature);
      for (std::uint32_t number = 0; order.words != nullptr && number <= feature.size(); ++number) {
        keys[number * trees + tree] = order[number];
      }
    }
    tables.push_back({feature.feature + 1, std::move(keys)});
  }
  return tables;
}

}  // namespace

Shortcuts::Shortcuts(const Forest& forest)
    : leaves_are_probabilities(forest.shape().is_classifier()),
      rank_tables(rank_tables_of(forest)) {
  constexpr std::size_t kMostCells = std::size_t{1} << 22;
  const std::size_t width = forest.shape().width();
  row_stride = round_up<std::size_t>(width, 4);
  std::size_t nodes = 0;
  std::size_t shares = 0;
  top_nodes.reserve(forest.size());
  for (std::size_t index = 0; index < forest.size(); ++index) {
    const Tree& tree = forest.tree(index);
    top_nodes.emplace_back(tree, forest.shape());
    nodes += tree.nodes.size;
    shares += tree.shares.size;
    leaves_are_probabilities = leaves_are_probabilities &&
                               std::all_of(tree.values.begin(), tree.values.end(),
                                           [](double value) { return value >= 0 && value <= 1; });
  }
  // Half the nodes are leaves, and reading a share costs about as much as adding 8 cells.
  if (nodes * row_stride > kMostCells || 3 * shares < nodes || 32 * shares < nodes * width) return;

  double* row = memory_.reserve(nodes * row_stride);
  for (std::size_t index = 0; index < forest.size(); ++index) {
    const Tree& tree = forest.tree(index);
    const Leaves leaves(tree, width);
    leaf_rows.push_back(row);
    for (const Node node : tree.nodes) {
      if (node.is_leaf()) {
        std::fill_n(row, row_stride, 0.0);
        leaves.read(node.payload, [row](std::size_t column, double value) { row[column] = value; });
      }
      row += row_stride;
    }
  }
}

const Shortcuts* Shortcuts::of(const Forest& forest) {
  Forest::Cache& cache = *forest.cache_;
  if (if_ready(forest) == nullptr && !cache.is_claimed.test_and_set()) {
    cache.owner = std::make_shared<const Shortcuts>(forest);
    cache.ready.store(cache.owner.get(), std::memory_order_release);
  }
  return if_ready(forest);
}

void warm_up(const Forest& forest) { Shortcuts::of(forest); }

}  // namespace bagwood
