// The search: pilots, their blend, and the blend's members grown in full.

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>

#include "bagwood/auto_forest.hpp"
#include "bagwood/error.hpp"
#include "bagwood/explain.hpp"
#include "bagwood/inspect.hpp"
#include "base/check.hpp"
#include "data/sparse_rows.hpp"
#include "model/derived.hpp"
#include "train/trainer.hpp"
#include "tune/assemble.hpp"
#include "tune/bagging.hpp"
#include "tune/blend.hpp"
#include "tune/plan.hpp"

namespace bagwood {
namespace {

/// A regression's boosted trees are grown on every row twice.
constexpr std::size_t kMaxRowsToTune = kMaxRows / 2;

double sum_of(const std::vector<double>& numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

/// Sets Trial::trees in proportion to the shares, so that they add up to `trees`.
void apportion(std::size_t trees, const std::vector<double>& shares, std::vector<Trial>& trials) {
  const double total = sum_of(shares);
  double so_far = 0;
  std::size_t given = 0;
  for (std::size_t i = 0; total > 0 && i < trials.size(); ++i) {
    so_far += shares[i];
    trials[i].trees = std::lround(so_far / total * static_cast<double>(trees)) - given;
    given += trials[i].trees;
  }
}

class Search {
 public:
  Search(const Problem& problem, const AutoOptions& options, Progress& progress)
      : problem_(problem),
        progress_(progress),
        n_estimators_(static_cast<std::size_t>(options.n_estimators)),
        plan_(problem, n_estimators_),
        judge_(problem, plan_.folds, options.loss),
        importances_(problem.set.shape.features) {}

  AutoForest run() {
    try_forests();
    if (!plan_.obstacle.empty()) {
      return plain_forest("The default forest was grown, as " + plan_.obstacle + ".");
    }
    try_boosting();
    const Blend blend =
        choose_blend(judge_, candidates_, plan_.most_members, [&] { progress_.add(0); });
    if (plan_.boosted.empty() && !(judge_.loss(blend.predictions) < best_plain_.loss)) {
      return plain_forest(
          "One forest was kept, as calibrating and blending did not improve on it.");
    }
    for (std::size_t i = 0; i < blend.weights.size(); ++i) trial(i).weight = blend.weights[i];
    return finish(grow_blend(blend.calibration), blend.predictions,
                  "Trials were added to the blend one at a time, each as the one that most lowered "
                  "the loss on held-out rows.");
  }

 private:
  Trial& trial(std::size_t index) {
    const std::size_t forests = plan_.forests.size();
    return index < forests ? plan_.forests[index] : plan_.boosted[index - forests];
  }

  void try_forests() {
    constexpr double kStiffness = 0.02;
    for (Trial& forest : plan_.forests) {
      BaggedTrees& trees = forests_.emplace_back(problem_, forest, forests_.size());
      trees.resize(plan_.forest_trees, progress_);
      std::vector<double> means = trees.predict_out_of_bag(judge_, progress_.execution());
      judge_.fill_unpredicted(means, !plan_.obstacle.empty());
      if (const Loss loss = judge_.loss(means); forests_.size() == 1 || loss < best_plain_.loss) {
        best_plain_ = {forests_.size() - 1, loss, means};
      }
      if (!plan_.obstacle.empty()) return;
      calibrations_.push_back(calibrate(judge_, means, kStiffness));
      candidates_.push_back(calibrations_.back().apply(problem_, means));
      forest.loss = judge_.loss_of_scores(candidates_.back()).named;
    }
  }

  void try_boosting() {
    if (plan_.boosted.empty()) return;
    booster_ = std::make_unique<Booster>(problem_, progress_);
    pilots_ = booster_->run_pilots(plan_.boosted, plan_.boosted_trees, judge_);
    for (std::size_t i = 0; i < pilots_.size(); ++i) {
      plan_.boosted[i].loss = pilots_[i].loss.named;
      candidates_.push_back(std::move(pilots_[i].scores));
    }
  }

  /// The best forest as it is, with all the trees.
  AutoForest plain_forest(std::string verdict) {
    Trial& kept = plan_.forests[best_plain_.index];
    kept.loss = best_plain_.loss.named;
    kept.weight = 1;
    kept.trees = n_estimators_;
    return finish({problem_.set.shape, grow_forest_trial(best_plain_.index)},
                  best_plain_.predictions, std::move(verdict));
  }

  Forest grow_blend(const Calibration& calibration) {
    // Bagged trees all weigh the same, so each forest has as many as its part of the score needs.
    std::vector<double> slopes;
    double bagged_share = 0;
    double prior_share = 0;
    for (std::size_t i = 0; i < forests_.size(); ++i) {
      const double weight = plan_.forests[i].weight;
      slopes.push_back(weight * calibrations_[i].slope);
      bagged_share += weight;
      prior_share += weight * calibrations_[i].prior_share;
    }
    std::vector<double> shares;
    shares.reserve(plan_.boosted.size());
    for (const Trial& boosted : plan_.boosted) shares.push_back(boosted.weight);
    const double boosted_share = sum_of(shares);

    // A forest gains less from more trees than a chain does, and its trees cost more.
    constexpr double kForestsPart = 0.6;
    const std::size_t trees = n_estimators_ - 1;  // One holds the offsets.
    const double of_trees = plan_.boosted.empty() ? 1 : bagged_share * kForestsPart;
    const auto bagged = static_cast<std::size_t>(std::ceil(of_trees * static_cast<double>(trees)));
    apportion(bagged, slopes, plan_.forests);
    apportion(trees - bagged, shares, plan_.boosted);

    Parts parts;
    for (std::size_t i = 0; i < forests_.size(); ++i) {
      const auto grown = grow_forest_trial(i);
      parts.bagged.insert(parts.bagged.end(), grown.begin(), grown.end());
    }
    if (bagged > 0) {
      parts.bagged_weight = calibration.slope * sum_of(slopes) / static_cast<double>(bagged);
    }
    if (boosted_share > 0) grow_chain(trees - bagged, boosted_share, parts);
    parts.boosted_weight = calibration.slope * boosted_share;
    prior_share = calibration.slope * (prior_share + boosted_share) + calibration.prior_share;
    for (const double score : problem_.prior_scores) parts.offsets.push_back(prior_share * score);
    return assemble(problem_, std::move(parts), progress_.execution());
  }

  std::vector<std::shared_ptr<const Tree>> grow_forest_trial(std::size_t index) {
    const Trial& forest = plan_.forests[index];
    forests_[index].resize(forest.trees, progress_);
    std::vector<std::shared_ptr<const Tree>> trees = forests_[index].trees();
    forests_[index].resize(0, progress_);
    if (trees.empty()) return trees;
    const std::vector<double> own =
        feature_importances({problem_.set.shape, trees}, progress_.execution());
    for (std::size_t i = 0; i < own.size(); ++i) importances_[i] += forest.weight * own[i];
    return trees;
  }

  /// With more rows and smaller steps than its pilots had, a chain can go further than they did.
  void grow_chain(std::size_t trees, double share, Parts& parts) {
    constexpr double kGreatestMeanRate = 0.15;
    const double longest = kGreatestMeanRate * static_cast<double>(trees);
    double distance = 0;
    for (std::size_t i = 0; i < pilots_.size(); ++i) {
      const double further = pilots_[i].is_cut_short ? 2.5 : 1.4;
      distance += plan_.boosted[i].weight / share * further * pilots_[i].distance;
    }
    Boosted boosted = booster_->run_final(plan_.boosted, std::min(distance, longest));
    parts.boosted = std::move(boosted.trees);
    parts.boosted_shape = booster_->shape();

    const double total = sum_of(boosted.gains);
    for (std::uint32_t feature = 0; total > 0 && feature < boosted.gains.size(); ++feature) {
      const std::vector<std::uint32_t> columns = columns_of(problem_.set.shape, feature);
      for (const std::uint32_t column : columns) {
        importances_[column] +=
            share * boosted.gains[feature] / total / static_cast<double>(columns.size());
      }
    }
  }

  AutoForest finish(Forest forest, const std::vector<double>& predictions, std::string verdict) {
    std::vector<Trial> trials = plan_.forests;
    trials.insert(trials.end(), plan_.boosted.begin(), plan_.boosted.end());
    const auto uses_sums = [](const Trial& trial) { return trial.oblique && trial.trees > 0; };
    if (forest.shape().is_oblique() && std::none_of(trials.begin(), trials.end(), uses_sums)) {
      forest = without_sums(forest);
    }
    const double loss = judge_.loss(predictions).named;
    return {std::move(forest),
            std::move(trials),
            std::move(verdict),
            judge_.held_out(predictions),
            loss,
            std::move(importances_)};
  }

  const Problem& problem_;
  Progress& progress_;
  std::size_t n_estimators_;
  Plan plan_;
  Judge judge_;

  std::vector<BaggedTrees> forests_;
  std::vector<Calibration> calibrations_;
  std::unique_ptr<Booster> booster_;
  std::vector<Pilot> pilots_;
  std::vector<std::vector<double>> candidates_;  ///< Held-out scores: the forests', and the rest.

  /// The forest with the least loss before any calibration.
  struct {
    std::size_t index = 0;
    Loss loss;
    std::vector<double> predictions;
  } best_plain_;

  std::vector<double> importances_;
};

/// A row that is predicted from its own copies says nothing about new rows. Empty if none has any.
std::vector<std::int32_t> groups_of_copies(const Table& features, const Targets& targets,
                                           const Execution& execution) {
  if (!features.is_sparse()) return find_copies(features, targets, execution, kMaxRows).units;
  return find_copies(SparseRows(features).table(), targets, execution, kMaxRows).units;
}

/// The caller's options, less those that the search sets itself.
ForestOptions fixed_options(const AutoOptions& options) {
  ForestOptions fixed = options.base;
  require<InvalidOption>(fixed.weights == nullptr,
                         "Give the rows' weights as base.sample->weights, not as base.weights");
  const SampleOptions sample = fixed.sample.value_or(SampleOptions{});
  fixed.sample = {Amount::all(), true, sample.weights, sample.groups};
  fixed.tree = {};
  fixed.tree.monotonic_cst = options.base.tree.monotonic_cst;
  fixed.tree.splitter = Splitter::random;  // So that prepare() keeps the columns' values.
  fixed.n_estimators = options.n_estimators;
  fixed.balance_classes = false;
  fixed.features_per_tree = Amount::all();
  fixed.replace_features = false;
  return fixed;
}

}  // namespace

AutoForest train_auto_forest(const Table& features, const Targets& targets,
                             const AutoOptions& options, const Execution& execution) {
  require<InvalidData>(targets.outputs == 1, "y has ", targets.outputs,
                       " outputs, but a forest that tunes itself takes one. Fit one for each.");
  require<InvalidData>(features.rows() <= kMaxRowsToTune, "X has ", features.rows(),
                       " rows; the limit for a forest that tunes itself is ", kMaxRowsToTune);
  Progress progress(execution);
  ForestOptions fixed = fixed_options(options);
  const TrainingSet set = prepare(features, targets, fixed, execution);
  std::vector<std::int32_t> copies;
  if (fixed.sample && fixed.sample->groups == nullptr) {
    copies = groups_of_copies(features, targets, execution);
    if (!copies.empty()) fixed.sample->groups = copies.data();
  }
  const Problem problem(set, fixed);
  return Search(problem, options, progress).run();
}

}  // namespace bagwood
