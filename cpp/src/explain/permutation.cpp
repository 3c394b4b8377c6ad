// Permutation importances, and their standard errors.
//
// The rows are dealt into batches, keeping units whole, and the spread between the batches gives
// the variance that comes from scoring these rows with these trees. But each row also trained the
// trees that score the others. If row j's target makes a noise column look useful for row i, then
// i's does the same for j, so every such accident is counted twice. The part of the spread that
// more trees would not remove is therefore doubled. That part is the covariance of the even and the
// odd trees.

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <numeric>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "base/random.hpp"
#include "explain/out_of_bag_score.hpp"
#include "explain/shuffler.hpp"
#include "explain/training_data.hpp"
#include "model/leaves.hpp"
#include "score/kind.hpp"

namespace bagwood {
namespace {

constexpr std::size_t kBatches = 64;

using ByBatch = std::array<double, kBatches>;
using ByHalf = std::array<ByBatch, 2>;  ///< For the even and the odd trees.

void shuffle(std::vector<std::uint32_t>& items, Random& random) {
  for (auto size = static_cast<std::uint32_t>(items.size()); size > 1; --size) {
    std::swap(items[size - 1], items[random.below(size)]);
  }
}

/// What is the same for every set of columns.
struct Trial {
  Trial(const Forest& model, const TrainingData& training, const ImportanceOptions& how,
        const Execution& execution)
      : forest(model),
        data(training),
        options(how),
        scales(scales_of(data.targets, data.weights)),
        voters(left_out_rows(data, execution)),
        batch_of(data.targets.rows) {
    const std::size_t rows = data.targets.rows;
    std::vector<std::uint32_t> order(rows);
    std::iota(order.begin(), order.end(), 0);
    Random random(stream_key(options.seed, 0, Stream::rows));
    shuffle(order, random);
    std::vector<std::uint8_t> of_unit(rows, kBatches);
    for (const std::uint32_t row : order) {
      if (!is_present(data.weights, row)) continue;
      std::uint8_t& batch = of_unit[data.units != nullptr ? data.units[row] : row];
      if (batch == kBatches) batch = static_cast<std::uint8_t>(units++ % kBatches);
      batch_of[row] = batch;
    }
    if (data.units == nullptr && !are_unequal(data.weights, rows)) return;
    vote_weights.resize(rows);
    for (const RowSet& own : voters) {
      for (std::size_t row = 0; row < rows; ++row) vote_weights[row] += own.contains(row) ? 1 : 0;
    }
    for (double& weight : vote_weights) weight = 1 / weight;
  }

  /// A leaf's Brier score, which for two classes is that of one, or its scaled squared error.
  BAGWOOD_INLINE double loss(const Tree& tree, std::size_t width, const Node* leaf,
                             std::size_t row) const {
    const Targets& targets = data.targets;
    double sum = 0;
    if (targets.labels == nullptr) {
      Leaves(tree, width, LeafForm::dense).read(leaf->payload, [&](std::size_t i, double value) {
        const double error = (value - targets.values[row * width + i]) * scales[i].factor;
        sum += error * error;
      });
      return sum;
    }
    const std::int32_t* label = targets.labels + row * targets.outputs;
    if (leaf->payload < width && leaf_form(tree) != LeafForm::dense) {
      return 2 * in_register(static_cast<int>(static_cast<int>(leaf->payload) != *label));
    }
    const std::uint32_t* classes = targets.classes.data();
    std::size_t first = 0;  // Of the output's classes.
    Leaves(tree, width).read(leaf->payload, [&](std::size_t i, double probability) {
      for (; i >= first + *classes; ++label) first += *classes++;
      sum += probability * (probability - 2 * static_cast<int>(i == first + *label));
    });
    return sum + static_cast<double>(targets.outputs);
  }

  /// What loss() must be divided by.
  double loss_unit() const {
    const std::size_t outputs = data.targets.outputs;
    const bool is_binary = data.targets.labels != nullptr && forest.shape().width() <= 2 * outputs;
    return static_cast<double>(is_binary ? 2 * outputs : outputs);
  }

