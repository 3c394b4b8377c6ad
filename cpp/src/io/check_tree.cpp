#include "io/check_tree.hpp"

#include <algorithm>
#include <functional>

#include "base/bytes.hpp"
#include "model/leaves.hpp"
#include "model/split_condition.hpp"

namespace bagwood {
namespace {

void check_shares(const Tree& tree, const Shape& shape) {
  const LeafForm form = leaf_form(tree);
  if (form == LeafForm::dense) return;
  expect(
      shape.is_classifier() && (form == LeafForm::counted || tree.shares.size == tree.values.size),
      "the leaves' classes and probabilities differ in number");
  const std::size_t width = shape.width();
  const std::uint32_t class_mask =
      form == LeafForm::counted ? (1U << class_bits(width)) - 1 : ~kLastShare;
  std::uint32_t least = 0;
  bool sound = true;
  for (const std::uint32_t share : tree.shares) {
    const std::uint32_t column = share & class_mask;
    sound &= (least <= column) & (column < width);
    least = share >= kLastShare ? 0 : column + 1;
  }
  expect(sound && least == 0, "a leaf's classes are out of range or order");
}

bool is_sound_list(const Tree& tree, std::size_t start) {
  if (tree.words[start] >= tree.words.size - start) return false;
  const std::uint32_t* const first = &tree.words[start] + 1;
  const std::uint32_t* const last = first + tree.words[start];
  return std::adjacent_find(first, last, std::greater_equal<>()) == last;
}

void check_orders(const Tree& tree, const Shape& shape) {
  std::size_t least_feature = 0;
  std::size_t least_start = 0;
  for (const Order order : tree.orders) {
    expect(least_feature <= order.feature && order.feature < shape.features,
           "an order has no feature");
    const CategoricalFeature* feature = categorical(shape, order.feature);
    expect(feature != nullptr && !feature->is_masked() && least_start <= order.start,
           "an order has no categories");
    least_feature = order.feature + 1;
    expect(order.start < tree.words.size, "an order ends early");
    const OrderKeys keys = tree.keys_of(order);
    least_start = order.start + keys.size(feature->size());
    expect(least_start <= tree.words.size, "an order ends early");
    expect(!keys.is_listed || is_sound_list(tree, order.start), "an order's list does not ascend");
  }
}

/// Most of opening a model is this loop, so it has no branch and the compiler vectorises it.
void check_links(const Tree& tree, const Shape& shape) {
  const int shift = offset_shift(shape);
  const std::size_t width = shape.width();
  const auto payloads = static_cast<std::uint32_t>(std::min<std::size_t>(
      leaf_form(tree) == LeafForm::dense ? tree.values.size / width : width + tree.shares.size,
      Node::kOverflow));
  const auto overflow_nodes =
      static_cast<std::uint32_t>(std::min<std::size_t>(tree.overflow_nodes.size, Node::kOverflow));
  const auto features = static_cast<std::uint32_t>(shape.split_features());
  const auto size = static_cast<std::uint32_t>(tree.nodes.size);
  const Node* nodes = tree.nodes.data;
  std::uint32_t faults = 0;
  for (std::uint32_t index = 0; index < size; ++index) {
    const auto [payload, link] = nodes[index];
    const bool is_good_stop = (payload < payloads) | (payload - Node::kOverflow < overflow_nodes);
    const bool has_feature = ((link & ((1U << shift) - 1)) >> 1) - 1 < features;
    const std::uint32_t offset = link >> shift;
    const bool has_children = (offset >= 1) & (offset < size - index - 1);
    faults |=
        static_cast<std::uint32_t>(!(((link == 0) & is_good_stop) | (has_feature & has_children)));
  }
  expect(faults == 0, "a node has no feature, children or prediction");
}

void check_condition(const Tree& tree, const Shape& shape, const SplitCondition& condition) {
  expect(condition.feature < shape.split_features(), "a split has no feature");
  const CategoricalFeature* feature = categorical(shape, condition.feature);
  const double number = condition.threshold.high;
  bool sound = condition.missing_left <= 1;
  if (feature == nullptr) {
    sound &= condition.kind == SplitCondition::Kind::value;
  } else if (feature->is_masked()) {
    sound &= condition.kind == SplitCondition::Kind::mask && number >= 0 && number < 0x1p31;
  } else if (condition.kind == SplitCondition::Kind::set) {
    const std::uint32_t more_words = feature->size() / 32;
    sound &= number >= 0 && number + more_words < static_cast<double>(tree.words.size);
  } else if (condition.kind == SplitCondition::Kind::list) {
    sound = sound && number >= 0 && number < static_cast<double>(tree.words.size) &&
            is_sound_list(tree, condition.bits());
  } else {
    sound &= condition.kind == SplitCondition::Kind::rank &&
             tree.order_of(condition.feature).words != nullptr;
  }
  expect(sound, "a split does not suit its feature");
}

}  // namespace

void check_tree(const Tree& tree, const Shape& shape) {
  check_shares(tree, shape);
  check_orders(tree, shape);
  check_links(tree, shape);
  if (tree.overflow_nodes.size == 0 && !shape.categories) return;
  for (std::size_t index = 0; index < tree.nodes.size; ++index) {
    const Node node = tree.nodes[index];
    if (shape.categories ? node.is_leaf() : !node.is_overflow()) continue;
    const OverflowNode split = decode_split(tree.overflow_nodes, shape, node);
    expect(split.offset >= 1 && split.offset < tree.nodes.size - index - 1,
           "a split has no children");
    check_condition(tree, shape, split.condition);
  }
}

}  // namespace bagwood
