#include "bagwood/forest.hpp"

#include <numeric>
#include <utility>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "model/tree.hpp"

namespace bagwood {
namespace {

template <class T>
Span<T> next_array(const char*& at, std::size_t size) {
  return {reinterpret_cast<const T*>(std::exchange(at, at + size * sizeof(T))), size};
}

}  // namespace

Tree::Tree(std::shared_ptr<const void> memory) : block(std::move(memory)) {
  const char* at = static_cast<const char*>(block.get()) + sizeof(TreeHeader);
  nodes = next_array<Node>(at, header().nodes);
  values = next_array<double>(at, header().values);
  detours = next_array<Detour>(at, header().detours);
  columns = next_array<std::uint32_t>(at, header().columns);
  statistics = next_array<std::uint8_t>(at, header().statistics);
}

std::size_t Shape::width() const {
  return is_classifier() ? std::accumulate(classes.begin(), classes.end(), std::size_t{0})
                         : outputs;
}

Forest::Forest(Shape shape, std::vector<std::shared_ptr<const Tree>> trees)
    : shape_(std::move(shape)), trees_(std::move(trees)) {
  require<InvalidData>(!trees_.empty(), "A forest needs at least one tree");
}

Forest Forest::member(std::size_t index) const { return {shape_, {trees_.at(index)}}; }

Forest Forest::merge(const std::vector<Forest>& forests) {
  require<InvalidData>(!forests.empty(), "There are no forests to merge");
  const Shape& shape = forests.front().shape_;
  std::vector<std::shared_ptr<const Tree>> trees;
  for (const Forest& forest : forests) {
    const Shape& other = forest.shape_;
    require<InvalidData>(other.features == shape.features, "Cannot merge models of ",
                         shape.features, " and ", other.features, " features");
    require<InvalidData>(other.outputs == shape.outputs && other.classes == shape.classes,
                         "Cannot merge models with different outputs or classes");
    trees.insert(trees.end(), forest.trees_.begin(), forest.trees_.end());
  }
  return {shape, std::move(trees)};
}

}  // namespace bagwood
