// Asking a node's question of any rows, for explanations that take a row down both sides of a
// split.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagwood/execution.hpp"
#include "model/split_condition.hpp"
#include "score/row_encoder.hpp"
#include "score/top_nodes.hpp"

namespace bagwood {

/// The user's column that an inner node reads. No split of the forest may be on a sum.
inline std::uint32_t column_at(const Tree& tree, const Shape& shape, Node node) {
  const std::uint32_t feature =
      node.is_overflow() ? tree.overflow_nodes[node.payload - Node::kOverflow].condition.feature
                         : ((node.link & ((1U << offset_shift(shape)) - 1)) >> 1) - 1;
  return static_cast<std::uint32_t>(shape.column_of(feature));
}

/// An inner node's left child, which its right child follows.
inline const Node* left_child(const Tree& tree, const Shape& shape, const Node* node) {
  return node + (node->is_overflow() ? tree.overflow_nodes[node->payload - Node::kOverflow].offset
                                     : node->link >> offset_shift(shape));
}

/// The most splits on any path. Scoring trusts neither the header's depth, nor that each node has
/// one parent, so the reader checks neither. This throws FormatError if a node has two.
std::size_t checked_depth(const Forest& forest, const Execution& execution);

/// One thread's block of rows, which are numbered from the block's first.
class RowSplitter {
 public:
  /// It lasts until the next is asked for. `keys` is padded to RowEncoder::kTileRows.
  struct Question {
    const std::int32_t* keys;
    std::int32_t kept;
    std::int32_t threshold;

    BAGWOOD_INLINE bool goes_right(std::size_t row) const { return (keys[row] & kept) > threshold; }
  };

  RowSplitter(const Table& table, const Shape& shape)
      : shape_(shape), encoder_(table, shape), selector_bits_((1U << offset_shift(shape)) - 1) {}

  /// The most rows that a block should have, so that wide tables stay within a few megabytes.
  static std::size_t most_rows(const Shape& shape) {
    return std::max<std::size_t>((std::size_t{1} << 21) / (shape.split_features() + 1), 4);
  }

  /// Replaces the block. Throws InfiniteValue.
  void encode(std::size_t first, std::size_t count) {
    encoder_.encode(first, count);
    exact_answers_.resize(round_up(count, RowEncoder::kTileRows));
  }

  std::size_t size() const { return encoder_.rows().count; }

  /// Must come after encode(), and before the tree's nodes are asked.
  void use(const Tree& tree) {
    tree_ = &tree;
    encoder_.rank_for(tree);
  }

  /// The question holds at least for row_at(0) up to row_at(count - 1).
  template <class RowAt>
  BAGWOOD_INLINE Question ask(Node node, std::size_t count, const RowAt& row_at) {
    if (node.is_overflow()) {
      for (std::size_t i = 0; i < count; ++i) answer_exactly(node, row_at(i));
      return {exact_answers_.data(), -1, 0};
    }
    const std::uint32_t selector = node.link & selector_bits_;
    const bool is_mask = shape_.categories && shape_.categories->shift_bits[selector] != 0;
    const std::uint32_t mask = 0U - static_cast<std::uint32_t>(is_mask);
    return {encoder_.column(selector), static_cast<std::int32_t>(~(node.payload & mask)),
            signed_key(node.payload & ~mask)};
  }

 private:
  void answer_exactly(Node node, std::size_t row);

  const Shape& shape_;
  RowEncoder encoder_;
  std::uint32_t selector_bits_;
  const Tree* tree_ = nullptr;
  std::vector<std::int32_t> exact_answers_;
};

}  // namespace bagwood
