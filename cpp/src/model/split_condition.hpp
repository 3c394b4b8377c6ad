// What a split means. The scorer's kernels are quicker ways to the same answers.
#pragma once

#include <cmath>
#include <cstdint>

#include "model/categories.hpp"
#include "model/tree.hpp"

namespace bagwood {

/// The split of any node but a leaf, in the form of an overflow node.
inline OverflowNode decode_split(Span<OverflowNode> overflow_nodes, const Shape& shape, Node node) {
  if (node.is_stop()) return overflow_nodes[node.payload - Node::kOverflow];
  const int shift = offset_shift(shape);
  SplitCondition condition{Number::of(from_order_key<float>(node.payload)),
                           ((node.link & ((1U << shift) - 1)) >> 1) - 1,
                           static_cast<std::uint8_t>(node.link & 1)};
  if (const CategoricalFeature* feature = categorical(shape, condition.feature)) {
    condition.kind = feature->is_masked() ? SplitCondition::Kind::mask : SplitCondition::Kind::rank;
    if (feature->is_masked()) condition.threshold = Number::of(node.payload);
  }
  return {condition, node.link >> shift};
}

/// `number` is from CategoricalFeature::number_of().
inline bool category_goes_right(const Tree& tree, const CategoricalFeature& feature,
                                const SplitCondition& condition, std::uint32_t number) {
  if (number == feature.size()) return condition.missing_left == 0;
  if (condition.kind == SplitCondition::Kind::mask) return (condition.bits() >> number & 1) == 0;
  if (condition.kind == SplitCondition::Kind::set) {
    return (tree.words[condition.bits() + number / 32] >> number % 32 & 1) == 0;
  }
  if (condition.kind == SplitCondition::Kind::list) {
    const std::uint32_t* const list = &tree.words[condition.bits()];
    return (find_in_list(list, number) < list[0]) == (condition.missing_left != 0);
  }
  const std::uint32_t key = tree.order_of(condition.feature)[number];
  if (key == kMissingKey) return condition.missing_left == 0;
  return condition.threshold.high < from_order_key<float>(key);
}

inline bool goes_right(const Tree& tree, const Shape& shape, const SplitCondition& condition,
                       Number value) {
  if (condition.kind != SplitCondition::Kind::value) {
    const CategoricalFeature& feature = *categorical(shape, condition.feature);
    return category_goes_right(tree, feature, condition, feature.number_of(value));
  }
  if (std::isnan(value.high)) return condition.missing_left == 0;
  return condition.threshold <
         (shape.rounds_to_float ? Number::of(static_cast<float>(value.high)) : value);
}

/// The child that an overflow node sends a row to, where value_of(feature) gives the row's cell.
template <class ValueOf>
const Node* follow_overflow(const Tree& tree, const Shape& shape, const Node* node,
                            const ValueOf& value_of) {
  const OverflowNode& overflow = tree.overflow_nodes[node->payload - Node::kOverflow];
  return node + overflow.offset +
         goes_right(tree, shape, overflow.condition, value_of(overflow.condition.feature));
}

}  // namespace bagwood
