// It has a file of its own so that a program that only scores does not link the tree writer.

#include "model/unpack.hpp"

namespace bagwood {

std::shared_ptr<const Tree> pack(const PlainTree& tree, TreeWriter& writer) {
  const std::size_t width = tree.predictions.size() / tree.nodes.size();
  std::vector<std::size_t> waiting{0};
  while (!waiting.empty()) {
    const std::size_t index = waiting.back();
    waiting.pop_back();
    const PlainNode& node = tree.nodes[index];
    const double* prediction = &tree.predictions[index * width];
    if (node.is_leaf()) {
      writer.leaf(prediction, node.statistics);
      continue;
    }
    if (writer.describes_inner()) writer.describe(node.statistics, prediction);
    writer.split(node.condition, node.statistics.rows);
    waiting.push_back(node.right);
    waiting.push_back(index + 1);
  }
  return writer.finish(tree.tables);
}

}  // namespace bagwood
