#include <gtest/gtest.h>

#include "bagwood/bagwood.h"
#include "base/exponential.hpp"
#include "cases.hpp"

namespace bagwood::test {
namespace {

std::vector<double> scores_of(const Forest& forest, const Case& made) {
  std::vector<double> scores(made.rows);
  predict(forest, made.table(), scores.data());
  return scores;
}

TEST(Isolation, TheExponentialIsThePlatformsToAFewBits) {
  for (int step = -3000; step <= 3000; ++step) {
    const double x = step / 37.0;
    EXPECT_NEAR(two_to_the(x), std::exp2(x), 1e-15 * std::exp2(x));
  }
  EXPECT_EQ(two_to_the(-1), 0.5);
}

TEST(Isolation, TheSampleFillsTheLeavesAsCounted) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Case made = random_case(seed, Criterion::squared_error, 400);
    for (double& cell : made.cells) cell += seed % 3 == 0 ? 1e9 : 0;
    IsolationOptions options;
    options.n_estimators = 4;
    options.seed = seed;
    options.sample->max_samples = Amount::count(std::min<std::int64_t>(made.rows, 100));
    if (seed % 2 == 0) add_categories(made);
    options.categorical_features = made.options.categorical_features;
    const Forest forest = train_isolation(made.table(), options);
    const TrainingData data{made.table(), Targets::regression(made.values.data(), made.rows),
                            draws_for(made.rows, options)};
    EXPECT_NO_THROW(check_training_data(forest, data)) << seed;
    EXPECT_EQ(scores_of(Forest::from_bytes(forest.to_bytes()), made), scores_of(forest, made));
  }
}

TEST(Isolation, AnUnseenCategoryScoresNoHigherThanTheRarest) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    Random random(seed);
    Case made;
    made.rows = seed % 2 == 0 ? 200 : 3000;
    made.columns = 2;
    const double levels = std::pow(7.0, static_cast<double>(seed / 2 % 4));
    std::map<double, int> counts;
    for (std::size_t row = 0; row < made.rows; ++row) {
      const double level = std::floor(levels * random.unit() * random.unit());
      const bool is_missing = random.below(3) < seed / 8;
      made.cells.insert(made.cells.end(), {is_missing ? kNaN : level, bell(random)});
      if (!is_missing) ++counts[level];
    }
    IsolationOptions options;
    options.n_estimators = 20;
    options.categorical_features = {0};
    const Forest forest = train_isolation(made.table(), options);
    const auto scores_with = [&](double level) {
      for (std::size_t row = 0; row < made.rows; ++row) made.cells[2 * row] = level;
      return scores_of(forest, made);
    };
    const auto rarest = std::min_element(counts.begin(), counts.end(),
                                         [](auto a, auto b) { return a.second < b.second; });
    const std::vector<double> known = scores_with(rarest->first);
    const std::vector<double> unseen = scores_with(-7);
    for (std::size_t row = 0; row < made.rows; ++row) ASSERT_LE(unseen[row], known[row]) << seed;
  }
}

TEST(Isolation, ThreadsAndMergesKeepTheBits) {
  const Case made = sizeable_case(Criterion::squared_error, 3000);
  IsolationOptions options;
  options.contamination = 0.1;
  const Forest whole = train_isolation(made.table(), options, {1, {}});
  EXPECT_TRUE(train_isolation(made.table(), options, {3, {}}).to_bytes() == whole.to_bytes());
  std::vector<double> margins(made.rows);
  predict(whole, made.table(), Query::decision(), margins.data());
  EXPECT_EQ(std::count_if(margins.begin(), margins.end(), [](double m) { return m < 0; }), 300);

  options.n_estimators = 50;
  const Forest first = train_isolation(made.table(), options);
  options.first_member = 50;
  const Forest merged = Forest::merge({first, train_isolation(made.table(), options)});
  EXPECT_TRUE(fit_outlier_threshold(merged, made.table(), 0.1).to_bytes() == whole.to_bytes());
  EXPECT_THROW(Forest::merge({first, first.member(0)}), InvalidOption);
  EXPECT_THROW(Forest::merge({first.member(0), first}), InvalidOption);
  options.tree.monotonic_cst = {1};
  EXPECT_THROW(train_isolation(made.table(), options), InvalidOption);
}

TEST(Isolation, CTellsUnseenTextFromMissingText) {
  const char* const names[] = {"red", "green", "", ""};
  std::vector<const char*> cells;
  for (std::size_t row = 0; row < 400; ++row) cells.push_back(names[row % 4]);
  const LearnedTable learned = learn_schema(RawTable::of_text(cells.data(), cells.size(), 1));
  IsolationOptions options;
  learned.schema.configure(options);
  const std::string bytes =
      Model(train_isolation(learned.rows.table(), options), {learned.schema.features(), {}})
          .to_bytes();

  bagwood_model* model = nullptr;
  bagwood_table* rows = nullptr;
  const char* const asked[] = {"red", "", "mauve"};
  ASSERT_EQ(bagwood_load_bytes(bytes.data(), bytes.size(), &model), 0);
  ASSERT_EQ(bagwood_read_text(model, asked, 3, 1, 1, &rows), 0);
  double decisions[3];
  ASSERT_EQ(bagwood_predict_decision(model, rows, 1, decisions), 0);
  EXPECT_LT(decisions[2], std::min(decisions[0], decisions[1]) - 0.3);
  double score = 0;
  ASSERT_EQ(bagwood_predict_text(model, asked + 2, 1, 1, 1, &score), 0);
  EXPECT_EQ(score + 0.5, decisions[2]);
  bagwood_free_table(rows);
  bagwood_free(model);
}

}  // namespace
}  // namespace bagwood::test
