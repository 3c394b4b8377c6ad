#include "bagwood/train.hpp"

#include <algorithm>
#include <optional>

#include "base/random.hpp"
#include "grow/grower.hpp"
#include "sampling/weights.hpp"
#include "train/options.hpp"

namespace bagwood {
namespace {

void check_shapes(const Table& features, const Targets& targets) {
  require<InvalidData>(features.rows() >= 1 && features.columns() >= 1, "X has ", features.rows(),
                       " rows and ", features.columns(),
                       " columns, but needs at least one of each");
  require<InvalidData>(features.rows() <= kMaxRows, "X has ", features.rows(),
                       " rows; the limit is ", kMaxRows);
  require<InvalidData>(features.layout() != Table::Layout::sparse_rows,
                       "Training reads a sparse X by columns (CSC)");
  require<InvalidData>(targets.rows == features.rows(), "X has ", features.rows(),
                       " rows, but y has ", targets.rows);
  const bool has_labels = targets.labels != nullptr;
  require<InvalidData>(targets.outputs >= 1 && has_labels != (targets.values != nullptr) &&
                           targets.classes.size() == (has_labels ? targets.outputs : 0),
                       "y must have values, or labels and a class count for each output");
  const std::size_t width = Shape{0, targets.outputs, targets.classes}.width();
  require<InvalidData>(width <= kMaxWidth, "y has ", width, " classes or outputs; the limit is ",
                       kMaxWidth);
}

void check_poisson(const TrainingSet& set) {
  const auto least = std::min_element(set.values.begin(), set.values.end());
  require<InvalidData>(
      *least >= 0, "Some value(s) of y are negative which is not allowed for Poisson ",
      "regression: ", *least, " at row ",
      set.source_rows[static_cast<std::size_t>(least - set.values.begin()) % set.rows()]);
  require<InvalidData>(*std::max_element(set.values.begin(), set.values.end()) > 0,
                       "y is not positive in any row. Sum of y is not strictly positive which is "
                       "necessary for Poisson regression.");
}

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

  const std::vector<char>& present() const { return present_; }
  const std::optional<Sampler>& sampler() const { return sampler_; }
  const double* in_trees() const { return in_trees_; }

 private:
  std::vector<char> present_;
  std::optional<Sampler> sampler_;
  std::vector<double> combined_;
  const double* in_trees_;
};

}  // namespace

Forest train_with(Strategy strategy, const Table& features, const Targets& targets,
                  const ForestOptions& options, const Execution& execution) {
  check_shapes(features, targets);
  require<InvalidOption>(options.n_estimators >= 1 && options.n_estimators <= kMaxTrees,
                         "The 'n_estimators' parameter must be from 1 to ", kMaxTrees, ", got ",
                         options.n_estimators);
  const Shape shape{features.columns(), targets.outputs, targets.classes};
  require<InvalidOption>(!options.balance_classes || shape.is_classifier(),
                         "The 'balance_classes' parameter does not suit regression");
  const RowWeights weights(features.rows(), options);
  const auto features_of = [&](std::uint64_t member) {
    return member_features(shape.features, options.features_per_tree, options.replace_features,
                           options.seed, member);
  };
  const auto rows =
      static_cast<std::size_t>(std::count(weights.present().begin(), weights.present().end(), 1));
  GrowthRules rules = resolve(options.tree, shape, rows, features_of(0).size());
  rules.split.strategy = strategy;
  const auto make_grower = BAGWOOD_KERNEL(make_grower);

  const TrainingSet set(features, targets, weights.present(), execution);
  if (rules.split.criterion == Criterion::poisson) check_poisson(set);

  std::vector<std::shared_ptr<const Tree>> trees(options.n_estimators);
  const double nanoseconds =
      15.0 * static_cast<double>(trees.size() * rows) * rules.split.max_features;
  run_parallel(trees.size(), threads_for(nanoseconds, execution), execution, [&](Worker& worker) {
    const std::unique_ptr<Grower> grower = make_grower(set, rules, worker);
    std::vector<std::uint32_t> counts;
    for (std::size_t index = 0; worker.next(index);) {
      const std::uint64_t member = options.first_member + index;
      if (weights.sampler()) weights.sampler()->count(member, counts);
      trees[index] = grower->grow(
          {weights.sampler() ? counts.data() : nullptr, weights.in_trees(), options.balance_classes,
           features_of(member), stream_key(member_seed(options.seed, member), 0, Stream::splits)});
      worker.tree_grown();
    }
  });
  return {shape, std::move(trees)};
}

Sampler sampler_for(std::size_t rows, const ForestOptions& options) {
  std::optional<Sampler> sampler = RowWeights(rows, options).sampler();
  if (!sampler) throw InvalidOption("With no 'sample', no rows are drawn");
  return *std::move(sampler);
}

Forest train(const Table& features, const Targets& targets, const ForestOptions& options,
             const Execution& execution) {
  return train_with(Strategy::automatic, features, targets, options, execution);
}

}  // namespace bagwood
