#include "score/crown.hpp"

#include "model/categories.hpp"

namespace bagwood {
namespace {

struct CrownReader {
  Crown& crown;
  std::uint64_t outline;
  int shift;
  const Categories* categories;
  int exits = 0;

  /// Any outline gives a crown that scores rightly, and recurses at most kMostInCrown deep.
  void add(const Node* node) {
    const bool is_inside = (outline & 1) != 0 && !node->is_stop() && crown.size < kMostInCrown;
    outline >>= 1;
    if (!is_inside) {
      crown.inner_exits |= static_cast<std::uint32_t>(!node->is_leaf()) << exits;
      crown.exits[exits++] = node;
      return;
    }
    Crown::Question& question = crown.questions[crown.size++];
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

Crown::Crown(const Tree& tree, const Shape& shape) : questions(), exits() {
  CrownReader{*this, tree.header().crown, offset_shift(shape), shape.categories.get()}.add(
      tree.nodes.data);
}

}  // namespace bagwood
