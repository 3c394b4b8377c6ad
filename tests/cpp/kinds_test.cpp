// The strategies, and the kinds of forest that are made of them.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "bagwood/bagwood.h"
#include "bagwood/honest.hpp"
#include "cases.hpp"
#include "kinds/little_bags.hpp"
#include "strategies/leaf_rule.hpp"
#include "train/trainer.hpp"

namespace bagwood::test {
namespace {

const Execution kOneThread{1, {}};

/// Gives the rows other targets, which do not depend on the node.
class Substitute final : public Relabeler {
 public:
  explicit Substitute(std::vector<double> targets) : targets_(std::move(targets)) {}

  bool relabel(const NodeSample& node, double* targets) override {
    for (int i = 0; i < node.size(); ++i) targets[i] = targets_[node.row(i)];
    return true;
  }

 private:
  std::vector<double> targets_;
};

std::vector<double> other_targets(const Case& made) {
  Random random(5);
  std::vector<double> values;
  for (std::size_t row = 0; row < made.rows; ++row) {
    const double cell = made.cells[row * made.columns + 1];
    values.push_back((std::isnan(cell) ? 0 : cell) + 3 * random.unit());
  }
  return values;
}

std::vector<double> treatments_for(const Case& made) {
  Random random(7);
  std::vector<double> treatments(made.rows);
  for (double& treatment : treatments) treatment = random.below(2);
  return treatments;
}

TEST(Strategies, PseudoTargetsInAnyOrderGiveTheSplitsOfSortedTargets) {
  for (const ScanMethod scan : {ScanMethod::automatic, ScanMethod::coarse}) {
    for (const bool is_weighted : {false, true}) {
      Case made = sizeable_case(Criterion::squared_error);
      made.options.n_estimators = 2;
      made.options.tree.min_samples_leaf = Amount::count(8);
      const std::vector<double> values = other_targets(made);
      std::vector<double> weights(is_weighted ? made.rows : 0);
      for (std::size_t row = 0; row < weights.size(); ++row) weights[row] = 0.25 + row % 3;
      made.options.weights = is_weighted ? weights.data() : nullptr;
      const Table table = made.table();
      const TrainingSet set = prepare(table, made.targets(), made.options, kOneThread);
      const auto relabeler = [&] {
        return std::make_unique<Substitute>(set.in_set_order(values.data()));
      };
      const Forest relabelled = grow_forest(set, made.options, kOneThread, {relabeler, {}, scan});
      const Forest direct =
          train(table, Targets::regression(values.data(), made.rows), made.options);
      for (std::size_t tree = 0; tree < direct.size(); ++tree) {
        EXPECT_EQ(node_table(relabelled, tree).threshold, node_table(direct, tree).threshold);
      }
    }
  }
}

/// Labels the upper half of a node's rows 1, so that each split halves its node, down to pairs.
class UpperHalf final : public Relabeler {
 public:
  bool relabel(const NodeSample& node, double* targets) override {
    for (int i = 0; i < node.size(); ++i) targets[i] = 2 * i < node.size() ? 0 : 1;
    return node.size() > 2;
  }
};

TEST(Strategies, EveryNodeIsRelabelledFromItsOwnRows) {
  constexpr std::size_t kRows = 1024;
  std::vector<double> cells(kRows);
  std::iota(cells.begin(), cells.end(), 0);
  const Table table = Table::row_major(cells.data(), kRows, 1);
  ForestOptions options;
  options.n_estimators = 1;
  options.sample.reset();
  const TrainingSet set =
      prepare(table, Targets::regression(cells.data(), kRows), options, kOneThread);
  const auto relabeler = [] { return std::make_unique<UpperHalf>(); };
  const NodeTable tree = node_table(grow_forest(set, options, kOneThread, {relabeler, {}}), 0);
  ASSERT_EQ(tree.n_node_samples.size(), kRows - 1);
  for (std::size_t node = 0; node < kRows - 1; ++node) {
    const bool is_leaf = tree.children_left[node] < 0;
    EXPECT_EQ(tree.n_node_samples[node], is_leaf ? 2 : 2 * tree.n_node_samples[node + 1]);
  }
}

TEST(Strategies, ASetWithOtherTargetsIsAsIfEncodedAgain) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Case made = random_case(seed, kCriteria[seed % 5], 300);
    ForestOptions options = made.all_options();
    const Table table = made.table();
    const TrainingSet set = prepare(table, made.targets(), options, kOneThread);
    std::vector<double> values(made.rows);
    for (std::size_t row = 0; row < made.rows; ++row)
      values[row] = static_cast<double>(row * 7 % 31);
    const Targets targets = Targets::regression(values.data(), made.rows);
    options.tree.criterion.reset();
    options.balance_classes = false;
    EXPECT_TRUE(grow_forest({set, targets, kOneThread}, options, kOneThread).to_bytes() ==
                train(table, targets, options).to_bytes())
        << seed;
  }
}

