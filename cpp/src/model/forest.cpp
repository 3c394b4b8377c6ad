#include "bagwood/forest.hpp"

#include <algorithm>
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
  overflow_nodes = next_array<OverflowNode>(at, header().overflow_nodes);
  shares = next_array<std::uint32_t>(at, header().shares);
  words = next_array<std::uint32_t>(at, header().words);
  statistics = next_array<std::uint8_t>(at, header().statistics);
  if (words.size == 0) return;
  const std::size_t count = std::min<std::size_t>(words[words.size - 1], (words.size - 1) / 2);
  orders = {reinterpret_cast<const Order*>(words.end() - 1 - 2 * count), count};
}

Forest::Forest(Shape shape, std::vector<std::shared_ptr<const Tree>> trees)
    : shape_(std::move(shape)), trees_(std::move(trees)) {
  require<InvalidData>(!trees_.empty(), "A forest needs at least one tree");
}

Forest Forest::with_kind(std::shared_ptr<const ForestKind> kind) const {
  Forest forest = *this;
  forest.kind_ = std::move(kind);
  forest.cache_ = std::make_shared<Cache>();
  return forest;
}

Forest Forest::member(std::size_t index) const { return {shape_, {trees_.at(index)}}; }

}  // namespace bagwood
