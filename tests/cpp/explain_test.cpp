// The Python tests check these against their definitions. Here they run under the sanitizers.

#include <gtest/gtest.h>

#include <thread>

#include "bagwood/bagwood.h"
#include "cases.hpp"
#include "explain/shap_cache.hpp"
#include "explain/shap_tree.hpp"

namespace bagwood::test {
namespace {

TEST(Quadrature, IsExactForEveryPowerBelowTwiceItsSize) {
  for (const std::size_t size : {1, 2, 7, 200}) {
    const Quadrature quadrature(size);
    for (std::size_t power = 0; power < 2 * size; ++power) {
      double integral = 0;
      for (std::size_t i = 0; i < size; ++i)
        integral += quadrature.weights[i] * std::pow(quadrature.points[i], power);
      ASSERT_NEAR(integral, 1.0 / static_cast<double>(power + 1), 1e-14) << size;
    }
  }
}

TEST(Shap, ValuesAddUpWithAnyThreadsAndInstructionSet) {
  for (std::uint64_t seed = 0; seed < 15; ++seed) {
    Case made = random_case(seed, kCriteria[seed % 5], 150);
    made.options.n_estimators = 3;
    if (seed % 2 == 0) add_categories(made);
    const Forest forest = made.train();
    const std::size_t width = forest.shape().width();
    std::vector<double> predictions(made.rows * width);
    std::vector<double> values(predictions.size() * made.columns);
    std::vector<double> others(values.size());
    predict(forest, made.table(), predictions.data());
    shap_values(forest, made.table(), values.data(), Voting::soft, {1, {}});
    const ForcedIsa forced("baseline");
    shap_values(forest, made.table(), others.data(), Voting::soft, {3, {}});
    EXPECT_TRUE(values == others) << seed;

    const std::vector<double> expected = expected_value(forest);
    double scale = 0;
    for (const double prediction : predictions) scale = std::max(scale, std::abs(prediction));
    for (std::size_t cell = 0; cell < predictions.size(); ++cell) {
      double sum = expected[cell % width];
      for (std::size_t feature = 0; feature < made.columns; ++feature) {
        sum += values[(cell / width * made.columns + feature) * width + cell % width];
      }
      ASSERT_NEAR(sum, predictions[cell], 1e-12 * scale) << seed;
    }
  }
}

TEST(Quadrature, NeedsFewPointsForAMeanOverManyCoinTosses) {
  const std::size_t columns = 12000;
  const Quadrature quadrature(Quadrature::points_for(columns));
  ASSERT_LT(quadrature.points.size(), 600U);
  double integral = 0;
  for (std::size_t i = 0; i < quadrature.points.size(); ++i)
    integral += quadrature.weights[i] * std::pow(quadrature.points[i], columns - 1);
  EXPECT_NEAR(integral * columns, 1, 1e-10);
}

/// The Shapley values of `row` against `other`, from the predictions for every mix of the two.
std::vector<double> by_every_mix(const Forest& forest, const double* row, const double* other) {
  const std::size_t columns = forest.shape().features;
  const std::size_t width = forest.shape().width();
  const std::size_t mixes = std::size_t{1} << columns;
  std::vector<double> cells;
  for (std::size_t i = 0; i < mixes * columns; ++i)
    cells.push_back(((i / columns >> i % columns & 1) != 0 ? row : other)[i % columns]);
  std::vector<double> worth(mixes * width);
  predict(forest, Table::row_major(cells.data(), mixes, columns), worth.data());
  std::vector<double> values(columns * width);
  for (std::size_t mix = 0; mix < mixes; ++mix) {
    const auto size = static_cast<double>(__builtin_popcountll(mix));
    const auto all = static_cast<double>(columns);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t with = mix | std::size_t{1} << i / width;
      if (with == mix) continue;
      values[i] += std::tgamma(size + 1) * std::tgamma(all - size) / std::tgamma(all + 1) *
                   (worth[with * width + i % width] - worth[mix * width + i % width]);
    }
  }
  return values;
}

TEST(Shap, BackgroundValuesMatchEveryMixOfTheRows) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Case made = sizeable_case(kCriteria[seed % 5], 200);
    made.options.n_estimators = 2;
    if (seed % 2 == 0) add_categories(made);
    const Forest forest = made.train();
    const std::size_t size = made.columns * forest.shape().width();
    const Table background = Table::row_major(made.cells.data(), 5, made.columns);
    std::vector<double> values(made.rows * size);
    std::vector<double> others(values.size());
    shap_values(forest, made.table(), background, values.data(), Voting::soft, {1, {}});
    const ForcedIsa forced("baseline");
    shap_values(forest, made.table(), background, others.data(), Voting::soft, {3, {}});
    EXPECT_TRUE(values == others) << seed;
    std::vector<double> expected(size);
    for (std::size_t other = 0; other < 5; ++other) {
      const std::vector<double> own =
          by_every_mix(forest, &made.cells[99 * made.columns], &made.cells[other * made.columns]);
      for (std::size_t i = 0; i < size; ++i) expected[i] += own[i] / 5;
    }
    const double tolerance = 1e-13 * (1 + std::abs(expected_value(forest, background).back()));
    for (std::size_t i = 0; i < size; ++i)
      ASSERT_NEAR(values[99 * size + i], expected[i], tolerance);
  }
}

