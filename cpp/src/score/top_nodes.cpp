#include "score/top_nodes.hpp"

#include "model/categories.hpp"

namespace bagwood {
namespace {

struct TopNodeReader {
  TopNodes& top;
  std::uint64_t outline;
  int shift;
  const Categories* categories;
  int exits = 0;

  /// Any outline gives top nodes that score rightly, and recurses at most kMostTopNodes deep.
  void add(const Node* node) {
    const bool is_inside = (outline & 1) != 0 && !node->is_stop() && top.size < kMostTopNodes;
    outline >>= 1;
    if (!is_inside) {
      top.inner_exits |= static_cast<std::uint32_t>(!node->is_leaf()) << exits;
      top.exits[exits++] = node;
      return;
    }
    TopNodes::Question& question = top.questions[top.size++];
    const Node* left = node + (node->link >> shift);
    const int first_exit = exits;
    add(left);
    const std::uint32_t selector = node->link & ((1U << shift) - 1);
    const bool is_mask = categories != nullptr && categories->shift_bits[selector] != 0;
    question = {selector, signed_key(is_mask ? 0 : node->payload),
                is_mask ? static_cast<std::int32_t>(~node->payload) : -1,
                (1U << exits) - (1U << first_exit)};
    add(left + 1);
  }
};

}  // namespace

TopNodes::TopNodes(const Tree& tree, const Shape& shape) : questions(), exits() {
  TopNodeReader{*this, tree.header().top, offset_shift(shape), shape.categories.get()}.add(
      tree.nodes.data);
}

}  // namespace bagwood
