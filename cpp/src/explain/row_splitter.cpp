#include "explain/row_splitter.hpp"

#include <algorithm>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "base/parallel.hpp"
#include "data/derive.hpp"

namespace bagwood {

namespace {

std::size_t depth_of(const Tree& tree, const Shape& shape) {
  std::vector<std::uint32_t> depths(tree.nodes.size);
  for (std::size_t index = 0; index < depths.size(); ++index) {
    if (tree.nodes[index].is_leaf()) continue;
    std::uint32_t* children =
        &depths[left_child(tree, shape, &tree.nodes[index]) - tree.nodes.data];
    require<FormatError>((children[0] | children[1]) == 0,
                         "The model is damaged: a tree's nodes are out of order");
    children[0] = children[1] = depths[index] + 1;
  }
  return *std::max_element(depths.begin(), depths.end());
}

}  // namespace

std::size_t checked_depth(const Forest& forest, const Execution& execution) {
  std::vector<std::size_t> depths(forest.size());
  const double nanoseconds = 5.0 * static_cast<double>(forest.size() * forest.tree(0).nodes.size);
  run_parallel(forest.size(), threads_for(nanoseconds, execution), execution, [&](Worker& worker) {
    for (std::size_t tree = 0; worker.next(tree);)
      depths[tree] = depth_of(forest.tree(tree), forest.shape());
  });
  return *std::max_element(depths.begin(), depths.end());
}

void RowSplitter::answer_exactly(Node node, std::size_t row) {
  const SplitCondition& condition = tree_->overflow_nodes[node.payload - Node::kOverflow].condition;
  const Number value =
      feature_value(encoder_.table(), shape_, encoder_.rows().first + row, condition.feature);
  exact_answers_[row] = static_cast<std::int32_t>(goes_right(*tree_, shape_, condition, value));
}

}  // namespace bagwood
