// Why a forest predicts what it does, what it uses, and how many trees it needs. No result depends
// on the thread count. A column and the features derived from it, such as a date and its calendar
// parts, count as one.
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

// SHAP values. They need a forest whose prediction is a sum over its trees, or a function of such a
// sum, which they then explain; and each split must read one column. Others throw InvalidOption.

/// Writes rows by columns by shape().width() numbers: the exact Shapley values of the game in which
/// a split on an absent column is followed both ways, by the training weight on each side.
///
/// A call with up to 32 rows keeps the unpacked trees with the forest, in at most kMostShapCache
/// bytes, so that later calls are several times as quick.
void shap_values(const Forest& forest, const Table& features, double* values,
                 Voting voting = Voting::soft, const Execution& execution = {});

inline constexpr std::size_t kMostShapCache = std::size_t{256} << 20;

/// The prediction with every column absent. A row's values add up from it to the row's own.
std::vector<double> expected_value(const Forest& forest, Voting voting = Voting::soft,
                                   const Execution& execution = {});

/// Writes rows by columns by columns by shape().width() numbers. Each pair of columns has half of
/// its Shapley interaction index on either side of the diagonal, which holds what is left of each
/// column's SHAP value (Lundberg et al., 2018).
void shap_interaction_values(const Forest& forest, const Table& features, double* values,
                             Voting voting = Voting::soft, const Execution& execution = {});

/// Like shap_values(), for the game in which the absent columns take their values from a row of
/// `background`, averaged over those rows.
void shap_values(const Forest& forest, const Table& features, const Table& background,
                 double* values, Voting voting = Voting::soft, const Execution& execution = {});

/// What those values add up from: the mean over the background of what they explain.
std::vector<double> expected_value(const Forest& forest, const Table& background,
                                   Voting voting = Voting::soft, const Execution& execution = {});

/// The values that partial_dependence() gives to one column.
struct GridAxis {
  std::size_t column = 0;
  Column values;
  std::size_t size = 0;
};

/// Predicts every row with one or two columns set to each point of a grid. `average` gets the mean
/// over the rows, as points by shape().width() numbers; the last axis changes fastest. `individual`
/// may be null, and otherwise gets the same for each row.
void partial_dependence(const Forest& forest, const Table& features,
                        const std::vector<GridAxis>& axes, double* average, double* individual,
                        Voting voting = Voting::soft, const Execution& execution = {});

/// For each row, finds the `count` rows of `reference` that share its leaf in most trees. It writes
/// rows by `count` of their positions, and of the shares of the trees. Ties go to the earlier row.
void similar_rows(const Forest& forest, const Table& features, const Table& reference,
                  std::size_t count, std::int64_t* positions, double* shares,
                  const Execution& execution = {});

// Out-of-bag results. In all of them, every row that has a weight counts alike.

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

  /// May be null; otherwise numbers from 0, below the row count. Rows that share one are not
  /// independent, as in a group or a set of copies, and are out of bag only all together.
  const std::int32_t* units = nullptr;
};

/// For the trees of one call to train().
std::vector<Draw> draws_for(std::size_t rows, const ForestOptions& options);

/// Throws InvalidData unless the samples of a few trees fill their leaves as in training.
void check_training_data(const Forest& forest, const TrainingData& data,
                         const Execution& execution = {});

/// Rows that repeat one observation, so that a tree which drew one of them has seen them all.
struct Copies {
  /// Few trees leave out every row of a larger set.
  static constexpr std::size_t kLargestUnit = 6;

  std::vector<std::int32_t> units;      ///< For TrainingData::units. Empty if no row has a copy.
  std::size_t rows_in_larger_sets = 0;  ///< Those are left as units of their own.
};

/// Rows with equal features are copies, unless the columns have so few values that they can be
/// equal by chance. Where such rows often differ in their targets, only those that share a value of
/// a finely graded target are. With a `largest_unit` of kMaxRows, the units suit
/// SampleOptions::groups.
Copies find_copies(const Table& features, const Targets& targets, const Execution& execution = {},
                   std::size_t largest_unit = Copies::kLargestUnit);

/// Each row's prediction by the trees that left it out, or NaN, laid out as predict()'s.
void predict_out_of_bag(const Forest& forest, const TrainingData& data, double* predictions,
                        Voting voting = Voting::soft, const Execution& execution = {});

/// How many rows some member left out, and whether those can stand for the rest.
struct Coverage {
  std::size_t rows = 0;
  std::size_t rows_without_vote = 0;

  /// Draws with unequal weights leave out the heavy rows least often. This is then the greatest
  /// share that has no vote: of the total weight, or else of the class with this index in a
  /// prediction.
  double worst_share = 0;
  std::optional<std::size_t> worst_class;

  /// Every out-of-bag score, curve and importance is NaN unless this holds.
  bool is_enough() const { return rows_without_vote < rows && worst_share <= 0.1; }
};

/// Of all the draws. The features are not read.
Coverage out_of_bag_coverage(const TrainingData& data, const Execution& execution = {});

/// Of rows by `width` predictions, which are NaN in rows without a vote. `weights` may be null.
Coverage out_of_bag_coverage(const Targets& targets, const double* weights,
                             const double* predictions, std::size_t width);

/// The accuracy or R² of such predictions, over the rows that have a vote.
double out_of_bag_score(const Targets& targets, const double* weights, const double* predictions);

/// For each n, the out_of_bag_score() of the first n trees.
std::vector<double> out_of_bag_curve(const Forest& forest, const TrainingData& data,
                                     Voting voting = Voting::soft, const Execution& execution = {});

/// How permutation_importances() shuffles.
struct ImportanceOptions {
  std::size_t repeats = 1;  ///< The shuffles for each tree.
  std::uint64_t seed = 0;

  /// Sets of columns that are shuffled together, and may overlap. If empty, each column alone.
  std::vector<std::vector<std::size_t>> column_sets;
};

/// An entry for each column, or for each set of columns.
struct Importances {
  std::vector<double> means;
  std::vector<double> standard_errors;  ///< Over both the luck of the rows and that of the trees.
};

/// How far a tree's Brier score rises, or its R² falls, on its out-of-bag rows when some columns
/// are shuffled among them (Breiman, 2001). Unless the data has units, find_copies() gives them.
Importances permutation_importances(const Forest& forest, const TrainingData& data,
                                    const ImportanceOptions& options,
                                    const Execution& execution = {});

/// The same, for each column alone.
Importances permutation_importances(const Forest& forest, const TrainingData& data,
                                    std::size_t repeats = 1, std::uint64_t seed = 0,
                                    const Execution& execution = {});

}  // namespace bagwood
