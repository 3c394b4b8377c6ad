#include "bagwood/train.hpp"

#include <algorithm>
#include <optional>

#include "base/random.hpp"
#include "data/choose_derived.hpp"
#include "grow/team.hpp"
#include "strategies/task.hpp"
#include "train/options.hpp"
#include "train/row_weights.hpp"
#include "train/trainer.hpp"
#include "train/tree_features.hpp"

namespace bagwood {
namespace {

void check_shapes(const Table& features, const Targets& targets) {
  check_size(features);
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

/// Grows the trees, one to a thread while there are enough of them.
class Trainer {
 public:
  Trainer(const TrainingSet& set, const GrowthRules& rules, const RowWeights& weights,
          const ForestOptions& options, const Growth& growth, const Execution& execution)
      : set_(set),
        rules_(rules),
        weights_(weights),
        options_(options),
        growth_(growth),
        execution_(execution),
        trees_(options.n_estimators) {}

  Forest run() {
    const std::size_t all = trees_.size();
    const std::size_t threads = threads_for(
        15.0 * static_cast<double>(all * set_.rows()) * rules_.split.max_features, execution_);
    // Past a few rounds, the threads that the last one leaves idle matter little.
    const bool needs_teams = all < 8 * threads && suits_team(set_, rules_);
    std::size_t first = needs_teams ? all - all % threads : all;
    if (first > 0) grow(0, first, threads, 1);
    while (first < all) {
      const std::size_t team = divide_up(threads, all - first);
      const std::size_t count = std::min(threads / team, all - first);
      grow(first, count, count, threads / count);
      first += count;
    }
    return {set_.shape, std::move(trees_)};
  }

 private:
  void grow(std::size_t first, std::size_t count, std::size_t leaders, std::size_t team) {
    const Execution counting{0, [&](std::size_t grown) {
                               if (execution_.progress) execution_.progress(first + grown);
                             }};
    const auto make_grower = BAGWOOD_KERNEL(make_grower);
    run_parallel(count, leaders, counting, [&](Worker& worker) {
      const std::unique_ptr<Grower> grower =
          team == 1 ? make_grower(set_, rules_, worker) : nullptr;
      std::vector<std::uint32_t> counts;
      for (std::size_t task = 0; worker.next(task);) {
        const TreeSample sample = sample_of(options_.first_member + first + task, counts);
        worker.check();
        trees_[first + task] =
            grower ? grower->grow(sample) : grow_in_team(set_, rules_, sample, team, worker);
        if (first + task == 0) check_forest_memory(*trees_[0], trees_.size());
        worker.tree_grown();
      }
    });
  }

  TreeSample sample_of(std::uint64_t member, std::vector<std::uint32_t>& counts) const {
    if (growth_.draw) {
      growth_.draw(member, counts);
    } else if (weights_.sampler()) {
      weights_.sampler()->count(member, counts);
    }
    std::vector<std::uint32_t> features = tree_features(options_, set_.shape, member);
    keep_share_of_unsummed(features, set_.shape, rules_.split.max_features);
    return {counts.empty() ? nullptr : counts.data(), weights_.in_trees(), options_.balance_classes,
            std::move(features), stream_key(member_seed(options_.seed, member), 0, Stream::splits)};
  }

  const TrainingSet& set_;
  const GrowthRules& rules_;
  const RowWeights& weights_;
  const ForestOptions& options_;
  const Growth& growth_;
  const Execution& execution_;
  std::vector<std::shared_ptr<const Tree>> trees_;
};

/// Throws InvalidOption. `rows` are those of positive weight.
GrowthRules rules_for(const ForestOptions& options, const Shape& shape, std::size_t rows) {
  check_n_estimators(options.n_estimators);
  const Task task = task_of(shape);
  require<InvalidOption>(!options.balance_classes || task.can_balance_classes,
                         "The 'balance_classes' parameter does not suit ", task.name);
  TreeOptions tree = options.tree;
  if (options.oblique && !tree.max_features) tree.max_features = Amount::sqrt();
  return resolve(tree, shape, rows, count_tree_features(options, shape));
}

RowWeights checked_weights(const Table& features, const Targets& targets,
                           const ForestOptions& options) {
  check_shapes(features, targets);
  constexpr double kLeastBytesToARow = 32;
  require_memory(kLeastBytesToARow * static_cast<double>(features.rows()),
                 "A fit on " + std::to_string(features.rows()) + " rows");
  return {features.rows(), options};
}

TrainingSet encode_set(const Table& features, const Targets& targets, const ForestOptions& options,
                       const RowWeights& weights, bool drops_values, const Execution& execution) {
  // A bad option is refused before the long work.
  rules_for(options, {features.columns(), targets.outputs, targets.classes},
            std::count(weights.present().begin(), weights.present().end(), 1));
  EncodeOptions encoding = resolve_encoding(options, features);
  if (drops_values) encoding.most_values = 0;
  return {features,
          targets,
          weights.present(),
          encoding,
          choose_derived_features(features, weights.present(), options, execution),
          execution};
}

Forest grow_trees(const TrainingSet& set, const ForestOptions& options, const RowWeights& weights,
                  const Growth& growth, const Execution& execution) {
  GrowthRules rules = rules_for(options, set.shape, set.rows());
  rules.split.scan_method = growth.scan;
  rules.relabeler = growth.relabeler;
  if (growth.relabeler) {
    require<InvalidOption>(rules.split.criterion == Criterion::squared_error,
                           "This kind of forest has no 'criterion' parameter");
    require<InvalidOption>(rules.split.monotonic.empty(),
                           "This kind of forest has no 'monotonic_cst' parameter");
    require<InvalidOption>(rules.ccp_alpha == 0,
                           "This kind of forest has no 'ccp_alpha' parameter");
  }
  if (rules.split.criterion == Criterion::poisson) check_poisson(set);
  return Trainer(set, rules, weights, options, growth, execution).run();
}

}  // namespace

TrainingSet prepare(const Table& features, const Targets& targets, const ForestOptions& options,
                    const Execution& execution) {
  const RowWeights weights = checked_weights(features, targets, options);
  return encode_set(features, targets, options, weights, false, execution);
}

Forest grow_forest(const TrainingSet& set, const ForestOptions& options, const Execution& execution,
                   const Growth& growth) {
  return grow_trees(set, options, RowWeights(set.table.rows(), options), growth, execution);
}

Forest train_with(Forced forced, const Table& features, const Targets& targets,
                  const ForestOptions& options, const Execution& execution) {
  const RowWeights weights = checked_weights(features, targets, options);
  const TrainingSet set =
      encode_set(features, targets, options, weights, forced.drops_values, execution);
  return grow_trees(set, options, weights, {{}, {}, forced.scan_method}, execution);
}

Sampler sampler_for(std::size_t rows, const ForestOptions& options) {
  std::optional<Sampler> sampler = RowWeights(rows, options).sampler();
  if (!sampler) throw InvalidOption("With no 'sample', no rows are drawn");
  return *std::move(sampler);
}

Forest train(const Table& features, const Targets& targets, const ForestOptions& options,
             const Execution& execution) {
  return train_with({}, features, targets, options, execution);
}

}  // namespace bagwood
