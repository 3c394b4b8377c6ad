// The search's plain forests, and their out-of-bag predictions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "bagwood/auto_forest.hpp"
#include "tune/judge.hpp"
#include "tune/progress.hpp"

namespace bagwood {

/// The trees of one trial. Those of its pilot are the first of the final forest.
class BaggedTrees {
 public:
  /// Forests with different numbers draw different samples.
  BaggedTrees(const Problem& problem, const Trial& trial, std::uint64_t number);

  /// Grows more trees, or drops the last ones.
  void resize(std::size_t trees, Progress& progress);

  const std::vector<std::shared_ptr<const Tree>>& trees() const { return trees_; }

  /// For the judge's rows. One that every tree drew gets NaN.
  std::vector<double> predict_out_of_bag(const Judge& judge, const Execution& execution) const;

 private:
  const Problem& problem_;
  ForestOptions options_;
  std::vector<std::shared_ptr<const Tree>> trees_;
};

}  // namespace bagwood
