// The Python tests check these against their definitions. Here they run under the sanitizers.

#include <gtest/gtest.h>

#include "cases.hpp"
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
