// What a split means. The scorer's kernels are quicker ways to the same answers.
#pragma once

#include <cmath>
#include <cstdint>

#include "model/categories.hpp"
#include "model/tree.hpp"

namespace bagwood {

/// The split of any node but a leaf, in the form of a detour.
inline Detour decode_split(Span<Detour> detours, const Shape& shape, Node node) {
  if (node.is_stop()) return detours[node.payload - Node::kDetour];
  const int shift = offset_shift(shape);
  Test test{Number::of(from_order_key<float>(node.payload)),
            ((node.link & ((1U << shift) - 1)) >> 1) - 1, static_cast<std::uint8_t>(node.link & 1)};
  if (const CategoricalFeature* feature = categorical(shape, test.feature)) {
    test.kind = feature->is_masked() ? Test::Kind::mask : Test::Kind::rank;
    if (feature->is_masked()) test.threshold = Number::of(node.payload);
  }
  return {test, node.link >> shift};
}

/// `number` is from CategoricalFeature::number_of().
inline bool category_goes_right(const Tree& tree, const CategoricalFeature& feature,
                                const Test& test, std::uint32_t number) {
  if (number == feature.size()) return test.missing_left == 0;
  if (test.kind == Test::Kind::mask) return (test.bits() >> number & 1) == 0;
  if (test.kind == Test::Kind::set) {
    return (tree.words[test.bits() + number / 32] >> number % 32 & 1) == 0;
  }
  const std::uint32_t key = tree.order_of(test.feature)[number];
  if (key == kMissingKey) return test.missing_left == 0;
  return test.threshold.high < from_order_key<float>(key);
}

inline bool goes_right(const Tree& tree, const Shape& shape, const Test& test, Number value) {
  if (test.kind != Test::Kind::value) {
    const CategoricalFeature& feature = *categorical(shape, test.feature);
    return category_goes_right(tree, feature, test, feature.number_of(value));
  }
  if (std::isnan(value.high)) return test.missing_left == 0;
  return test.threshold <
         (shape.rounds_to_float ? Number::of(static_cast<float>(value.high)) : value);
}

/// The child that a detour sends a row to, where value_of(feature) gives the row's cell.
template <class ValueOf>
const Node* take_detour(const Tree& tree, const Shape& shape, const Node* node,
                        const ValueOf& value_of) {
  const Detour& detour = tree.detours[node->payload - Node::kDetour];
  return node + detour.offset + goes_right(tree, shape, detour.test, value_of(detour.test.feature));
}

}  // namespace bagwood
