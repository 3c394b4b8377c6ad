// Standard errors by the bootstrap of little bags (Athey, Tibshirani and Wager, 2019, section 4).
//
// Trees 2b and 2b + 1 were grown on the same half of the data. A forest of very many trees on one
// half would differ from the whole forest by about as much as that differs from the truth. What the
// two trees of a bag have in common measures this, and what sets them apart is only their own
// noise.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagwood/query.hpp"
#include "score/batch.hpp"

namespace bagwood {

inline constexpr std::size_t kTreesInABag = 2;

/// Throws InvalidOption unless the query for standard errors can be answered. Returns its width.
std::size_t check_error_query(const Query& query, std::size_t trees);

/// One row's sums over the bags, of the influences a and b of their two trees.
struct BagSums {
  double first = 0;  ///< The a of the bag in hand.
  double bags = 0;
  double products = 0;     ///< Of a * b.
  double differences = 0;  ///< Of (a - b)^2.

  /// NaN with fewer than two bags.
  double standard_error() const;
};

/// influence(row, tree, payload) is how far a leaf pulls the row's prediction: 0 in the mean over
/// the trees. Out of bag, the trees of a bag must take the same rows.
template <class Influence>
class ErrorWriter final : public Visitor {
 public:
  ErrorWriter(const Influence& influence, double* errors)
      : influence_(influence), errors_(errors) {}

  void begin(Block block) override { sums_.assign(block.count, {}); }

  void arrive(const Arrivals& arrivals) override {
    const std::size_t tree = arrivals.first_tree;
    for (std::size_t i = 0; i < arrivals.rows.size; ++i) {
      const std::uint32_t row = arrivals.rows[i];
      const double pull = influence_(arrivals.block.first + row, tree, arrivals.leaves[i]->payload);
      BagSums& sums = sums_[row];
      if (tree % kTreesInABag == 0) {
        sums.first = pull;
      } else {
        sums.bags += 1;
        sums.products += sums.first * pull;
        sums.differences += (sums.first - pull) * (sums.first - pull);
      }
    }
  }

  void end(Block block, Worker& /*worker*/) override {
    for (std::size_t row = 0; row < block.count; ++row) {
      errors_[block.first + row] = sums_[row].standard_error();
    }
  }

 private:
  const Influence& influence_;
  double* errors_;
  std::vector<BagSums> sums_;
};

template <class Influence>
void write_standard_errors(const Batch& batch, const Influence& influence, double* errors,
                           const Execution& execution) {
  walk_batch<ErrorWriter<Influence>>(batch, execution, influence, errors);
}

}  // namespace bagwood
