// The three forms in which a tree holds its leaves' predictions.
//
// - Dense, if it has values and no shares: a leaf's payload is a row of the values.
// - Listed, if it has both: a payload below the width is the leaf's one class. Any other, less the
//   width, starts a run of shares that ends at kLastShare. Each is a class, and the value in the
//   same index is its probability.
// - Counted, if it has no values: likewise, but a share has its class's weight above the class.
#pragma once

#include <cstddef>
#include <cstdint>

#include "model/tree.hpp"

namespace bagwood {

inline constexpr std::uint32_t kLastShare = 1U << 31;

enum class LeafForm : std::uint8_t { dense, listed, counted };

inline LeafForm leaf_form(const Tree& tree) {
  if (tree.values.size == 0) return LeafForm::counted;
  return tree.shares.size == 0 ? LeafForm::dense : LeafForm::listed;
}

/// The bits below the weight in a counted share.
inline int class_bits(std::size_t width) { return bit_width(width - 1); }

/// Reads leaves' predictions. Give it constants where they are known.
class Leaves {
 public:
  Leaves(const Tree& tree, std::size_t width) : Leaves(tree, width, leaf_form(tree)) {}
  Leaves(const Tree& tree, std::size_t width, LeafForm form)
      : values_(tree.values.data), shares_(tree.shares.data), width_(width), form_(form) {}

  /// Calls visit(column, value) in column order, leaving out only columns whose value is 0.
  template <class Visit>
  BAGWOOD_INLINE void read(std::size_t payload, const Visit& visit) const {
    if (form_ == LeafForm::dense) {
      for (std::size_t column = 0; column < width_; ++column) {
        visit(column, values_[payload * width_ + column]);
      }
    } else if (payload < width_) {
      visit(payload, 1.0);
    } else if (form_ == LeafForm::listed) {
      std::size_t share = payload - width_;
      do {
        visit(shares_[share] & ~kLastShare, values_[share]);
      } while (shares_[share++] < kLastShare);
    } else {
      read_counts(shares_ + (payload - width_), visit);
    }
  }

  void prefetch(std::size_t payload) const {
    if (form_ == LeafForm::dense) __builtin_prefetch(values_ + payload * width_);
  }

 private:
  template <class Visit>
  BAGWOOD_INLINE void read_counts(const std::uint32_t* share, const Visit& visit) const {
    const int bits = class_bits(width_);
    const std::uint32_t* end = share;
    std::int64_t total = 0;
    do {
      total += (*end & ~kLastShare) >> bits;
    } while (*end++ < kLastShare);
    for (; share != end; ++share) {
      visit(*share & ((1U << bits) - 1),
            ((*share & ~kLastShare) >> bits) / static_cast<double>(total));
    }
  }

  const double* values_;
  const std::uint32_t* shares_;
  std::size_t width_;
  LeafForm form_;
};

/// Calls vote(column) for each output's most probable class; a tie goes to the first.
template <class Vote>
BAGWOOD_INLINE void read_votes(const Leaves& leaves, const Shape& shape, std::size_t payload,
                               const Vote& vote) {
  std::size_t output = 0;
  std::size_t output_end = shape.classes[0];
  std::size_t favourite = 0;
  double greatest = -1;
  leaves.read(payload, [&](std::size_t column, double probability) {
    if (column >= output_end) {
      vote(favourite);
      greatest = -1;
      while (column >= output_end) output_end += shape.classes[++output];
    }
    if (probability > greatest) favourite = column;
    greatest = std::max(greatest, probability);
  });
  vote(favourite);
}

}  // namespace bagwood
