// Training. Trees, forests, extra trees and bags of trees are this one call with other options.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "bagwood/execution.hpp"
#include "bagwood/forest.hpp"
#include "bagwood/sampler.hpp"
#include "bagwood/score.hpp"
#include "bagwood/table.hpp"
#include "bagwood/time_zone.hpp"

namespace bagwood {

inline constexpr std::int64_t kMaxTrees = 10'000'000;
inline constexpr double kMaxTarget = 1e150;  ///< In magnitude, so that a variance is finite.

/// What to predict: a view of `rows` by `outputs` labels or values, row by row.
struct Targets {
  const std::int32_t* labels = nullptr;
  const double* values = nullptr;
  std::size_t rows = 0;
  std::size_t outputs = 1;
  std::vector<std::uint32_t> classes;  ///< How many each output has.

  /// Labels from 0 to `classes` - 1.
  static Targets classification(const std::int32_t* labels, std::size_t rows,
                                std::uint32_t classes) {
    return {labels, nullptr, rows, 1, {classes}};
  }

  /// Finite values, with the outputs of a row side by side.
  static Targets regression(const double* values, std::size_t rows, std::size_t outputs = 1) {
    return {nullptr, values, rows, outputs, {}};
  }
};

/// How a node chooses a feature's threshold.
enum class Splitter : std::uint8_t {
  best,    ///< The exact best threshold of each drawn feature.
  random,  ///< One random threshold each, as in extra trees.
};

/// The names and meanings are scikit-learn's. Rows are counted once, however often drawn.
struct TreeOptions {
  std::optional<Criterion> criterion;  ///< Default: Gini, or squared error.
  Splitter splitter = Splitter::best;
  std::optional<Amount> max_features;  ///< Per split. Default: sqrt, or all for regression.
  std::optional<std::int64_t> max_depth;
  std::optional<std::int64_t> max_leaf_nodes;  ///< Grows the tree best split first.
  Amount min_samples_split = Amount::count(2);
  Amount min_samples_leaf = Amount::count(1);
  double min_weight_fraction_leaf = 0;
  double min_impurity_decrease = 0;
  double ccp_alpha = 0;
  std::vector<int> monotonic_cst;  ///< -1, 0 or 1 for each feature, or empty.
};

/// The trees, and the rows and columns that each gets. The defaults give a random forest.
struct ForestOptions {
  TreeOptions tree;
  std::int64_t n_estimators = 100;
  std::uint64_t seed = 0;

  /// The number of the first tree. Trees 0-49 and 50-99, merged, are the forest of 100.
  std::uint64_t first_member = 0;

  /// How each tree's rows are drawn. With none, every tree gets every row.
  std::optional<SampleOptions> sample = SampleOptions{};

  /// Multiplies each row's weight inside the trees; may be null. Rows of weight 0 are absent.
  const double* weights = nullptr;

  /// Reweights each tree's sample so that its classes weigh the same.
  bool balance_classes = false;

  /// The columns whose numbers stand for categories, which are split as subsets.
  std::vector<std::uint32_t> categorical_features;

  /// Those of them whose numbers also have an order, as postcodes do. Trees may split them either
  /// way. In that order, any number from 0 up counts, even one that is no category.
  std::vector<std::uint32_t> ordered_categories;

  /// The columns of nanoseconds since the start of 1970, each with the zone of its clocks.
  std::map<std::size_t, TimeZone> date_features;

  /// Whether trees may also split those by weekday, month, day of the month, day of the year and
  /// time of day. A column with a monotonic constraint is split only as an instant.
  bool date_parts = true;

  /// Whether trees may also split on sums of a few scaled numeric columns, which suits strongly
  /// correlated measurements. Dates, categories and constrained columns enter no sum.
  bool oblique = false;

  /// The columns that each tree sees, drawn by member_features().
  Amount features_per_tree = Amount::all();
  bool replace_features = false;
};

/// The same data, options and seed give the same bits on any thread count and instruction set.
Forest train(const Table& features, const Targets& targets, const ForestOptions& options = {},
             const Execution& execution = {});

/// The sampler that train() draws from with these options, which must have a `sample`.
Sampler sampler_for(std::size_t rows, const ForestOptions& options);

/// Each training row's prediction by the trees whose sample left it out, laid out as predict()'s.
/// Tree i must have been member i of `sampler`. A row that every tree drew gets NaN.
void predict_out_of_bag(const Forest& forest, const Table& features, const Sampler& sampler,
                        double* predictions, Voting voting = Voting::soft,
                        const Execution& execution = {});

}  // namespace bagwood
