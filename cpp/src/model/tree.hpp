// A fitted tree, laid out as the scorer reads it and as the model file holds it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "bagwood/forest.hpp"
#include "base/bits.hpp"
#include "base/memory.hpp"
#include "base/number.hpp"

namespace bagwood {

/// One step down a tree: move `offset` nodes on, and one more if the row's key in `slot` is above
/// `payload`. The two children are adjacent.
///
/// Feature f is slot f + 1, and the payload is the key of a float threshold, or a mask (see
/// SplitCondition). Slot 0 holds the least key, so a node with a link of 0 leads to itself and the
/// scorer needs no branch. Such a stop is a leaf, or an overflow node if its payload has kOverflow
/// set.
struct Node {
  static constexpr std::uint32_t kOverflow = 1U << 31;

  std::uint32_t payload;
  std::uint32_t link;  ///< From the top: the offset, the slot, and 1 if NaN goes left.

  bool is_stop() const { return link == 0; }

  // One test each, since a branch on is_stop() could not be predicted.
  bool is_leaf() const { return bit_cast<std::uint64_t>(*this) < kOverflow; }
  bool is_overflow() const { return bit_cast<std::uint64_t>(*this) >> 31 == 1; }
};

/// Where a link's offset starts.
inline int offset_shift(const Shape& shape) { return bit_width(shape.split_features()) + 1; }

/// The key of NaN, and of a category that is treated as missing.
inline constexpr std::uint32_t kMissingKey = ~0U;

/// The question that an inner node asks.
struct SplitCondition {
  /// What `threshold` is.
  enum class Kind : std::uint8_t {
    value,  ///< Values up to it go left.
    rank,   ///< Categories up to it in the tree's Order go left.
    mask,   ///< A bit for each category that goes left. The top bit is clear.
    set,    ///< Where such bits start in Tree::words, for more categories than a mask holds.

    /// Where a list starts in Tree::words: a count, and that many ascending numbers. Those
    /// categories do not go the way of a missing value. It serves a few among very many.
    list,
  };

  Number threshold;
  std::uint32_t feature = 0;
  std::uint8_t missing_left = 0;
  Kind kind = Kind::value;
  std::uint16_t reserved = 0;

  std::uint32_t bits() const { return static_cast<std::uint32_t>(threshold.high); }
};

/// A split that a Node cannot hold: a set, a threshold that is no float, or children too far on.
struct OverflowNode {
  SplitCondition condition;
  std::uint64_t offset = 0;
};

/// False if a node cannot hold the split. `shift` is from offset_shift().
BAGWOOD_INLINE bool pack_split(const OverflowNode& split, int shift, Node& node) {
  const SplitCondition& condition = split.condition;
  const std::uint64_t link =
      split.offset << shift | (condition.feature + 1) << 1 | condition.missing_left;
  if (link >> 32 != 0) return false;
  if (condition.kind <= SplitCondition::Kind::rank && condition.threshold.is_float()) {
    node = {order_key(static_cast<float>(condition.threshold.high)),
            static_cast<std::uint32_t>(link)};
    return true;
  }
  if (condition.kind == SplitCondition::Kind::mask)
    node = {condition.bits(), static_cast<std::uint32_t>(link)};
  return condition.kind == SplitCondition::Kind::mask;
}

/// A tree's own order of a feature's categories, which starts at `start` in Tree::words.
struct Order {
  std::uint32_t feature;
  std::uint32_t start : 31;
  std::uint32_t is_listed : 1;  ///< See OrderKeys.
};

/// Where a number is in a list of a count and that many ascending numbers, or else the count.
inline std::uint32_t find_in_list(const std::uint32_t* list, std::uint32_t number) {
  const std::uint32_t* const end = list + 1 + list[0];
  const std::uint32_t* const found = std::lower_bound(list + 1, end, number);
  return found != end && *found == number ? static_cast<std::uint32_t>(found - list - 1) : list[0];
}

/// The words of an Order: the key of each category's rank, and then kMissingKey for all other
/// values. If the tree knows few of the categories, as after a merge, a list of those comes first
/// and only they have keys.
struct OrderKeys {
  const std::uint32_t* words = nullptr;
  bool is_listed = false;

  std::size_t size(std::uint32_t categories) const {
    return is_listed ? 2 * std::size_t{words[0]} + 2 : std::size_t{categories} + 1;
  }

  std::uint32_t operator[](std::uint32_t number) const {
    return __builtin_expect(is_listed, 0) ? listed_key(number) : words[number];
  }

 private:
  BAGWOOD_NOINLINE std::uint32_t listed_key(std::uint32_t number) const {
    return words[1 + words[0] + find_in_list(words, number)];
  }
};

/// A tree's top nodes are its inner nodes with the most training rows, which scoring treats apart.
inline constexpr int kMostTopNodes = 31;

/// The start of a tree's block. The arrays follow in this order, and the block is padded to 8.
struct TreeHeader {
  std::uint64_t nodes = 0;
  std::uint64_t values = 0;
  std::uint64_t overflow_nodes = 0;
  std::uint32_t shares = 0;
  std::uint32_t words = 0;
  std::uint64_t statistics = 0;

  /// From the lowest bit, in preorder: 1 for a node in it, 0 for a way out.
  std::uint64_t top = 0;

  std::uint32_t depth = 0;
  Criterion criterion = Criterion::gini;
  std::uint8_t describes_inner = 0;  ///< Whether inner nodes have statistics of their own.
  std::uint16_t reserved = 0;

  std::size_t block_size() const {
    return round_up<std::size_t>(
        sizeof(TreeHeader) + nodes * sizeof(Node) + values * sizeof(double) +
            overflow_nodes * sizeof(OverflowNode) + (std::size_t{shares} + words) * 4 + statistics,
        8);
  }
};

static_assert(sizeof(Node) == 8 && sizeof(Order) == 8 && sizeof(OverflowNode) == 32 &&
              sizeof(TreeHeader) == 56);

struct Tree {
  /// Views a block that is aligned to 8 bytes, and keeps it alive.
  explicit Tree(std::shared_ptr<const void> memory);

  const TreeHeader& header() const { return *static_cast<const TreeHeader*>(block.get()); }

  /// The keys of a feature's Order. They have no words if the tree has none for it.
  OrderKeys order_of(std::uint32_t feature) const {
    if (orders.size == 0) return {};
    const Order* at = orders.data;
    for (std::size_t left = orders.size; left > 1; left -= left / 2) {
      at += at[left / 2].feature <= feature ? left / 2 : 0;
    }
    return at->feature == feature ? keys_of(*at) : OrderKeys{};
  }

  OrderKeys keys_of(Order order) const { return {words.data + order.start, order.is_listed != 0}; }

  Span<Node> nodes;     ///< Pairs of children are in the preorder of their parents.
  Span<double> values;  ///< With `shares`, what leaves.hpp reads.
  Span<std::uint32_t> shares;
  Span<OverflowNode> overflow_nodes;
  Span<std::uint32_t>
      words;           ///< Sets and lists, the orders' keys, `orders`, and how many those are.
  Span<Order> orders;  ///< By ascending feature.
  Span<std::uint8_t> statistics;  ///< See statistics.hpp. Scoring never reads them.
  std::shared_ptr<const void> block;
};

}  // namespace bagwood