  const Forest& forest;
  const TrainingData& data;
  const ImportanceOptions& options;
  std::vector<Scale> scales;
  std::vector<RowSet> voters;
  std::vector<std::uint8_t> batch_of;
  std::size_t units = 0;

  /// One over the number of trees that left a row out. Empty where all rows have the same chance.
  std::vector<double> vote_weights;
};

/// One tree's sums over the rows that it left out.
struct TreeRises {
  ByBatch rows{};
  std::vector<std::uint32_t> sets;  ///< Those that the tree uses.
  std::vector<ByBatch> rises;       ///< In the loss, for each of those.
};

/// One thread's means of measuring trees.
template <bool Plain, class KeysOf>
class TreeMeasurer {
 public:
  TreeMeasurer(const Trial& trial, const ShuffledSets& sets, KeysOf keys_of)
      : trial_(trial),
        sets_(sets),
        shuffler_(trial.forest.shape(), trial.data.features, sets, keys_of),
        index_of_(sets.count + 1, kUnused) {
    index_of_.back() = 0;
  }

  void measure(std::size_t index, TreeRises& found, Worker& worker) {
    const Tree& tree = trial_.forest.tree(index);
    const KeyCondition<Plain> condition(trial_.forest.shape());
    for (const Node node : tree.nodes) {
      const std::uint32_t set = sets_.of_slot[slot_of(tree, condition, node)];
      if (index_of_[set] != kUnused) continue;
      index_of_[set] = static_cast<std::uint32_t>(found.sets.size());
      found.sets.push_back(set);
    }
    found.rises.resize(found.sets.size());
    rows_.resize(trial_.batch_of.size());
    std::size_t size = 0;
    for (std::uint32_t row = 0; row < rows_.size(); ++row) {
      rows_[size] = row;
      size += static_cast<std::size_t>(trial_.voters[index].contains(row));
    }
    rows_.resize(size);

    Random random(stream_key(trial_.options.seed, index, Stream::order));
    for (std::size_t repeat = 0; repeat < trial_.options.repeats; ++repeat) {
      // One shuffle serves every set, since they are changed one at a time.
      donors_ = rows_;
      shuffle(donors_, random);
      for (std::size_t first = 0; first < size; first += kChunk) {
        follow(tree, first, std::min(kChunk, size - first), found);
        worker.check();
      }
    }
    for (const std::uint32_t set : found.sets) index_of_[set] = kUnused;
  }

 private:
  static constexpr std::uint32_t kUnused = ~0U;
  static constexpr std::size_t kChunk = Shuffler<Plain, KeysOf>::kChunk;

  void follow(const Tree& tree, std::size_t first, std::size_t count, TreeRises& found) {
    const std::uint32_t* rows = &rows_[first];
    const std::size_t width = trial_.forest.shape().width();
    double losses[kChunk];
    double weights[kChunk];
    std::size_t batches[kChunk];
    shuffler_.follow(
        tree, rows, &donors_[first], count,
        [&](std::size_t i, const Node* leaf) {
          losses[i] = trial_.loss(tree, width, leaf, rows[i]);
          weights[i] = trial_.vote_weights.empty() ? 1 : trial_.vote_weights[rows[i]];
          batches[i] = trial_.batch_of[rows[i]];
          found.rows[batches[i]] += weights[i];
        },
        [&](std::size_t i, std::uint32_t set, const Node* leaf) {
          found.rises[index_of_[set]][batches[i]] +=
              weights[i] * (trial_.loss(tree, width, leaf, rows[i]) - losses[i]);
        });
  }

  const Trial& trial_;
  const ShuffledSets& sets_;
  Shuffler<Plain, KeysOf> shuffler_;
  std::vector<std::uint32_t> index_of_;  ///< By set, into TreeRises::sets.
  std::vector<std::uint32_t> rows_;      ///< Those left out.
  std::vector<std::uint32_t> donors_;    ///< The same, shuffled.
};

/// The sums of all the trees.
struct Rises {
  void add(const TreeRises& tree, std::size_t half) {
    const auto add_to = [](ByBatch& sums, const ByBatch& more) {
      for (std::size_t batch = 0; batch < kBatches; ++batch) sums[batch] += more[batch];
    };
    add_to(rows[half], tree.rows);
    for (std::size_t i = 0; i < tree.sets.size(); ++i) {
      std::unique_ptr<ByHalf>& own = by_set[tree.sets[i]];
      if (!own) own = std::make_unique<ByHalf>();
      add_to((*own)[half], tree.rises[i]);
    }
  }

