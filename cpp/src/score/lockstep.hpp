// Taking a few walkers down their trees together, each with a condition of its own.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "model/categories.hpp"
#include "model/tree.hpp"

namespace bagwood {

inline constexpr std::size_t kMostInLockstep = 128;

/// One walker waits on a cache miss at most steps, so all take each step together and the misses
/// overlap. `indices` has where they start, and then their leaves. goes_right(walker, node) must be
/// false at a stop, and pass(walker, overflow node) gives an overflow node's child.
template <class GoesRight, class Pass>
BAGWOOD_INLINE void walk_in_lockstep(const Shape& shape, const Node** indices, std::size_t count,
                                     std::uint32_t first_steps, const GoesRight& goes_right,
                                     const Pass& pass) {
  const int shift = offset_shift(shape);
  const Node* nodes[kMostInLockstep];
  std::uint32_t walkers[kMostInLockstep];
  for (std::uint32_t i = 0; i < count; ++i) {
    nodes[i] = indices[i];
    walkers[i] = i;
  }
  for (std::uint32_t steps = first_steps; count > 0; steps = 3) {
    for (std::uint32_t step = 0; step < steps; ++step) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < count; ++i) {
        const Node* node = nodes[i];
        std::size_t offset = node->link >> shift;
        if (goes_right(walkers[i], *node)) ++offset;
        nodes[i] = node + in_register(offset);
        __builtin_prefetch(nodes[i]);
      }
    }
    std::size_t kept = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const Node* node = nodes[i];
      const std::uint32_t walker = walkers[i];
      while (__builtin_expect(node->is_overflow(), 0)) node = pass(walker, node);
      nodes[kept] = indices[walker] = node;
      walkers[kept] = walker;
      kept += static_cast<std::size_t>(!node->is_leaf());
    }
    count = kept;
  }
}

/// Compares a node with a key as write_keys() gives it. It may be `Plain` if no key is missing and
/// there are no categories.
template <bool Plain>
class KeyCondition {
 public:
  explicit KeyCondition(const Shape& shape)
      : categories_(shape.categories.get()), selector_bits_((1U << offset_shift(shape)) - 1) {}

  BAGWOOD_INLINE std::size_t slot(Node node) const { return (node.link & selector_bits_) >> 1; }

  /// tree() gives the node's tree.
  template <class TreeOf>
  BAGWOOD_INLINE bool goes_right(const TreeOf& tree, Node node, std::uint32_t key) const {
    if (Plain) return key > node.payload;
    const std::uint32_t selector = node.link & selector_bits_;
    std::uint32_t shift_bits = 0;
    if (categories_ != nullptr) {
      shift_bits = categories_->shift_bits[selector];
      if (categories_->is_ranked[selector >> 1] != 0)
        key = tree().order_of((selector >> 1) - 1)[key];
    }
    key += static_cast<std::uint32_t>(key == kMissingKey) & selector;  // To 0, if NaN goes left.
    return is_above(key, node.payload, shift_bits);
  }

 private:
  const Categories* categories_;
  std::uint32_t selector_bits_;
};

}  // namespace bagwood
