#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "base/calendar.hpp"
#include "cases.hpp"
#include "data/derive.hpp"
#include "split/weight_unit.hpp"

namespace bagwood::test {
namespace {

using Kind = DerivedFeature::Kind;

constexpr std::int64_t kHour = 3600 * kNanosecondsPerSecond;

/// Hourly times, a noisy column, and a target that is 1 on local weekends.
struct Weekends {
  explicit Weekends(std::int32_t offset) {
    Random random(0);
    for (std::int64_t hour = 0; hour < 2000; ++hour) {
      times.push_back((450'000 + 7 * hour) * kHour);
      noise.push_back(random.unit());
      const std::int64_t day = (times.back() / kNanosecondsPerSecond + offset) / kSecondsPerDay;
      targets.push_back((day + 3) % 7 >= 5 ? 1 : 0);
    }
    options.n_estimators = 4;
    options.date_features[0] = {"", {}, {offset}};
  }

  Table table() const {
    return Table::of_columns({Column::of(times.data()), Column::of(noise.data())}, times.size());
  }

  Forest fit() const {
    return train(table(), Targets::regression(targets.data(), targets.size()), options);
  }

  std::vector<std::int64_t> times;
  std::vector<double> noise;
  std::vector<double> targets;
  ForestOptions options;
};

std::vector<double> predictions_of(const Forest& forest, const Table& table) {
  std::vector<double> found(table.rows() * forest.shape().width());
  predict(forest, table, found.data());
  return found;
}

TEST(Derived, PartsAreThoseOfTheCalendar) {
  // 29 February 2024 at 23:30 UTC, a Thursday; and the last nanosecond of 1969, a Wednesday.
  const std::int64_t times[] = {1'709'249'400 * kNanosecondsPerSecond, -1};
  const auto east = std::make_shared<const TimeZone>(TimeZone{"", {0}, {0, 3600}});
  const std::pair<Kind, std::array<float, 2>> known[] = {{Kind::weekday, {4, 2}},
                                                         {Kind::month, {3, 12}},
                                                         {Kind::day_of_month, {1, 31}},
                                                         {Kind::day_of_year, {61, 365}},
                                                         {Kind::time_of_day, {1800, 86'399}}};
  for (const auto& [kind, expected] : known) {
    std::array<float, 2> found{};
    derive({kind, {{0}}, east}, Table::column_major(times, 2, 1), 0, 2, found.data());
    EXPECT_EQ(found, expected) << name_of(kind);
  }
}

TEST(Derived, TreesSplitOnTheWeekdayOfTheZone) {
  Weekends made(-8 * 3600);
  const Forest forest = Forest::from_bytes(made.fit().to_bytes());
  EXPECT_EQ(tree_size(forest, 0).nodes, 3U);
  EXPECT_EQ(forest.shape().column_of(node_table(forest, 0).feature[0]), 0U);
  EXPECT_EQ(predictions_of(forest, made.table()), made.targets);

  // A table's own offsets take the place of the zone.
  const Weekends elsewhere(9 * 3600);
  const std::vector<std::int32_t> offsets(elsewhere.times.size(), 9 * 3600);
  Table table = elsewhere.table();
  table.set_utc_offsets(0, offsets.data());
  EXPECT_EQ(predictions_of(forest, table), elsewhere.targets);

  made.options.date_parts = false;
  EXPECT_TRUE(made.fit().shape().derived_features().empty());
}

TEST(Derived, AnObliqueForestIsTheSameOnAnyThreadsAndRowByRow) {
  Case made = sizeable_case(Criterion::squared_error);
  made.options.oblique = true;
  made.options.tree.max_features.reset();
  const Forest forest = made.train(1);
  ASSERT_TRUE(forest.shape().is_oblique());
  const std::vector<double> all = predictions_of(forest, made.table());
  const ForcedIsa forced("baseline");
  EXPECT_TRUE(made.train(3).to_bytes() == forest.to_bytes());
  for (std::size_t row = 0; row < 50; ++row) {
    std::vector<double> cells;
    for (std::size_t column = 0; column < forest.shape().features; ++column) {
      cells.push_back(number_at(made.table(), row, column).high);
    }
    EXPECT_EQ(predictions_of(forest, Table::row_major(cells.data(), 1, cells.size()))[0], all[row]);
  }
}

TEST(Derived, UnfitOptionsAndFeaturesAreRefused) {
  Weekends made(0);
  made.options.ordered_categories = {1};
  EXPECT_THROW(made.fit(), InvalidOption);
  made.options.ordered_categories = {};
  made.options.date_features[2] = {};
  EXPECT_THROW(made.fit(), InvalidOption);

  Shape shape{2, 1, {}};
  EXPECT_THROW(shape.set_derived_features({{Kind::month, {{0}}}}), InvalidData);
  EXPECT_THROW(shape.set_derived_features({{Kind::sum, {{0}, {2}}}}), InvalidData);
  EXPECT_THROW(shape.set_derived_features({{Kind::sum, {{0, std::nan("")}}}}), InvalidData);
}

TEST(Weights, TheirCommonUnitIsFound) {
  const std::int32_t rows[] = {0, 1, 2};
  const double unit = std::sqrt(2.0) / 300;
  const double multiples[] = {6 * unit, 10 * unit, 15 * unit};
  EXPECT_DOUBLE_EQ(common_unit(multiples, rows, 3, 100), unit);
  EXPECT_EQ(common_unit(multiples, rows, 3, 14), 0);
  const double others[] = {1, 2, std::sqrt(2.0)};
  EXPECT_EQ(common_unit(others, rows, 3, 1e9), 0);
}

}  // namespace
}  // namespace bagwood::test
