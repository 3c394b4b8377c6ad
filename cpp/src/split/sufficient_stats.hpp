// What the classes of sufficient statistics have in common.
//
// A Stats class holds a node's rows in the form that its criterion adds up, and does the adding.
// The sums come in channels: channel 0 is the weight, and the others are classes or outputs. A Sum
// is an int32, or a double that holds a whole number below 2^53. Every sum is therefore exact, and
// is the same in any order, at any vector width and by any scan method.
//
// It has:
//   channels(), totals(), units(), rows()       the whole node
//   Sums                                        a vector for each channel
//   select(rows, indices, size)                  some of the rows
//   sum_at(indices, size, sums)                  adds some of the node's rows
//   sum_left(rows, codes, cut, sums)            adds the rows that one cut sends left
//   sum_pairs(rows, codes, cuts, left)          the rows that each lane's cut sends left
//   fill(rows, bins, extra), drain(...)         a histogram, and reading it back out
#pragma once

#include <cstdint>

#include "split/in_bag_sample.hpp"
#include "split/node.hpp"

BAGWOOD_KERNEL_BEGIN

/// How the whole-number sums relate to the data.
struct Units {
  double weight = 1;  ///< What 1 in channel 0 weighs.
  double scale = 1;   ///< A row adds weight * (y - centre) * scale to its output's channel.
  const double* centres = nullptr;
};

/// A sum of inexact terms, term(first row of a vector), in an order that no vector width changes.
template <class Term>
BAGWOOD_INLINE double ordered_sum(int size, const Term& term) {
  constexpr int kSums = 8;
  double sums[kSums]{};
  for (int first = 0; first < size; first += kPad) {
    double terms[kPad];
    for (int i = 0; i < kPad; i += kLanes) store(terms + i, term(first + i));
    for (int i = 0; i < kPad; i += kLanes / 2) {
      store(sums + i % kSums,
            load_vector<kLanes / 2>(sums + i % kSums) + load_vector<kLanes / 2>(terms + i));
    }
  }
  return ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
}

BAGWOOD_INLINE Reals gather_reals(const double* values, const std::int32_t* rows) {
  return make_lanes([&](int lane) { return values[static_cast<std::uint32_t>(rows[lane])]; });
}

/// A node's weights as whole numbers. Real weights are scaled to a total near 2^50 and rounded,
/// though never to 0.
template <class Sum>
class Weights {
 public:
  BAGWOOD_INLINE Weights(const NodeRows& node, const InBagSample& data, Scratch& scratch)
      : tags_(node.tags), count_mask_(data.count_mask()) {
    if constexpr (std::is_same_v<Sum, double>) {
      if (data.real_weights() != nullptr) scale_reals(node, data.real_weights(), scratch);
    }
  }

  double unit() const { return unit_; }

  BAGWOOD_INLINE Lanes<Sum> of_rows(int first) const {
    if constexpr (std::is_same_v<Sum, double>) {
      if (scaled_ != nullptr) return load(scaled_ + first);
    }
    return to_lanes<Sum>(counts(first));
  }

 private:
  BAGWOOD_INLINE Ints counts(int first) const { return load(tags_ + first) & count_mask_; }

  void scale_reals(const NodeRows& node, const double* weights, Scratch& scratch) {
    auto* scaled = scratch.take<double>(node.size());
    const double total = ordered_sum(node.size(), [&](int first) {
      const Reals weight = gather_reals(weights, node.rows + first) * to_reals(counts(first));
      store(scaled + first, weight);
      return weight;
    });
    const double scale = scale_to_bits(total, 50);
    for (int i = 0; i < padded(node.size()); i += kLanes) {
      store(scaled + i, max(round(load(scaled + i) * scale), to_reals(counts(i))));
    }
    scaled_ = scaled;
    unit_ = 1 / scale;
  }

  const std::int32_t* tags_;
  std::int32_t count_mask_;
  const double* scaled_ = nullptr;
  double unit_ = 1;
};

BAGWOOD_KERNEL_END