  /// The mean and its standard error.
  std::pair<double, double> estimate(std::size_t set, const Trial& trial) const {
    if (!by_set[set]) return {0, 0};
    const ByHalf& rises = *by_set[set];
    const auto total = [](const ByHalf& sums) {
      return std::accumulate(sums[0].begin(), sums[0].end(), 0.0) +
             std::accumulate(sums[1].begin(), sums[1].end(), 0.0);
    };
    const double count = total(rows);
    const double mean = total(rises) / count;
    double spread = 0;
    double lasting = 0;
    for (std::size_t batch = 0; batch < kBatches; ++batch) {
      const double even = rises[0][batch] - mean * rows[0][batch];
      const double odd = rises[1][batch] - mean * rows[1][batch];
      spread += (even + odd) * (even + odd);
      lasting += 4 * even * odd;
    }
    const auto batches = static_cast<double>(std::min(trial.units, kBatches));
    const double variance = (spread + std::max(lasting, 0.0)) * batches / (batches - 1);
    return {mean / trial.loss_unit(), std::sqrt(variance) / count / trial.loss_unit()};
  }

  ByHalf rows{};
  std::vector<std::unique_ptr<ByHalf>> by_set;  ///< Null where no tree uses the set.
};

/// Trees are measured in waves that bound the memory, and are added in order.
template <bool Plain, class KeysOf>
Rises measure_trees(const Trial& trial, const ShuffledSets& sets, KeysOf keys_of,
                    const Execution& execution) {
  const Forest& forest = trial.forest;
  const std::size_t threads =
      threads_for(100.0 * static_cast<double>(forest.size() * trial.batch_of.size()), execution);
  const std::size_t used = std::min<std::size_t>(sets.count, forest.tree(0).nodes.size) + 1;
  const std::size_t wave = std::max((std::size_t{1} << 16) / used, 2 * threads);
  Rises rises;
  rises.by_set.resize(sets.count);
  for (std::size_t first = 0; first < forest.size(); first += wave) {
    std::vector<TreeRises> by_tree(std::min(wave, forest.size() - first));
    run_parallel(by_tree.size(), threads, execution, [&](Worker& worker) {
      TreeMeasurer<Plain, KeysOf> measurer(trial, sets, keys_of);
      for (std::size_t i = 0; worker.next(i);) measurer.measure(first + i, by_tree[i], worker);
    });
    for (std::size_t i = 0; i < by_tree.size(); ++i) rises.add(by_tree[i], (first + i) % 2);
    if (execution.progress) execution.progress(0);
  }
  return rises;
}

/// The keys of every row of a dense table. Those of a sparse one are found as they are needed.
class AllKeys {
 public:
  AllKeys(const Table& table, const Shape& shape, const Execution& execution)
      : table_(table), shape_(shape), slots_(shape.split_features() + 1) {
    if (table.is_sparse()) {
      for (std::size_t row = 0; row < table.rows(); ++row) refuse_infinity(table, row);
      return;
    }
    keys_.reserve(table.rows() * slots_);
    const std::size_t step = divide_up<std::size_t>(1 << 16, slots_);
    const std::size_t threads = threads_for(static_cast<double>(keys_.size()), execution);
    run_parallel(divide_up(table.rows(), step), threads, execution, [&](Worker& worker) {
      for (std::size_t task = 0; worker.next(task);) {
        const std::size_t first = task * step;
        const std::size_t count = std::min(step, table.rows() - first);
        if (write_keys(table, shape, first, count, &keys_[first * slots_])) has_missing_ = true;
      }
    });
  }

