// What honest and causal forests share: little bags, and leaves filled from the other half.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "bagwood/honest.hpp"
#include "data/sparse_rows.hpp"
#include "score/batch.hpp"
#include "strategies/leaf_rule.hpp"
#include "train/trainer.hpp"

namespace bagwood {

/// The training data of one fit, from which several honest forests may be grown.
class HonestData {
 public:
  /// Checks the options, and encodes the features. All the arguments must outlive it.
  HonestData(const Table& features, const Targets& targets, const HonestOptions& options,
             const Execution& execution);

  const TrainingSet& set() const { return set_; }

  /// The features in a layout that scoring reads.
  const Table& table() const { return by_rows_; }

  std::size_t rows() const { return by_rows_.rows(); }
  const double* weights() const { return weights_; }
  double weight(std::size_t row) const { return weights_ != nullptr ? weights_[row] : 1; }

  /// By row, a number below rows(). Rows that share one are drawn together.
  const std::vector<std::int32_t>& units() const { return units_; }
  std::size_t unit_count() const { return unit_count_; }  ///< Of those that have weight.

 private:
  TrainingSet set_;
  std::optional<SparseRows> sparse_rows_;
  Table by_rows_;
  const double* weights_;
  std::vector<std::int32_t> units_;
  std::size_t unit_count_ = 0;
};

/// Writes what one leaf keeps, from the rows that it is filled with. Each tree's leaves come in
/// order, on one thread. The leaf's statistics have their rows and weight already.
using FillLeaf = std::function<void(std::size_t tree, Span<std::uint32_t> rows, const Leaf& leaf)>;

/// Gives a leaf the weighted mean and variance of a value for each row.
void fill_with_mean(const HonestData& data, const double* values, Span<std::uint32_t> rows,
                    const Leaf& leaf);

/// `set` is data.set(), or has other targets. Leaves that the other half leaves empty are removed.
Forest grow_honestly(const HonestData& data, const TrainingSet& set, const ForestOptions& options,
                     const MakeRelabeler& relabeler, const FillLeaf& fill,
                     const Execution& execution);

/// For each tree that these options grew, the rows of positive weight outside its bag.
std::vector<RowSet> rows_outside_bags(const HonestData& data, const ForestOptions& options,
                                      const Execution& execution);

/// For a step that grows none of the result's trees: it reports this many as grown.
Execution with_progress_at(std::size_t trees, const Execution& execution);

/// The fit of a forest that has its kind, with the out-of-bag results.
HonestFit with_out_of_bag(const HonestData& data, const Forest& forest,
                          const ForestOptions& options, const Execution& execution);

}  // namespace bagwood
