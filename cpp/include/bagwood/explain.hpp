// What a forest uses, and how many trees it needs. No result depends on the thread count.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "bagwood/execution.hpp"
#include "bagwood/forest.hpp"
#include "bagwood/sampler.hpp"
#include "bagwood/score.hpp"
#include "bagwood/table.hpp"
#include "bagwood/train.hpp"

namespace bagwood {

/// Writes rows by features by shape().width() numbers: the exact Shapley values of the game in
/// which a split on an absent feature is followed both ways, by the training weight on each side.
void shap_values(const Forest& forest, const Table& features, double* values,
                 Voting voting = Voting::soft, const Execution& execution = {});

/// The prediction with every feature absent. A row's values add up from it to the row's own.
std::vector<double> expected_value(const Forest& forest, Voting voting = Voting::soft,
                                   const Execution& execution = {});

/// The sample that one tree was grown on. With no sampler, it had every row.
struct Draw {
  std::optional<Sampler> sampler;
  std::uint64_t member = 0;
};

/// What a forest was trained on, which it does not keep.
struct TrainingData {
  Table features;  ///< Dense or CSR.
  Targets targets;
  std::vector<Draw> draws;          ///< For each tree.
  const double* weights = nullptr;  ///< May be null. Rows of weight 0 were absent.
};

/// For the trees of one call to train().
std::vector<Draw> draws_for(std::size_t rows, const ForestOptions& options);

/// Throws InvalidData unless the samples of the first few trees fill their leaves as in training.
void check_training_data(const Forest& forest, const TrainingData& data,
                         const Execution& execution = {});

/// For each n, the accuracy or R² of the first n trees, on the rows that some of them left out.
std::vector<double> out_of_bag_curve(const Forest& forest, const TrainingData& data,
                                     Voting voting = Voting::soft, const Execution& execution = {});

struct Importances {
  std::vector<double> means;
  std::vector<double> standard_errors;  ///< Of the means, over the trees.
};

/// How far a tree's accuracy or R² on its out-of-bag rows falls when a feature is shuffled among
/// them (Breiman, 2001).
Importances permutation_importances(const Forest& forest, const TrainingData& data,
                                    std::size_t repeats = 1, std::uint64_t seed = 0,
                                    const Execution& execution = {});

}  // namespace bagwood
