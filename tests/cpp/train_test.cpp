#include <gtest/gtest.h>

#include <numeric>

#include "cases.hpp"
#include "io/checksum.hpp"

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
  const std::uint64_t known[] = {10775760625600268503U, 9681017088175124657U, 6337040798967970421U,
                                 16039073340444158915U, 13991359909240253454U};
  for (std::size_t i = 0; i < 5; ++i) {
    Case made = sizeable_case(kCriteria[i]);
    made.options.n_estimators = 2;
    EXPECT_EQ(checksum(made.train().to_bytes()), known[i]) << i;
  }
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
