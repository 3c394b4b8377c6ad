#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "cases.hpp"

namespace bagwood::test {
namespace {

/// How often each row is in a sample, on average.
std::vector<double> mean_counts(const Sampler& sampler, int samples = 20000) {
  std::vector<double> means(sampler.rows());
  for (int member = 0; member < samples; ++member) {
    for (const std::uint32_t row : sampler.draw(member)) means[row] += 1.0 / samples;
  }
  return means;
}

TEST(Sampler, ABootstrapSampleHoldsAbout63PercentOfTheRows) {
  const Sampler sampler(100'001, {}, 1);
  std::vector<std::uint32_t> counts;
  sampler.count(3, counts);
  EXPECT_NEAR(std::count(counts.begin(), counts.end(), 0) / 100'001.0, std::exp(-1), 0.005);
  const std::vector<std::uint32_t> rows = sampler.draw(3);
  ASSERT_EQ(rows.size(), 100'001U);
  for (const std::uint32_t row : rows) --counts[row];
  EXPECT_EQ(std::count(counts.begin(), counts.end(), 0), 100'001);
}

TEST(Sampler, WeightsAreChancesOnAnyScale) {
  for (const double scale : {1e-300, 1.0, 1e200}) {
    const std::vector<double> weights{1 * scale, 0, 5 * scale, 2 * scale};
    SampleOptions options;
    options.weights = weights.data();
    const std::vector<double> means = mean_counts(Sampler(4, options, 2));
    EXPECT_EQ(means[1], 0);
    for (const int row : {0, 2, 3}) EXPECT_NEAR(means[row], 3 * weights[row] / scale / 8, 0.02);
  }
}

TEST(Sampler, WithoutReplacementDrawsOneAfterAnother) {
  const std::vector<double> weights{1, 2, 3};
  SampleOptions options{Amount::count(2), false};
  for (const double mean : mean_counts(Sampler(3, options, 3))) EXPECT_NEAR(mean, 2.0 / 3, 0.015);
  options.weights = weights.data();
  const Sampler sampler(3, options, 3);
  // Row 0 comes first, or second after row 1 or row 2.
  EXPECT_NEAR(mean_counts(sampler)[0], 1.0 / 6 + 2.0 / 6 / 4 + 3.0 / 6 / 3, 0.015);
  for (int member = 0; member < 100; ++member) {
    EXPECT_NE(sampler.draw(member)[0], sampler.draw(member)[1]);
  }
}

TEST(Sampler, DrawsWholeGroupsWithinStrata) {
  const std::vector<std::int32_t> groups{0, 0, 0, 3, 3, 5, 6, 6};
  const std::vector<std::int32_t> strata{0, 0, 0, 0, 0, 0, 1, 1};
  const Sampler sampler(8, {Amount::all(), true, nullptr, groups.data(), strata.data()}, 4);
  std::set<std::vector<std::uint32_t>> seen;
  for (int member = 0; member < 200; ++member) {
    std::vector<std::uint32_t> counts;
    sampler.count(member, counts);
    ASSERT_TRUE(counts[0] == counts[1] && counts[1] == counts[2] && counts[3] == counts[4]);
    ASSERT_EQ(counts[0] + counts[3] + counts[5], 3U);
    ASSERT_TRUE(counts[6] == 1 && counts[7] == 1);
    seen.insert(counts);
  }
  EXPECT_EQ(seen.size(), 10U);
}

TEST(Sampler, RowsWeighWhatTheyWereGivenThroughTheirGroups) {
  const std::vector<std::int32_t> groups{0, 0, 1, 2};
  const std::vector<double> weights{1, 3, 4, 2};
  const Sampler sampler(4, {Amount::count(8), true, weights.data(), groups.data()}, 5);
  const std::vector<double> means = mean_counts(sampler);
  for (int row = 0; row < 4; ++row) {
    EXPECT_NEAR(means[row] * sampler.weights_within_groups()[row], weights[row], 0.05);
  }
}

TEST(Sampler, RefusesWhatItCannotDraw) {
  const std::vector<std::int32_t> together{0, 0};
  const std::vector<std::int32_t> apart{0, 1};
  const std::vector<std::int32_t> too_large{0, 2};
  EXPECT_THROW(Sampler(0, {}, 0), InvalidData);
  EXPECT_THROW(Sampler(2, {Amount::count(3), false}, 0), InvalidOption);
  EXPECT_THROW(Sampler(2, {Amount::fraction(kNaN)}, 0), InvalidOption);
  EXPECT_THROW(Sampler(2, {Amount::all(), true, nullptr, too_large.data()}, 0), InvalidData);
  EXPECT_THROW(Sampler(2, {Amount::all(), true, nullptr, together.data(), apart.data()}, 0),
               InvalidData);
}

}  // namespace
}  // namespace bagwood::test
