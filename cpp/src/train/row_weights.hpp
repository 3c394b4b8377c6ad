// What the options' weights and sample come to for each row.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "bagwood/train.hpp"
#include "sampling/weights.hpp"

namespace bagwood {

/// The weights for drawing rows, and for fitting them, from the caller's two arrays.
class RowWeights {
 public:
  RowWeights(std::size_t rows, const ForestOptions& options)
      : present_(rows, 1), in_trees_(options.weights) {
    check_weights(options.weights, rows);
    const double* chances = options.sample ? options.sample->weights : nullptr;
    for (const double* weights : {options.weights, chances}) {
      for (std::size_t row = 0; weights != nullptr && row < rows; ++row) {
        if (weights[row] == 0) present_[row] = 0;
      }
    }
    if (!options.sample) return;

    // A row that trees ignore must not be drawn, or a sample could be empty.
    SampleOptions sample = *options.sample;
    std::vector<double> drawable;
    if (options.weights != nullptr) {
      for (std::size_t row = 0; row < rows; ++row) {
        drawable.push_back(present_[row] * (chances != nullptr ? chances[row] : 1));
      }
      sample.weights = drawable.data();
    }
    sampler_.emplace(rows, sample, options.seed);
    combined_ = sampler_->weights_within_groups();
    if (combined_.empty()) return;
    for (std::size_t row = 0; in_trees_ != nullptr && row < rows; ++row) {
      combined_[row] *= in_trees_[row];
    }
    in_trees_ = combined_.data();
  }

  RowWeights(const RowWeights&) = delete;
  RowWeights& operator=(const RowWeights&) = delete;

  /// By row: 0 where either weight is 0.
  const std::vector<char>& present() const { return present_; }

  /// None if every tree takes every row.
  const std::optional<Sampler>& sampler() const { return sampler_; }

  /// What multiplies a drawn row inside a tree; null for 1.
  const double* in_trees() const { return in_trees_; }

 private:
  std::vector<char> present_;
  std::optional<Sampler> sampler_;
  std::vector<double> combined_;
  const double* in_trees_;
};

}  // namespace bagwood
