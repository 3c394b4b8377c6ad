#include <algorithm>
#include <cmath>
#include <numeric>

#include "bagwood/explain.hpp"
#include "base/random.hpp"
#include "kinds/honest.hpp"
#include "kinds/little_bags.hpp"
#include "kinds/registry.hpp"
#include "train/honest_trainer.hpp"

namespace bagwood {
namespace {

/// The options that do not suit honest trees are refused, and not ignored.
const ForestOptions& checked(const HonestOptions& options, const Targets& targets) {
  require_one_value({0, targets.outputs, targets.classes}, "Honest and causal forests need");
  const auto refuse_unless = [](bool is_default, const char* name) {
    require<InvalidOption>(is_default, "Honest and causal forests have no '", name, "' parameter");
  };
  const TreeOptions& tree = options.tree;
  refuse_unless(tree.criterion.value_or(Criterion::squared_error) == Criterion::squared_error,
                "criterion");
  refuse_unless(tree.monotonic_cst.empty(), "monotonic_cst");
  refuse_unless(options.first_member == 0, "first_member");
  const SampleOptions sample = options.sample.value_or(SampleOptions());
  refuse_unless(sample.weights == nullptr, "sample.weights");
  refuse_unless(sample.strata == nullptr, "sample.strata");
  refuse_unless(sample.max_samples.rule == Amount::Rule::fraction && sample.max_samples.value == 1,
                "max_samples");
  return options;
}

/// Each bag draws half of the units, which each of its trees divides in two again at random.
class LittleBags {
 public:
  enum class Half : std::uint8_t { splitting, filling };

  LittleBags(const HonestData& data, std::uint64_t seed)
      : units_(data.units()), seed_(seed), sampler_(halves_of(data, seed)) {}

  void count(std::size_t tree, Half half, std::vector<std::uint32_t>& counts) const {
    const std::vector<std::uint32_t> rows = sampler_.draw(tree / kTreesInABag);
    const std::uint64_t key = stream_key(seed_, tree, Stream::order);
    const auto wanted = static_cast<std::uint64_t>(half);
    counts.assign(units_.size(), 0);
    // The first and the last unit go to different halves, so that neither is empty.
    const std::int32_t first = units_[rows.front()];
    const std::int32_t last = units_[rows.back()];
    for (const std::uint32_t row : rows) {
      const std::int32_t unit = units_[row];
      const std::uint64_t side = unit == first  ? tree % 2
                                 : unit == last ? 1 - tree % 2
                                                : Random::derive(key, unit) >> 63;
      counts[row] = static_cast<std::uint32_t>(side == wanted);
    }
  }

  const Sampler& sampler() const { return sampler_; }

 private:
  /// Weights act inside the trees, so every unit that has any is as likely as the next.
  static Sampler halves_of(const HonestData& data, std::uint64_t seed) {
    std::vector<double> is_present(data.rows());
    for (std::size_t row = 0; row < data.rows(); ++row)
      is_present[row] = data.weight(row) > 0 ? 1 : 0;
    return {data.rows(),
            {Amount::fraction(0.5), false, data.weights() != nullptr ? is_present.data() : nullptr,
             data.unit_count() < data.set().rows() ? data.units().data() : nullptr},
            seed};
  }

  const std::vector<std::int32_t>& units_;
  std::uint64_t seed_;
  Sampler sampler_;
};

class FillFromOtherHalf final : public LeafRule {
 public:
  FillFromOtherHalf(const HonestData& data, const LittleBags& bags, const Forest& grown,
                    const FillLeaf& fill)
      : data_(data), bags_(bags), grown_(grown), fill_(fill) {}

  void choose_rows(std::size_t tree, std::vector<std::uint32_t>& counts) const override {
    bags_.count(tree, LittleBags::Half::filling, counts);
  }

  std::shared_ptr<const Tree> fill(std::size_t tree, const LeafRows& leaves) override {
    return rewrite_leaves(grown_.tree(tree), grown_.shape(), [&](const Leaf& leaf) {
      const Span<std::uint32_t> rows = leaves.of(leaf.number);
      leaf.statistics = {static_cast<std::int64_t>(rows.size), 0, 0};
      for (const std::uint32_t row : rows) leaf.statistics.weight += data_.weight(row);
      if (rows.size > 0) fill_(tree, rows, leaf);
    });
  }

