#include "bagwood/auto_forest.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "bagwood/explain.hpp"
#include "bagwood/model.hpp"
#include "base/random.hpp"
#include "cases.hpp"
#include "kinds/softmax.hpp"
#include "train/trainer.hpp"
#include "tune/router.hpp"

namespace bagwood::test {
namespace {

/// A noisy function of the first two of four columns, cut into classes unless there are none.
struct Sample {
  static constexpr std::size_t kColumns = 4;

  Sample(std::size_t count, std::uint32_t class_count, std::uint64_t seed)
      : rows(count), classes(class_count) {
    Random random(seed);
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < kColumns; ++column) cells.push_back(random.unit());
      const double* x = &cells[row * kColumns];
      values.push_back((x[0] + x[1] * x[1] + 0.2 * random.unit()) / 2.2);
      labels.push_back(static_cast<std::int32_t>(values.back() * classes));
    }
  }

  Table table() const { return Table::row_major(cells.data(), rows, kColumns); }

  Targets targets() const {
    return classes == 0 ? Targets::regression(values.data(), rows)
                        : Targets::classification(labels.data(), rows, classes);
  }

  std::vector<double> predicted_by(const Forest& forest) const {
    std::vector<double> predictions(rows * forest.shape().width());
    predict(forest, table(), predictions.data());
    return predictions;
  }

  double loss_of(const Forest& forest) const {
    std::vector<double> errors = predicted_by(forest);
    for (std::size_t row = 0; row < rows; ++row) {
      errors[classes == 0 ? row : row * classes + labels[row]] -= classes == 0 ? values[row] : 1;
    }
    return std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0) /
           static_cast<double>(rows);
  }

  std::size_t rows;
  std::uint32_t classes;
  std::vector<double> cells;
  std::vector<double> values;
  std::vector<std::int32_t> labels;
};

class EachTask : public testing::TestWithParam<std::uint32_t> {};
INSTANTIATE_TEST_SUITE_P(AutoForest, EachTask, testing::Values(0, 2, 6));

TEST_P(EachTask, BeatsTheDefaultForestAndKnowsItsLoss) {
  const Sample train_rows(800, GetParam(), 1);
  const Sample new_rows(3000, GetParam(), 2);
  const AutoForest tuned = train_auto_forest(train_rows.table(), train_rows.targets());
  const double loss = new_rows.loss_of(tuned.forest);
  EXPECT_LT(loss, new_rows.loss_of(train(train_rows.table(), train_rows.targets())));
  EXPECT_NEAR(tuned.loss / loss, 1, 0.25);
  EXPECT_LE(tuned.forest.size(), 300U);
  EXPECT_GT(tuned.feature_importances[0] + tuned.feature_importances[1], 0.7);
}

TEST_P(EachTask, GivesTheSameBytesOnAnyThreadsAndFromAFile) {
  const Sample sample(1500, GetParam(), 3);
  AutoOptions options;
  options.n_estimators = 40;
  const auto bytes = [&](int threads) {
    return train_auto_forest(sample.table(), sample.targets(), options, {threads, {}})
        .forest.to_bytes();
  };
  const Forest forest = train_auto_forest(sample.table(), sample.targets(), options).forest;
  EXPECT_EQ(bytes(1), forest.to_bytes());
  EXPECT_EQ(bytes(5), forest.to_bytes());
  EXPECT_EQ(sample.predicted_by(Forest::from_bytes(forest.to_bytes())),
            sample.predicted_by(forest));
}

TEST_P(EachTask, ShapValuesAddUpToTheScores) {
  const Sample sample(300, GetParam(), 4);
  AutoOptions options;
  options.n_estimators = 40;
  const Forest forest = train_auto_forest(sample.table(), sample.targets(), options).forest;
  const std::size_t width = forest.shape().width();
  std::vector<double> values(Sample::kColumns * width);
  shap_values(forest, Table::row_major(sample.cells.data(), 1, Sample::kColumns), values.data());
  std::vector<double> scores = expected_value(forest);
  for (std::size_t i = 0; i < values.size(); ++i) scores[i % width] += values[i];
  ASSERT_EQ(softmax_scale(forest).has_value(), GetParam() > 0);
  if (GetParam() > 0) softmax(scores.data(), width);
  const std::vector<double> predictions = sample.predicted_by(forest);
  for (std::size_t k = 0; k < width; ++k) EXPECT_NEAR(scores[k], predictions[k], 1e-9);
}

TEST(AutoForest, TooFewRowsGiveTheDefaultForest) {
  const Sample sample(kLeastRowsToTune - 1, 2, 5);
  ForestOptions plain;
  plain.n_estimators = 300;
  const AutoForest tuned = train_auto_forest(sample.table(), sample.targets());
  EXPECT_EQ(tuned.forest.to_bytes(), train(sample.table(), sample.targets(), plain).to_bytes());
  EXPECT_NE(tuned.verdict.find("too few rows"), std::string::npos);
}

TEST(AutoForest, AnExceptionFromTheLossReachesTheCaller) {
  const Sample sample(200, 0, 6);
  AutoOptions options;
  options.loss = [](const HeldOut&) -> double { throw std::domain_error("no"); };
  EXPECT_THROW(train_auto_forest(sample.table(), sample.targets(), options), std::domain_error);
}

TEST(Router, ReachesTheLeavesThatTheScorerDoes) {
  for (const Splitter splitter : {Splitter::best, Splitter::random}) {
    Case made = sizeable_case(Criterion::squared_error, 600);
    add_categories(made);
    made.options.n_estimators = 3;
    const Table table = made.table();
    ForestOptions options = made.all_options();
    options.tree.splitter = Splitter::random;
    const TrainingSet set = prepare(table, made.targets(), options, {});
    options.tree.splitter = splitter;
    const Forest forest = grow_forest(set, options, {});
    std::vector<std::int64_t> leaves(made.rows * forest.size());
    apply(forest, table, leaves.data());
    for (std::size_t tree = 0; tree < forest.size(); ++tree) {
      std::vector<std::int32_t> rows(set.rows());
      std::iota(rows.begin(), rows.end(), 0);
      const std::vector<RoutedNode> nodes = route(set, forest.tree(tree), rows);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const RoutedNode& leaf = nodes[leaves[set.source_rows[rows[i]] * forest.size() + tree]];
        ASSERT_TRUE(leaf.is_leaf() && leaf.begin <= i && i < leaf.end);
      }
    }
  }
}

}  // namespace
}  // namespace bagwood::test
