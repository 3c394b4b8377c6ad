#include "score/row.hpp"

#include <algorithm>

#include "model/test.hpp"
#include "score/average.hpp"
#include "score/keys.hpp"

namespace bagwood {
namespace {

constexpr std::size_t kMostTrees = 128;   // At a time.
constexpr std::size_t kMostSlots = 8192;  // On the stack. Wider rows are read where they lie.

/// One row waits on a cache miss at most steps, so all the trees take each step together and the
/// misses overlap. goes_right(tree, node) must be false at a stop.
template <class GoesRight, class ValueOf>
void find_row_leaves(const Forest& forest, std::size_t first, std::size_t count,
                     const GoesRight& goes_right, const ValueOf& value_of, const Node** leaves) {
  const int shift = offset_shift(forest.shape());
  const Node* nodes[kMostTrees];
  std::uint32_t owners[kMostTrees];
  for (std::uint32_t i = 0; i < count; ++i) {
    nodes[i] = forest.tree(first + i).nodes.data;
    owners[i] = i;
  }
  std::uint32_t steps = std::clamp<std::uint32_t>(forest.tree(first).header().depth, 1, 8);
  for (std::size_t size = count; size > 0; steps = 3) {
    for (std::uint32_t step = 0; step < steps; ++step) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < size; ++i) {
        const Node* node = nodes[i];
        std::size_t offset = node->link >> shift;
        if (goes_right(first + owners[i], *node)) ++offset;
        nodes[i] = node + in_register(offset);
        __builtin_prefetch(nodes[i]);
      }
    }
    std::size_t kept = 0;
    for (std::size_t i = 0; i < size; ++i) {
      const Node* node = nodes[i];
      const std::uint32_t owner = owners[i];
      while (__builtin_expect(node->is_detour(), 0)) {
        node = take_detour(forest.tree(first + owner), forest.shape(), node, value_of);
      }
      nodes[kept] = leaves[owner] = node;
      owners[kept] = owner;
      kept += static_cast<std::size_t>(!node->is_leaf());
    }
    size = kept;
  }
}

/// A test of nodes for any row and forest, where key_in(slot) is as write_keys() gives it.
template <class KeyIn>
auto general_test(const Forest& forest, const KeyIn& key_in) {
  const Categories* categories = forest.shape().categories.get();
  const std::uint32_t selector_bits = (1U << offset_shift(forest.shape())) - 1;
  return [&forest, &key_in, categories, selector_bits](std::size_t tree, Node node) {
    const std::uint32_t selector = node.link & selector_bits;
    std::uint32_t key = key_in(selector >> 1);
    std::uint32_t compared = ~0U;
    if (categories != nullptr) {
      compared = categories->compared_bits[selector];
      if (categories->is_ranked[selector >> 1] != 0) {
        key = forest.tree(tree).order_of((selector >> 1) - 1)[key];
      }
    }
    key += static_cast<std::uint32_t>(key == kMissingKey) & selector;  // To 0, if NaN goes left.
    return (key & (node.payload | compared)) > (node.payload & compared);
  };
}

}  // namespace

void predict_one(const Forest& forest, const Table& table, std::size_t row, Voting voting,
                 double* prediction) {
  const Shape& shape = forest.shape();
  const std::size_t width = shape.width();
  const auto run = [&](const auto& goes_right) {
    const auto value_of = [&](std::size_t feature) { return number_at(table, row, feature); };
    std::fill_n(prediction, width, 0.0);
    const LeafAdder adder(forest, voting);
    const std::uint32_t only_row = 0;
    const Node* leaves[kMostTrees];
    for (std::size_t first = 0; first < forest.size(); first += kMostTrees) {
      const std::size_t count = std::min(kMostTrees, forest.size() - first);
      find_row_leaves(forest, first, count, goes_right, value_of, leaves);
      adder.add({first, count, {row, 1}, {&only_row, 1}, leaves}, prediction, width);
    }
    for (std::size_t i = 0; i < width; ++i) prediction[i] /= static_cast<double>(forest.size());
  };

  if (table.is_sparse() || shape.features >= kMostSlots) {
    refuse_infinity(table, row);
    const auto key_in = [&](std::uint32_t slot) {
      return slot == 0 ? 0 : key_at(table, shape, row, slot - 1);
    };
    return run(general_test(forest, key_in));
  }
  std::uint32_t keys[kMostSlots];
  if (write_keys(table, shape, row, 1, keys) || shape.categories) {
    const auto key_in = [&](std::uint32_t slot) { return keys[slot]; };
    return run(general_test(forest, key_in));
  }
  const std::uint32_t slot_bits = (1U << offset_shift(shape)) - 2;
  const auto* bytes = reinterpret_cast<const char*>(keys);
  run([=](std::size_t, const Node& node) {
    return read_unaligned<std::uint32_t>(bytes + std::size_t{node.link & slot_bits} * 2) >
           node.payload;
  });
}

}  // namespace bagwood