  Rises measure(const Trial& trial, const ShuffledSets& sets, const Execution& execution) const {
    if (table_.is_sparse()) {
      const auto in_place = [this](std::size_t row) { return KeysInPlace{&table_, &shape_, row}; };
      return measure_trees<false>(trial, sets, in_place, execution);
    }
    const auto stored = [all = keys_.data(), slots = slots_](std::size_t row) {
      return static_cast<const std::uint32_t*>(all + row * slots);
    };
    return has_missing_ || shape_.categories ? measure_trees<false>(trial, sets, stored, execution)
                                             : measure_trees<true>(trial, sets, stored, execution);
  }

 private:
  const Table& table_;
  const Shape& shape_;
  std::size_t slots_;
  Buffer<std::uint32_t> keys_;
  std::atomic<bool> has_missing_{false};
};

/// Takes from `waiting` the numbers of as many sets as do not overlap, into `taken`.
ShuffledSets take_sets(const Shape& shape, const ImportanceOptions& options,
                       std::vector<std::size_t>& waiting, std::vector<std::size_t>& taken) {
  constexpr std::uint32_t kFree = ~0U;
  std::vector<std::uint32_t> of_column(shape.features, kFree);
  std::vector<std::size_t> left;
  for (const std::size_t set : waiting) {
    const Span<std::size_t> columns = options.column_sets.empty()
                                          ? Span<std::size_t>{&set, 1}
                                          : span_of(options.column_sets[set]);
    const bool overlaps = std::any_of(columns.begin(), columns.end(), [&](std::size_t column) {
      require<InvalidOption>(column < shape.features, "The model has no column ", column);
      return of_column[column] != kFree;
    });
    for (std::size_t i = 0; !overlaps && i < columns.size; ++i) {
      of_column[columns[i]] = static_cast<std::uint32_t>(taken.size());
    }
    (overlaps ? left : taken).push_back(set);
  }
  waiting = std::move(left);
  const auto count = static_cast<std::uint32_t>(taken.size());
  ShuffledSets sets{{count}, count, options.column_sets.empty() && !shape.derived};
  for (std::size_t feature = 0; feature < shape.split_features(); ++feature) {
    sets.of_slot.push_back(std::min(of_column[shape.column_of(feature)], count));
  }
  return sets;
}

}  // namespace

Importances permutation_importances(const Forest& forest, const TrainingData& data,
                                    const ImportanceOptions& options, const Execution& execution) {
  const Shape& shape = forest.shape();
  require_combination(forest, Combination::mean, "permutation_importances");
  require_no_sums(shape, "permutation_importances");
  check_shapes(forest, data);
  require<InvalidOption>(options.repeats >= 1, "The 'n_repeats' parameter must be at least 1");
  require<InvalidData>(std::any_of(data.draws.begin(), data.draws.end(),
                                   [](const Draw& draw) { return draw.sampler.has_value(); }),
                       "No tree left any row out. Fit with bootstrap=True");
  const Copies copies =
      data.units == nullptr ? find_copies(data.features, data.targets, execution) : Copies();
  TrainingData with_units = data;
  if (!copies.units.empty()) with_units.units = copies.units.data();
  const Trial trial(forest, with_units, options, execution);

  std::vector<std::size_t> waiting(options.column_sets.empty() ? shape.features
                                                               : options.column_sets.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  const std::vector<double> unknown(waiting.size(), std::nan(""));
  Importances found{unknown, unknown};
  const std::vector<std::uint32_t> first = first_votes(trial.voters, data.targets.rows);
  if (!coverage_of(data, first, forest.size()).is_enough()) return found;
  const AllKeys keys(data.features, shape, execution);
  while (!waiting.empty()) {
    std::vector<std::size_t> taken;
    const Rises rises = keys.measure(trial, take_sets(shape, options, waiting, taken), execution);
    for (std::size_t i = 0; i < taken.size(); ++i) {
      std::tie(found.means[taken[i]], found.standard_errors[taken[i]]) = rises.estimate(i, trial);
    }
  }
  return found;
}

Importances permutation_importances(const Forest& forest, const TrainingData& data,
                                    std::size_t repeats, std::uint64_t seed,
                                    const Execution& execution) {
  return permutation_importances(forest, data, ImportanceOptions{repeats, seed, {}}, execution);
}

}  // namespace bagwood
