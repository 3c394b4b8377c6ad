#include <gtest/gtest.h>

#include <numeric>

#include "cases.hpp"
#include "io/checksum.hpp"
#include "train/options.hpp"

namespace bagwood::test {
namespace {

TEST(Train, ThreadsAndInstructionSetsChangeNoBit) {
  for (const Criterion criterion : {Criterion::gini, Criterion::squared_error}) {
    const Case made = sizeable_case(criterion);
    const Forest forest = made.train(1);
    const ForcedIsa forced("baseline");
    for (const int threads : {2, 7}) {
      const Forest other = made.train(threads);
      EXPECT_TRUE(other.to_bytes() == forest.to_bytes());
      EXPECT_EQ(feature_importances(other, {threads, {}}), feature_importances(forest, {1, {}}));
    }
  }
}

// A change of compiler or platform must not move these. A change of algorithm may, and then users'
// seeds give other forests, which CHANGELOG.md should say.
TEST(Train, ASeedGivesTheKnownForest) {
  const std::uint64_t known[] = {11321664702875372344U, 380180235355451171U,   69402697979377162U,
                                 11147626416277244132U, 16138247999067014717U, 7162676704735785211U,
                                 2152478579611326297U,  17958735344892489090U};
  for (std::size_t i = 0; i < std::size(known); ++i) {
    Case made = sizeable_case(kCriteria[i % 5]);
    if (i >= 5) add_categories(made);
    made.options.n_estimators = 2;
    const Forest forest = made.train();
    std::string blocks;
    for (const auto& tree : forest.trees()) {
      blocks.append(static_cast<const char*>(tree->block.get()), tree->header().block_size());
    }
    EXPECT_EQ(checksum(blocks), known[i]) << i;
  }
}

TEST(Train, ATeamGrowsTheSameTree) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Case made = sizeable_case(kCriteria[seed % 5], 7500);
    TreeOptions& tree = made.options.tree;
    made.options.n_estimators = seed == 0 ? 5 : 1;
    tree.max_features = Amount::all();
    for (double& cell : made.cells) cell += seed % 3 == 0 ? 1e8 : 0;
    if (seed % 2 == 1) add_categories(made);
    if (seed == 1 || seed == 5) tree.min_samples_leaf = Amount::count(4);
    if (seed == 2) tree.monotonic_cst = {1, 0, 0, -1, 0, 0, 0, 0, 0};
    if (seed == 6) tree.splitter = Splitter::random;
    if (seed == 7) tree.ccp_alpha = 1e-4;
    if (seed == 8) made.options.sample->max_samples = Amount::count(500);
    if (seed == 9) tree.max_depth = 3;
    for (std::size_t row = 0; seed == 5 && row < made.rows; ++row)
      made.weights.push_back(row < 7000 ? 1 : 0.3);
    if (seed < 2) {
      made.classes = {7};
      for (std::size_t row = 0; row < made.rows; ++row)
        made.labels[row] = static_cast<std::int32_t>((made.labels[row] + row % 3) % 7);
    }
    EXPECT_TRUE(made.train(3).to_bytes() == made.train(1).to_bytes()) << seed;
  }
}

TEST(Train, ReadingValuesFromTheTableAgainChangesNoBit) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Case made = random_case(seed, kCriteria[seed % 5], 300);
    for (double& cell : made.cells) cell = seed % 2 == 0 ? static_cast<float>(cell) : cell + 1e7;
    const Forest forest = train_with({ScanMethod::automatic, true}, made.table(), made.targets(),
                                     made.all_options(), {1, {}});
    EXPECT_TRUE(forest.to_bytes() == made.train().to_bytes()) << seed;
  }
}

TEST(Train, ProgressIsReportedAndCanCancel) {
  Case made = sizeable_case(Criterion::squared_error);
  made.options.n_estimators = 20'000;
  made.options.tree.max_depth = 5;
  const auto cancel_after_some = [](std::size_t grown) {
    if (grown > 0) throw std::domain_error("enough");
  };
  EXPECT_THROW(train(made.table(), made.targets(), made.options, {2, cancel_after_some}),
               std::domain_error);
}

TEST(Train, AModelTooLargeForMemoryIsRefusedAfterOneTree) {
  Case made = sizeable_case(Criterion::squared_error, 100'000);
  made.options.n_estimators = kMaxTrees;
  EXPECT_THROW(made.train(), TooLarge);
}

TEST(Train, PartsMergeIntoTheWholeForest) {
  Case made = sizeable_case(Criterion::gini);
  const Forest whole = made.train();
  made.options.n_estimators = 5;
  const Forest first = made.train();
  made.options.first_member = 5;
  EXPECT_TRUE(Forest::merge({first, made.train()}).to_bytes() == whole.to_bytes());
  EXPECT_THROW(Forest::merge({first, sizeable_case(Criterion::squared_error).train()}),
               InvalidData);
}

TEST(Train, ARowOfWeightZeroIsAbsent) {
  for (const bool as_chances : {false, true}) {
    Case made = sizeable_case(Criterion::squared_error);
    std::vector<double> weights(made.rows, 0);
    std::fill_n(weights.begin(), 2000, 1);
    ForestOptions options = made.options;
    (as_chances ? options.sample->weights : options.weights) = weights.data();
    const Forest weighted = train(made.table(), made.targets(), options);
    EXPECT_EQ(sampler_for(made.rows, options).draw(3), Sampler(2000, {}, options.seed).draw(3));
    made.rows = 2000;
    EXPECT_TRUE(weighted.to_bytes() == made.train().to_bytes());
  }
}

TEST(Train, RefusesBadInputByName) {
  const auto message = [](const auto& spoil) -> std::string {
    Case made = sizeable_case(Criterion::squared_error);
    spoil(made);
    try {
      made.train(2);
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return "no error";
  };
  const auto expect = [&](const char* part, const auto& spoil) {
    EXPECT_NE(message(spoil).find(part), std::string::npos) << message(spoil);
  };
  expect("0 rows", [](Case& made) { made.rows = 0; });
  expect("NaN at row 7", [](Case& made) { made.values[7] = kNaN; });
  expect("infinity at row 2, column 4", [](Case& made) { made.cells[2 * 9 + 4] = HUGE_VAL; });
  expect("sample_weight", [](Case& made) { made.weights.assign(made.rows, 0); });
  expect("n_estimators", [](Case& made) { made.options.n_estimators = 1'000'000'000'000; });
  expect("max_depth", [](Case& made) { made.options.tree.max_depth = 0; });
  expect("criterion", [](Case& made) { made.options.tree.criterion = Criterion::gini; });
  expect("label at row 0", [](Case& made) {
    made.options.tree.criterion.reset();
    made.classes = {2};
    made.labels.assign(made.rows, 2);
  });
}

}  // namespace
}  // namespace bagwood::test
