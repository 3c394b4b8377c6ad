// One run of boosted trees: the errors that it has left, and the trees that it has added.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "model/statistics.hpp"
#include "tune/leaf_steps.hpp"
#include "tune/problem.hpp"
#include "tune/router.hpp"

namespace bagwood {

/// A tree's splits, and where they send the problem's rows.
struct RoutedTree {
  RoutedTree() = default;
  RoutedTree(const TrainingSet& set, std::shared_ptr<const Tree> grown);

  std::shared_ptr<const Tree> tree;
  std::vector<RoutedNode> nodes;
  std::vector<std::uint32_t> leaf_of_row;  ///< As an index into `nodes`.
};

/// A tree's splits, and what its leaves hold.
struct BoostedTree {
  std::shared_ptr<const Tree> splits;
  std::vector<Step> steps;             ///< Equally many for each leaf, in preorder.
  std::vector<Statistics> statistics;  ///< One for each leaf.
};

class Chain {
 public:
  /// It learns from the rows outside `fold`, or from all for kFolds, and predicts every row.
  Chain(const Problem& problem, int fold);

  /// Draws rows for the next tree, each in proportion to its error. The counts are for the rows of
  /// labelled_set(), where a tree that parts the classes parts the errors by their sign.
  void draw(std::uint64_t key, std::vector<std::uint32_t>& counts) const;

  /// Fits a tree's leaves to all the rows that the chain learns from, and adds `rate` times them.
  BoostedTree add(const RoutedTree& routed, double rate);

  /// Brings draw() up to date with add().
  void measure_errors();

  /// The prediction for a row of the problem.
  const double* prediction(std::size_t row) const { return &predictions_[row * problem_.width]; }

  /// By split feature, what its splits have gained.
  const std::vector<double>& gains() const { return gains_; }

 private:
  std::vector<Derivatives> sum_by_leaf(const RoutedTree& routed) const;
  void take_steps(const RoutedTree& routed, const std::vector<Step>& steps);

  const Problem& problem_;
  bool is_final_;
  std::size_t fitted_;           ///< StepRules::width.
  std::vector<double> weights_;  ///< 0 in the fold.
  double total_weight_ = 0;
  double learning_rows_ = 0;
  std::vector<double> predictions_;

  std::vector<float> errors_;  ///< Weighted. A regression's have the residuals' signs.
  double total_error_ = 0;
  std::size_t worst_row_ = 0;
  std::vector<double> gains_;
};

}  // namespace bagwood
