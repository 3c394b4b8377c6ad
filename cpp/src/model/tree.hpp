// A fitted tree, laid out as the scorer reads it and as the model file holds it.
#pragma once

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
/// Feature f is slot f + 1, and the payload is the key of a float threshold. Slot 0 holds the least
/// key, so a node with a link of 0 leads to itself and the scorer needs no branch. Such a stop is
/// a leaf, or a detour if its payload has kDetour set.
struct Node {
  static constexpr std::uint32_t kDetour = 1U << 31;

  std::uint32_t payload;
  std::uint32_t link;  ///< From the top: the offset, the slot, and 1 if NaN goes left.

  bool is_stop() const { return link == 0; }

  // One test each, since a branch on is_stop() could not be predicted.
  bool is_leaf() const { return bit_cast<std::uint64_t>(*this) < kDetour; }
  bool is_detour() const { return bit_cast<std::uint64_t>(*this) >> 31 == 1; }
};

/// Where a link's offset starts.
inline int offset_shift(const Shape& shape) { return bit_width(shape.features) + 1; }

/// The question that an inner node asks.
struct Test {
  Number threshold;  ///< Values up to it go left.
  std::uint32_t feature = 0;
  std::uint32_t missing_left = 0;
};

/// A split that a Node cannot hold: its threshold is no float, or its children are too far on.
struct Detour {
  Test test;
  std::uint64_t offset = 0;
};

/// Dense leaves: the payload is a row of Tree::values, and a classifier's first rows are the pure
/// ones. Otherwise a payload below the width is the one class in the leaf, and any other, less the
/// width, starts a run of Tree::columns and Tree::values that ends at kLastShare.
inline bool has_dense_leaves(const Shape& shape) {
  return !shape.is_classifier() || (shape.outputs == 1 && shape.classes[0] <= 4);
}

inline constexpr std::uint32_t kLastShare = 1U << 31;

/// A tree's crown is its inner nodes with the most training rows, which scoring treats apart.
inline constexpr int kMostInCrown = 31;

/// The start of a tree's block. The arrays follow in this order, and the block is padded to 8.
struct TreeHeader {
  std::uint64_t nodes = 0;
  std::uint64_t values = 0;
  std::uint64_t detours = 0;
  std::uint64_t columns = 0;
  std::uint64_t statistics = 0;
  std::uint64_t crown =
      0;  ///< From the lowest bit, in preorder: 1 for a node in it, 0 for a way out.
  std::uint32_t depth = 0;
  Criterion criterion = Criterion::gini;
  std::uint8_t describes_inner = 0;  ///< Whether inner nodes have statistics of their own.
  std::uint16_t reserved = 0;

  std::size_t block_size() const {
    return round_up<std::size_t>(sizeof(TreeHeader) + nodes * sizeof(Node) +
                                     values * sizeof(double) + detours * sizeof(Detour) +
                                     columns * sizeof(std::uint32_t) + statistics,
                                 8);
  }
};

static_assert(sizeof(Node) == 8 && sizeof(Detour) == 32 && sizeof(TreeHeader) == 56);

struct Tree {
  /// Views a block that is aligned to 8 bytes, and keeps it alive.
  explicit Tree(std::shared_ptr<const void> memory);

  const TreeHeader& header() const { return *static_cast<const TreeHeader*>(block.get()); }

  std::shared_ptr<const void> block;
  Span<Node> nodes;  ///< Pairs of children are in the preorder of their parents.
  Span<double> values;
  Span<Detour> detours;
  Span<std::uint32_t> columns;
  Span<std::uint8_t> statistics;  ///< See statistics.hpp. Scoring never reads them.
};

/// The split of any node but a leaf, in the form of a detour.
inline Detour decode_split(const Tree& tree, int shift, Node node) {
  if (node.is_stop()) return tree.detours[node.payload - Node::kDetour];
  const std::uint32_t slot = (node.link & ((1U << shift) - 1)) >> 1;
  return {{Number::of(from_order_key<float>(node.payload)), slot - 1, node.link & 1},
          node.link >> shift};
}

/// Reads leaves' predictions.
class Leaves {
 public:
  Leaves(const Tree& tree, std::size_t width, bool dense)
      : values_(tree.values.data), columns_(tree.columns.data), width_(width), dense_(dense) {}

  /// Calls visit(column, value) in column order, leaving out only columns whose value is 0.
  template <class Visit>
  BAGWOOD_INLINE void read(std::size_t payload, const Visit& visit) const {
    if (dense_) {
      for (std::size_t column = 0; column < width_; ++column) {
        visit(column, values_[payload * width_ + column]);
      }
    } else if (payload < width_) {
      visit(payload, 1.0);
    } else {
      std::size_t share = payload - width_;
      do {
        visit(columns_[share] & ~kLastShare, values_[share]);
      } while (columns_[share++] < kLastShare);
    }
  }

 private:
  const double* values_;
  const std::uint32_t* columns_;
  std::size_t width_;
  bool dense_;
};

}  // namespace bagwood
