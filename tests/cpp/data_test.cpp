#include <gtest/gtest.h>

#include <algorithm>

#include "cases.hpp"
#include "data/encode.hpp"

namespace bagwood::test {
namespace {

template <class T>
class EachType : public testing::Test {};
using Types = testing::Types<float, double, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                             std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>;
TYPED_TEST_SUITE(EachType, Types, );

TYPED_TEST(EachType, CodesAreRanksAndKeepTheValues) {
  using Limits = std::numeric_limits<TypeParam>;
  Random random(3);
  // Few values, many values, and mostly one.
  for (const std::uint32_t spread : {5, 100'000, 0}) {
    std::vector<TypeParam> cells{Limits::lowest(), Limits::max()};
    while (cells.size() < 2000) {
      const std::uint32_t draw =
          spread > 0 ? random.below(spread) : random.below(9) / 8 * random.below(99);
      cells.push_back(static_cast<TypeParam>(draw));
    }
    std::vector<std::uint32_t> order;
    for (auto row = static_cast<std::uint32_t>(cells.size()); row-- > 0;) order.push_back(row);
    const EncodedTable encoded =
        encode(Table::column_major(cells.data(), cells.size(), 1), order, {}, {});

    auto distinct = cells;
    std::sort(distinct.begin(), distinct.end());
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    const EncodedColumn& column = encoded.columns[0];
    ASSERT_EQ(column.levels, static_cast<std::int32_t>(distinct.size()));
    EXPECT_EQ(column.listed != EncodedColumn::kNotListed, spread == 0);
    for (std::int32_t row = 0; row < 2000; ++row) {
      const TypeParam value = cells[order[row]];
      ASSERT_EQ(distinct[column.codes[row]], value);
      const Number kept = column.value(column.codes[row]);
      ASSERT_TRUE(kept <= Number::of(value) && Number::of(value) <= kept);
    }
  }
}

TYPED_TEST(EachType, ATreeTellsTheGreatestNeighboursApart) {
  std::vector<TypeParam> cells{std::numeric_limits<TypeParam>::max()};
  while (cells.size() < 6) {
    if constexpr (std::is_integral_v<TypeParam>) {
      cells.push_back(cells.back() - 1);
    } else {
      cells.push_back(std::nextafter(cells.back(), TypeParam{0}));
    }
  }
  const std::vector<double> targets{3, 1, 4, 0, 5, 9};
  const Table table = Table::row_major(cells.data(), 6, 1);
  for (const Splitter splitter : {Splitter::best, Splitter::random}) {
    ForestOptions options;
    options.sample.reset();
    options.tree.splitter = splitter;
    std::vector<double> predictions(6);
    predict(train(table, Targets::regression(targets.data(), 6), options), table,
            predictions.data());
    EXPECT_EQ(predictions, targets);
  }
}

TEST(Encode, ZerosAreOneValueAndSoAreNaNs) {
  const std::vector<double> cells{0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, -0.0, 0.0, 0.0, kNaN, -kNaN};
  const std::vector<std::uint32_t> order{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  const EncodedTable encoded = encode(Table::column_major(cells.data(), 12, 1), order, {}, {});
  EXPECT_EQ(encoded.columns[0].levels, 1);
  EXPECT_EQ(encoded.columns[0].listed, 2);
  EXPECT_EQ(encoded.columns[0].codes[11], 1);
}

TEST(Table, RefusesSparseIndicesOutOfRangeOrOrder) {
  const double values[] = {1, 2};
  const auto view = [&](std::vector<std::int32_t> indices, std::vector<std::int32_t> starts) {
    Table::sparse_rows(
        {Column::of(values), Column::of(indices.data()), Column::of(starts.data()), 2}, 1, 3);
  };
  EXPECT_NO_THROW(view({0, 2}, {0, 2}));
  EXPECT_THROW(view({2, 0}, {0, 2}), InvalidData);
  EXPECT_THROW(view({0, 3}, {0, 2}), InvalidData);
  EXPECT_THROW(view({-1, 0}, {0, 2}), InvalidData);
  EXPECT_THROW(view({0, 1}, {0, 3}), InvalidData);
}

}  // namespace
}  // namespace bagwood::test