TEST(Strategies, TheRowsOfARemovedLeafGoToItsSibling) {
  const std::vector<double> cells{0, 1, 2, 3};
  const std::vector<double> values{0, 1, 10, 11};
  const Table table = Table::row_major(cells.data(), 4, 1);
  ForestOptions options;
  options.n_estimators = 1;
  options.sample.reset();
  const Forest whole = train(table, Targets::regression(values.data(), 4), options);
  const auto tree = rewrite_leaves(whole.tree(0), whole.shape(), [](const Leaf& leaf) {
    if (leaf.number == 2) leaf.statistics.rows = 0;
    *leaf.prediction += 200;
  });
  std::vector<double> found(4);
  predict({whole.shape(), {tree}}, table, found.data());
  EXPECT_EQ(found, (std::vector<double>{200, 201, 211, 211}));
}

TEST(LittleBags, TheVarianceIsTheMeanOfANormalCutOffAtZero) {
  for (const double variance : {-0.9, -0.3, -0.1, 0.0, 0.05, 0.4, 3.0}) {
    constexpr double kBags = 200;
    const double spread = std::max(variance + 1, 1.0) * std::sqrt(2 / kBags);
    const double z = variance / spread;
    const double expected = variance + spread * std::exp(-z * z / 2) /
                                           std::sqrt(2 * std::acos(-1.0)) /
                                           (std::erfc(-z / std::sqrt(2.0)) / 2);
    const BagSums sums{0, kBags, variance * kBags, 4 * kBags};
    EXPECT_NEAR(sums.standard_error(), std::sqrt(expected), 1e-9) << variance;
  }
}

TEST(Causal, ThreadsAndInstructionSetsChangeNoBit) {
  const Case made = sizeable_case(Criterion::squared_error);
  const std::vector<double> treatments = treatments_for(made);
  HonestOptions options;
  options.n_estimators = 7;
  const CausalFit fit =
      train_causal(made.table(), made.targets(), treatments.data(), options, kOneThread);
  const ForcedIsa forced("baseline");
  const CausalFit other =
      train_causal(made.table(), made.targets(), treatments.data(), options, {5, {}});
  EXPECT_TRUE(fit.forest.to_bytes() == other.forest.to_bytes());
  EXPECT_EQ(fit.average_effect_std, other.average_effect_std);
  EXPECT_THROW(Forest::merge({fit.forest, other.forest}), InvalidOption);
}

TEST(Queries, AModelFileGivesTheForestsAnswersInCppAndC) {
  const Case made = sizeable_case(Criterion::squared_error, 300);
  const Table table = made.table();
  const std::vector<double> treatments = treatments_for(made);
  HonestOptions options;
  options.n_estimators = 10;
  const TrainingData data{table, made.targets(), draws_for(made.rows, made.all_options())};
  const Forest quantiles = QuantileForest(made.train(), data).forest();
  const std::pair<Forest, Query> cases[] = {
      {quantiles, Query::quantiles({0.1, 0.5, 0.7})},
      {quantiles, Query::interval(0.8)},
      {train_honest(table, made.targets(), options).forest, Query::standard_error()},
      {train_causal(table, made.targets(), treatments.data(), options).forest,
       Query::standard_error()}};
  for (const auto& [forest, query] : cases) {
    std::vector<double> expected(made.rows * query_width(forest, query));
    predict(forest, table, query, expected.data());
    const std::string bytes = Model(forest).to_bytes();
    std::vector<double> found(expected.size());
    Model::from_bytes(bytes).predict(table, query, found.data());
    EXPECT_EQ(found, expected);

    bagwood_model* model = nullptr;
    bagwood_table* rows = nullptr;
    ASSERT_EQ(bagwood_load_bytes(bytes.data(), bytes.size(), &model), 0);
    ASSERT_EQ(bagwood_read_doubles(model, made.cells.data(), made.rows, made.columns, &rows), 0);
    EXPECT_EQ(bagwood_kind(model), forest.kind_name());
    const char* name = query.output.c_str();
    const std::vector<double>& arguments = query.arguments;
    std::size_t width = 0;
    EXPECT_EQ(bagwood_query_width(model, name, arguments.data(), arguments.size(), &width), 0);
    found.assign(made.rows * width, 0);
    EXPECT_EQ(bagwood_query(model, rows, name, arguments.data(), arguments.size(), 2, found.data()),
              0);
    EXPECT_EQ(found, expected);
    EXPECT_EQ(bagwood_query(model, rows, "survival", nullptr, 0, 1, found.data()),
              BAGWOOD_BAD_INPUT);
    EXPECT_NE(std::string(bagwood_last_error()).find(forest.kind_name()), std::string::npos);
    bagwood_free_table(rows);
    bagwood_free(model);
  }
}

}  // namespace
}  // namespace bagwood::test
