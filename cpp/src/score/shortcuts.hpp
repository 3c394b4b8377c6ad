// What scoring derives from a forest, once. It changes no result.
#pragma once

#include <cstddef>
#include <vector>

#include "base/kernel.hpp"
#include "score/batch.hpp"
#include "score/top_nodes.hpp"

namespace bagwood {

/// Every tree's Order of one feature, as categories by trees, so that a single row finds all its
/// ranks side by side. The last category stands for all other values.
struct RankTable {
  std::size_t slot;
  std::vector<std::uint32_t> keys;
};

struct Shortcuts {
  explicit Shortcuts(const Forest& forest);

  /// Null while another thread is building them. Nothing waits, so a fork cannot leave it stuck.
  static const Shortcuts* of(const Forest& forest);

  /// Null unless they have been built.
  static const Shortcuts* if_ready(const Forest& forest) {
    return forest.cache_->ready.load(std::memory_order_acquire);
  }

  std::vector<TopNodes> top_nodes;

  /// Whether it is a classifier whose leaves hold only numbers from 0 to 1.
  bool leaves_are_probabilities;

  /// Where small trees have many classes in a leaf, adding a whole row of probabilities is quicker
  /// than reading the list. For each tree, such a row for each node; or else empty. Without
  /// them, a batch takes 5 times as long on trees of depth 6 with 26 classes.
  std::vector<const double*> leaf_rows;
  std::size_t row_stride = 0;

  /// For all the ranked features, or for none if that would take too much memory.
  std::vector<RankTable> rank_tables;

 private:
  Buffer<double> memory_;
};

/// Adds the leaves' rows to those of `sums`, which are `stride` apart.
BAGWOOD_DECLARE_KERNEL(void add_leaf_rows(const Forest& forest, const Shortcuts& shortcuts,
                                          const Arrivals& arrivals, double* sums,
                                          std::size_t stride))

}  // namespace bagwood
