#include <algorithm>
#include <numeric>

#include "bagwood/inspect.hpp"
#include "bagwood/score.hpp"
#include "base/parallel.hpp"
#include "model/split_condition.hpp"
#include "model/unpack.hpp"

namespace bagwood {
namespace {

/// A node's index in its tree.
struct Lineage {
  std::uint32_t parent = 0;
  std::uint32_t length = 1;  ///< Of the path from the root.
};

std::vector<Lineage> lineages(const Tree& tree, const Shape& shape) {
  const std::vector<std::uint32_t> numbers = preorder_numbers(tree, shape);
  std::vector<Lineage> found(tree.nodes.size);
  for (std::size_t index = 0; index < tree.nodes.size; ++index) {
    if (tree.nodes[index].is_leaf()) continue;
    const std::size_t left =
        index + decode_split(tree.overflow_nodes, shape, tree.nodes[index]).offset;
    found[numbers[left]] =
        found[numbers[left + 1]] = {numbers[index], found[numbers[index]].length + 1};
  }
  return found;
}

}  // namespace

DecisionPaths decision_paths(const Forest& forest, const Table& features,
                             const Execution& execution) {
  const std::size_t rows = features.rows();
  const std::size_t trees = forest.size();
  std::vector<std::int64_t> leaves(rows * trees);
  apply(forest, features, leaves.data(), execution);

  DecisionPaths paths{{}, std::vector<std::int64_t>(rows + 1), {0}};
  std::vector<std::vector<Lineage>> by_tree;
  for (std::size_t tree = 0; tree < trees; ++tree) {
    by_tree.push_back(lineages(forest.tree(tree), forest.shape()));
    paths.tree_starts.push_back(paths.tree_starts.back() +
                                static_cast<std::int64_t>(by_tree.back().size()));
    for (std::size_t row = 0; row < rows; ++row) {
      paths.row_starts[row + 1] += by_tree.back()[leaves[row * trees + tree]].length;
    }
  }
  std::partial_sum(paths.row_starts.begin(), paths.row_starts.end(), paths.row_starts.begin());
  paths.nodes.resize(paths.row_starts.back());

  constexpr std::size_t kBlock = 512;
  const std::size_t threads = threads_for(3.0 * static_cast<double>(paths.nodes.size()), execution);
  run_parallel(divide_up(rows, kBlock), threads, execution, [&](Worker& worker) {
    for (std::size_t block = 0; worker.next(block);) {
      const std::size_t first = block * kBlock;
      const std::size_t count = std::min(kBlock, rows - first);
      std::vector<std::int64_t> ends(&paths.row_starts[first], &paths.row_starts[first + count]);
      for (std::size_t tree = 0; tree < trees; ++tree) {
        for (std::size_t row = 0; row < count; ++row) {
          std::int64_t node = leaves[(first + row) * trees + tree];
          const std::int64_t start = ends[row];
          ends[row] += by_tree[tree][node].length;
          for (std::int64_t at = ends[row]; at > start; node = by_tree[tree][node].parent) {
            paths.nodes[--at] = paths.tree_starts[tree] + node;
          }
        }
      }
    }
  });
  return paths;
}

}  // namespace bagwood
