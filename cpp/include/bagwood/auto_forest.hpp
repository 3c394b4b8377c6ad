// Forests that tune themselves.
//
//   const AutoForest tuned = train_auto_forest(features, targets);
//   predict(tuned.forest, new_rows, predictions);
//
// The search grows a few small forests and a few short runs of boosted trees, judges each on rows
// that it did not see, and blends those that help. The blend is then grown in full on every row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bagwood/execution.hpp"
#include "bagwood/forest.hpp"
#include "bagwood/table.hpp"
#include "bagwood/train.hpp"

namespace bagwood {

/// Predictions for some training rows, each made by trees that did not see the row.
struct HeldOut {
  std::vector<std::uint32_t> rows;  ///< Their numbers in the caller's table.
  std::vector<double> weights;      ///< One for each, on any scale.
  std::vector<double> predictions;  ///< Laid out as predict()'s.
};

/// What train_auto_forest() is told. Everything else it finds out.
struct AutoOptions {
  /// The most trees in the result.
  std::int64_t n_estimators = 300;

  /// Of these, the search reads the seed, `tree.monotonic_cst`, the weights and groups of `sample`,
  /// and the options that say what the columns hold and what may be derived from them.
  ForestOptions base;

  /// The loss to make small. If empty, it is the Brier score or the mean squared error. It is
  /// called a few hundred times, on the calling thread. NaN counts as the worst loss.
  std::function<double(const HeldOut&)> loss;
};

/// One candidate of the search, and what became of it.
struct Trial {
  /// How its trees work together.
  enum class Method : std::uint8_t {
    forest,    ///< They are averaged, and the mean is calibrated.
    boosting,  ///< They are added up, and each is grown on the errors of those before it.
  };

  Method method = Method::forest;
  double random_share = 0;  ///< The share of the trees that draw thresholds as extra trees do.
  std::size_t max_features = 1;
  std::optional<std::int64_t> max_depth;
  std::int64_t min_samples_leaf = 1;
  bool oblique = false;

  double loss = 0;        ///< On the held-out rows.
  double weight = 0;      ///< Its share of the blend.
  std::size_t trees = 0;  ///< How many of the result's trees are of this sort.
};

/// The result of a search.
struct AutoForest {
  /// A regressor is a plain forest. A classifier is of the kind "softmax", or else plain where the
  /// mean of one forest's probabilities is the result.
  Forest forest;

  std::vector<Trial> trials;

  /// Why the result is what it is, in a sentence.
  std::string verdict;

  /// The blend's predictions. No row helped to choose the blend that predicts it.
  HeldOut held_out;
  double loss = 0;  ///< Of those.

  /// Each column's share of what the splits gained, weighted as the blend is.
  std::vector<double> feature_importances;
};

/// With fewer rows than this, the result is the default forest.
inline constexpr std::size_t kLeastRowsToTune = 50;

/// Tunes a forest for one output. Rows that repeat one observation are held out together, as groups
/// are. The same data, options and seed give the same bits on any thread count and instruction set.
AutoForest train_auto_forest(const Table& features, const Targets& targets,
                             const AutoOptions& options = {}, const Execution& execution = {});

/// For a forest of the kind "softmax", the s for which its probabilities are the softmax of s times
/// the mean of its trees' leaves. That product is the score that its SHAP values add up to.
std::optional<double> softmax_scale(const Forest& forest);

}  // namespace bagwood