TEST(Shap, ThreadsShareTheCacheAndGetTheBatchsValues) {
  const Case made = sizeable_case(Criterion::squared_error, 300);
  const Forest forest = made.train();
  std::vector<double> batch(made.rows * made.columns);
  shap_values(forest, made.table(), batch.data());
  EXPECT_EQ(ShapCache::of(forest).bytes(), 0U);
  std::vector<double> singly(4 * made.columns);
  std::vector<std::thread> threads;
  for (std::size_t row = 0; row < 4; ++row) {
    threads.emplace_back([&, row] {
      const Table one = Table::row_major(&made.cells[row * made.columns], 1, made.columns);
      shap_values(forest, one, &singly[row * made.columns]);
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_TRUE(std::equal(singly.begin(), singly.end(), batch.begin()));
  std::size_t bytes = 0;
  for (std::size_t tree = 0; tree < forest.size(); ++tree)
    bytes += ShapTree({forest, Voting::soft, ""}, tree).bytes();
  EXPECT_EQ(ShapCache::of(forest).bytes(), bytes);
}

TEST(Shap, ComesFromAModelAndFromC) {
  const Case made = sizeable_case(Criterion::gini, 100);
  const Model model(made.train(), {{}, {}, Voting::hard});
  const std::string bytes = model.to_bytes();
  const std::size_t width = model.forest().shape().width();
  bagwood_model* loaded = nullptr;
  bagwood_table* rows = nullptr;
  ASSERT_EQ(bagwood_load_bytes(bytes.data(), bytes.size(), &loaded), 0);
  ASSERT_EQ(bagwood_read_doubles(loaded, made.cells.data(), 9, made.columns, &rows), 0);
  std::vector<double> predicted(width);
  model.predict_row(made.cells.data(), made.columns, predicted.data());
  for (const bagwood_table* background : {rows, static_cast<bagwood_table*>(nullptr)}) {
    std::vector<double> values(9 * made.columns * width);
    std::vector<double> sums(width);
    EXPECT_EQ(bagwood_shap_values(loaded, rows, background, 1, values.data()), 0);
    EXPECT_EQ(bagwood_expected_value(loaded, background, 1, sums.data()), 0);
    for (std::size_t i = 0; i < made.columns * width; ++i) sums[i % width] += values[i];
    for (std::size_t i = 0; i < width; ++i) EXPECT_NEAR(sums[i], predicted[i], 1e-13);
  }
  EXPECT_EQ(bagwood_shap_values(loaded, rows, nullptr, 1, nullptr), BAGWOOD_BAD_INPUT);
  bagwood_free_table(rows);
  bagwood_free(loaded);
}

TEST(Explanations, DoNotDependOnTheThreads) {
  Case made = sizeable_case(Criterion::gini, 1500);
  made.options.n_estimators = 3;
  add_categories(made);
  const Forest forest = made.train();
  const std::size_t width = forest.shape().width();
  const double points[] = {0, 1, 2, kNaN};
  const std::vector<GridAxis> axes{{0, Column::of(points), 4}, {2, Column::of(points), 3}};
  const auto results = [&](int threads) {
    const Execution how{threads, {}};
    std::vector<std::vector<double>> found(5, std::vector<double>(made.rows * 12 * width));
    partial_dependence(forest, made.table(), axes, found[0].data(), nullptr, Voting::soft, how);
    partial_dependence(forest, made.table(), axes, found[1].data(), found[2].data(), Voting::soft,
                       how);
    std::vector<std::int64_t> positions(made.rows * 3);
    similar_rows(forest, made.table(), made.table(), 3, positions.data(), found[3].data(), how);
    found[3].insert(found[3].end(), positions.begin(), positions.end());
    found[4].resize(70 * made.columns * made.columns * width);
    shap_interaction_values(forest, Table::row_major(made.cells.data(), 70, made.columns),
                            found[4].data(), Voting::soft, how);
    return found;
  };
  const auto alone = results(1);
  const ForcedIsa forced("baseline");
  EXPECT_TRUE(alone == results(3));
  for (std::size_t i = 0; i < 12 * width; ++i) EXPECT_NEAR(alone[0][i], alone[1][i], 1e-12);
}

TEST(OutOfBag, ResultsDoNotDependOnTheThreads) {
  for (const Criterion criterion : {Criterion::gini, Criterion::squared_error}) {
    Case made = sizeable_case(criterion);
    add_categories(made);
    const Forest forest = made.train();
    const TrainingData data{made.table(), made.targets(), draws_for(made.rows, made.options)};
    check_training_data(forest, data);
    EXPECT_EQ(out_of_bag_curve(forest, data, Voting::soft, {1, {}}),
              out_of_bag_curve(forest, data, Voting::soft, {3, {}}));
    EXPECT_EQ(permutation_importances(forest, data, 2, 0, {1, {}}).means,
              permutation_importances(forest, data, 2, 0, {3, {}}).means);
    std::reverse(made.cells.begin(), made.cells.end());
    EXPECT_THROW(check_training_data(forest, data), InvalidData);
  }
}

TEST(Quantiles, RiseWithTheLevelAndSurviveTheirBytes) {
  const Case made = sizeable_case(Criterion::squared_error);
  const QuantileForest forest(
      made.train(), {made.table(), made.targets(), draws_for(made.rows, made.options)}, {3, {}});
  std::vector<double> found(2 * made.rows);
  std::vector<double> again(found.size());
  forest.predict(made.table(), {0.9, 0.1}, found.data(), {3, {}});
  for (std::size_t row = 0; row < made.rows; ++row) ASSERT_GE(found[2 * row], found[2 * row + 1]);
  forest.predict_interval(made.table(), 0.8, found.data(), {3, {}});
  QuantileForest(forest.forest(), forest.to_bytes())
      .predict_interval(made.table(), 0.8, again.data(), {1, {}});
  EXPECT_EQ(found, again);
}

}  // namespace
}  // namespace bagwood::test