 private:
  const HonestData& data_;
  const LittleBags& bags_;
  const Forest& grown_;
  const FillLeaf& fill_;
};

}  // namespace

HonestData::HonestData(const Table& features, const Targets& targets, const HonestOptions& options,
                       const Execution& execution)
    : set_(prepare(features, targets, checked(options, targets), execution)),
      sparse_rows_(features.is_sparse() ? std::optional<SparseRows>(features) : std::nullopt),
      by_rows_(sparse_rows_ ? sparse_rows_->table() : features),
      weights_(options.weights) {
  const std::int32_t* groups = options.sample ? options.sample->groups : nullptr;
  units_ = groups != nullptr ? std::vector<std::int32_t>(groups, groups + rows())
                             : find_copies(by_rows_, targets, execution, kMaxRows).units;
  if (units_.empty()) {
    units_.resize(rows());
    std::iota(units_.begin(), units_.end(), 0);
  }
  std::vector<char> is_present(rows());
  for (const std::uint32_t row : set_.source_rows) is_present[units_[row]] = 1;
  unit_count_ = static_cast<std::size_t>(std::count(is_present.begin(), is_present.end(), 1));
  require<InvalidData>(unit_count_ >= 4,
                       "Honest trees halve the data twice, so they need at least 4 ",
                       groups != nullptr ? "groups" : "distinct rows", " that have weight; got ",
                       unit_count_, groups != nullptr ? " group(s)" : " sample(s)");
}

/// The mean is taken from the first value, so that equal values give exactly that.
void fill_with_mean(const HonestData& data, const double* values, Span<std::uint32_t> rows,
                    const Leaf& leaf) {
  const auto mean_of = [&](const auto& term) {
    double sum = 0;
    for (const std::uint32_t row : rows) {
      sum += data.weight(row) / leaf.statistics.weight * term(values[row]);
    }
    return sum;
  };
  const double first = values[rows[0]];
  const double mean = *leaf.prediction = first + mean_of([=](double one) { return one - first; });
  leaf.statistics.impurity = mean_of([=](double one) { return (one - mean) * (one - mean); });
}

Forest grow_honestly(const HonestData& data, const TrainingSet& set, const ForestOptions& options,
                     const MakeRelabeler& relabeler, const FillLeaf& fill,
                     const Execution& execution) {
  const LittleBags bags(data, options.seed);
  const auto draw = [&](std::uint64_t tree, std::vector<std::uint32_t>& counts) {
    bags.count(tree, LittleBags::Half::splitting, counts);
  };
  ForestOptions unsampled = options;
  unsampled.sample.reset();
  const Forest grown = grow_forest(set, unsampled, execution, {relabeler, draw});

  FillFromOtherHalf rule(data, bags, grown, fill);
  return fill_leaves(grown, data.table(), rule, with_progress_at(grown.size(), execution));
}

std::vector<RowSet> rows_outside_bags(const HonestData& data, const ForestOptions& options,
                                      const Execution& execution) {
  const LittleBags bags(data, options.seed);
  const auto trees = static_cast<std::size_t>(options.n_estimators);
  std::vector<RowSet> left_out(trees);
  const std::size_t count = divide_up(trees, kTreesInABag);
  const double nanoseconds = 5.0 * static_cast<double>(count * data.rows());
  run_parallel(count, threads_for(nanoseconds, execution), execution, [&](Worker& worker) {
    std::vector<std::uint32_t> counts;
    for (std::size_t bag = 0; worker.next(bag);) {
      bags.sampler().count(bag, counts);
      const RowSet rows(data.rows(), [&](std::size_t row) {
        const bool has_weight = data.weight(row) > 0;
        return (counts[row] == 0) & has_weight;
      });
      const std::size_t first = bag * kTreesInABag;
      std::fill_n(&left_out[first], std::min(kTreesInABag, trees - first), rows);
    }
  });
  return left_out;
}

HonestFit with_out_of_bag(const HonestData& data, const Forest& forest,
                          const ForestOptions& options, const Execution& execution) {
  const Execution after = with_progress_at(forest.size(), execution);
  const std::vector<RowSet> left_out = rows_outside_bags(data, options, after);
  HonestFit fit{forest, std::vector<double>(data.rows()), std::vector<double>(data.rows())};
  const Batch batch{forest, data.table(), left_out.data()};
  average_trees(batch, fit.predictions.data(), Voting::soft, after);
  kind_of(fit.forest).answer(Query::standard_error(), batch, fit.standard_errors.data(), after);
  return fit;
}

Execution with_progress_at(std::size_t trees, const Execution& execution) {
  return {execution.threads, [trees, &execution](std::size_t /*grown*/) {
            if (execution.progress) execution.progress(trees);
          }};
}

HonestFit train_honest(const Table& features, const Targets& targets, const HonestOptions& options,
                       const Execution& execution) {
  const HonestData data(features, targets, options, execution);
  const auto fill = [&](std::size_t /*tree*/, Span<std::uint32_t> rows, const Leaf& leaf) {
    fill_with_mean(data, targets.values, rows, leaf);
  };
  const Forest trees = grow_honestly(data, data.set(), options, {}, fill, execution);
  const Forest forest = trees.with_kind(std::make_shared<const HonestKind>(trees.size()));
  return options.out_of_bag ? with_out_of_bag(data, forest, options, execution) : HonestFit{forest};
}

}  // namespace bagwood
