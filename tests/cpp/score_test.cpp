#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "cases.hpp"
#include "model/categories.hpp"
#include "score/ranked.hpp"

namespace bagwood::test {
namespace {

std::size_t leaf_of(const NodeTable& tree, const Case& made, std::size_t row) {
  std::size_t node = 0;
  while (tree.children_left[node] >= 0) {
    node = child_of(tree, node, made.at(row, tree.feature[node]));
  }
  return node;
}

/// A forest's case, with some columns moved to where floats cannot tell their values apart.
Case forest_case(std::uint64_t seed) {
  Case made = random_case(seed, kCriteria[seed % 5], 700);
  made.weights.clear();
  made.options.n_estimators = 9;
  made.options.sample = SampleOptions{};
  for (std::size_t cell = 0; seed % 3 == 0 && cell < made.cells.size(); cell += made.columns) {
    made.cells[cell] += 1e7;
  }
  return made;
}

TEST(Score, AgreesWithAPlainWalk) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const ForcedIsa forced(seed % 2 == 0 ? "baseline" : "avx2");
    Case made = forest_case(seed);
    const Forest forest = made.train();
    const std::size_t width = forest.shape().width();
    const Sampler sampler(made.rows, {}, seed);
    std::reverse(made.cells.begin(), made.cells.begin() + made.cells.size() / 2);  // New rows.

    std::vector<std::int64_t> leaves(made.rows * 9);
    std::vector<double> members(made.rows * 9 * width);
    std::vector<double> means(made.rows * width);
    std::vector<double> left_out(made.rows * width);
    apply(forest, made.table(), leaves.data(), {3, {}});
    predict_members(forest, made.table(), members.data());
    predict(forest, made.table(), means.data(), Voting::soft, {3, {}});
    predict_out_of_bag(forest, made.table(), sampler, left_out.data());

    std::vector<double> sums(made.rows * width);
    std::vector<double> left_out_sums(made.rows * width);
    std::vector<double> votes(made.rows);
    for (std::size_t index = 0; index < 9; ++index) {
      const NodeTable tree = node_table(forest, index);
      std::vector<std::uint32_t> counts;
      sampler.count(index, counts);
      for (std::size_t row = 0; row < made.rows; ++row) {
        const std::size_t leaf = leaf_of(tree, made, row);
        ASSERT_EQ(leaves[row * 9 + index], static_cast<std::int64_t>(leaf));
        votes[row] += counts[row] == 0 ? 1 : 0;
        for (std::size_t column = 0; column < width; ++column) {
          const double value = tree.value[leaf * width + column];
          ASSERT_EQ(members[(row * 9 + index) * width + column], value);
          sums[row * width + column] += value;
          left_out_sums[row * width + column] += counts[row] == 0 ? value : 0;
        }
      }
    }
    for (std::size_t cell = 0; cell < sums.size(); ++cell) {
      ASSERT_EQ(means[cell], sums[cell] / 9);
      const double voters = votes[cell / width];
      ASSERT_TRUE(voters == 0 ? std::isnan(left_out[cell])
                              : left_out[cell] == left_out_sums[cell] / voters);
    }
  }
}

TEST(Score, ARowScoresTheSameInAnyBatchOrLayout) {
  for (std::uint64_t seed = 100; seed < 120; ++seed) {
    const Case made = forest_case(seed);
    const Forest forest = made.train();
    const std::size_t width = forest.shape().width();
    std::vector<double> expected(made.rows * width);
    predict(forest, made.table(), expected.data());

    std::vector<double> found(expected.size());
    for (std::size_t row = 0; row < made.rows; ++row) {
      predict(forest, Table::row_major(&made.cells[row * made.columns], 1, made.columns),
              &found[row * width]);
    }
    EXPECT_TRUE(found == expected) << seed;

    std::vector<Column> columns;
    for (std::size_t column = 0; column < made.columns; ++column) {
      columns.push_back(made.table().column(column));
    }
    const SparseCopy sparse(made, true);
    for (const Table& table : {Table::of_columns(columns, made.rows),
                               Table::sparse_rows(sparse.matrix(), made.rows, made.columns)}) {
      std::fill(found.begin(), found.end(), kNaN);
      predict(forest, table, found.data());
      EXPECT_TRUE(found == expected) << seed;
    }
  }
}

TEST(Score, TheClassIsTheFirstOfTheMostProbable) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const ForcedIsa forced(seed % 2 == 0 ? "baseline" : "avx2");
    Case made = forest_case(seed);
    made.options.n_estimators = 1 + static_cast<std::int64_t>(seed);
    const Forest forest = made.train();
    const Shape& shape = forest.shape();
    std::reverse(made.cells.begin(), made.cells.begin() + made.cells.size() / 2);  // New rows.
    std::vector<std::int64_t> classes(made.rows * shape.outputs);
    if (!shape.is_classifier()) {
      EXPECT_THROW(predict_classes(forest, made.table(), classes.data()), InvalidOption);
      continue;
    }
    const Voting voting = seed % 3 == 0 ? Voting::hard : Voting::soft;
    std::vector<double> probabilities(made.rows * shape.width());
    predict(forest, made.table(), probabilities.data(), voting);
    predict_classes(forest, made.table(), classes.data(), voting, {3, {}});
    const double* first = probabilities.data();
    for (std::size_t i = 0; i < classes.size(); ++i) {
      const double* end = first + shape.classes[i % shape.outputs];
      ASSERT_EQ(classes[i], std::max_element(first, end) - first) << seed;
      first = end;
    }
  }
}

TEST(Score, CategoriesGoWhereTheirNodesSay) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const ForcedIsa forced(seed % 2 == 0 ? "baseline" : "avx2");
    Case made = forest_case(seed);
    add_categories(made);
    const Forest forest = made.train();
    for (std::size_t cell = 0; cell < made.cells.size(); cell += 5)
      made.cells[cell] += 0.25;  // Unseen.
    std::vector<std::int64_t> leaves(made.rows * 9);
    apply(forest, made.table(), leaves.data());
    const CategoryValues known = forest.shape().category_values();
    for (std::size_t index = 0; index < 9; ++index) {
      const NodeTable tree = node_table(forest, index);
      std::vector<std::size_t> nodes(tree.feature.size());
      std::iota(nodes.begin(), nodes.end(), 0);
      const auto left = left_categories(forest, index, nodes);
      for (std::size_t row = 0, node = 0; row < made.rows; ++row, node = 0) {
        while (tree.children_left[node] >= 0) {
          const double value = made.at(row, tree.feature[node]);
          const auto has_value = [&](const std::vector<double>& all) {
            return std::count(all.begin(), all.end(), value) > 0;
          };
          if (!std::isnan(tree.threshold[node])) {
            node = child_of(tree, node, value);
          } else if (has_value(known.at(tree.feature[node]))) {
            node = has_value(left[node]) ? tree.children_left[node] : tree.children_right[node];
          } else {
            node = child_of(tree, node, kNaN);
          }
        }
        ASSERT_EQ(leaves[row * 9 + index], static_cast<std::int64_t>(node)) << seed;
      }
    }
    const std::size_t width = forest.shape().width();
    std::vector<double> batch(made.rows * width);
    std::vector<double> singly(batch.size());
    for (std::size_t row = 0; row < made.rows; ++row) {
      Model(forest).predict_row(&made.cells[row * made.columns], made.columns,
                                &singly[row * width]);
    }
    predict(forest, made.table(), batch.data());
    EXPECT_TRUE(batch == singly) << seed;
  }
}

TEST(Score, SplitsTooFarForALinkStillWork) {
  const Case made = sizeable_case(Criterion::squared_error);
  const Forest forest = made.train();
  std::vector<double> expected(made.rows);
  predict(forest, made.table(), expected.data());

  // With so many columns, a link has 8 bits left for the offset.
  constexpr std::size_t kColumns = std::size_t{1} << 22;
  const Forest wide = move_features(forest, {0, 1, 2, 3, 4, 5, 6, 7, 8}, kColumns);
  EXPECT_GT(wide.to_bytes().size(), forest.to_bytes().size());
  const SparseCopy sparse(made, true);
  std::vector<double> found(made.rows);
  predict(wide, Table::sparse_rows(sparse.matrix(), made.rows, kColumns), found.data(),
          Voting::soft, {1, {}});
  EXPECT_TRUE(found == expected);
}

TEST(Score, RankingThresholdsChangesNoPrediction) {
  int ranked = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Case made = forest_case(seed);
    made.options.n_estimators = 30;
    for (double& cell : made.cells) cell += 1e9;
    const Forest forest = made.train();
    made.rows *= 24;  // Some lie on thresholds, and some between.
    for (std::size_t cell = 0; made.cells.size() < made.rows * made.columns; ++cell) {
      made.cells.push_back(made.cells[cell] + 0.25 * static_cast<double>(cell % 3));
    }
    ranked += static_cast<int>(rank_thresholds(forest, made.table(), {}).has_value());

    const std::size_t width = forest.shape().width();
    std::vector<double> batch(made.rows * width);
    std::vector<double> singly(batch.size());
    const Model model(forest);
    for (std::size_t row = 0; row < made.rows; ++row) {
      model.predict_row(&made.cells[row * made.columns], made.columns, &singly[row * width]);
    }
    predict(forest, made.table(), batch.data());
    EXPECT_TRUE(batch == singly) << seed;
    made.cells.back() = HUGE_VAL;
    EXPECT_THROW(predict(forest, made.table(), batch.data()), InfiniteValue);
  }
  EXPECT_GE(ranked, 5);
}

TEST(Score, MasksOfEverySizeSendEachCategoryItsWay) {
  // All but one category go left, which brings a shifted mask closest to a key.
  std::vector<double> codes(kMostMasked * 300);
  for (std::size_t row = 0; row < codes.size(); ++row) {
    codes[row] = static_cast<double>(row % kMostMasked);
  }
  const Table table = Table::row_major(codes.data(), codes.size(), 1);
  ForestOptions options;
  options.n_estimators = 1;
  options.categorical_features = {0};
  for (std::size_t odd = 0; odd < kMostMasked; ++odd) {
    std::vector<double> targets;
    for (const double code : codes) targets.push_back(code == static_cast<double>(odd) ? 1 : 0);
    const Model model(train(table, Targets::regression(targets.data(), targets.size()), options));
    for (std::size_t row = 0; row < kMostMasked; ++row) {
      double found = -1;
      model.predict_row(&codes[row], 1, &found);
      EXPECT_EQ(found, targets[row]) << odd << ' ' << row;
    }
  }
}

TEST(Score, NamesAnInfiniteCellButTakesHugeOnes) {
  Case made = forest_case(1);
  const Forest forest = made.train();
  std::vector<double> predictions(made.rows * forest.shape().width());
  made.cells.back() = 1e300;
  predict(forest, made.table(), predictions.data());
  made.cells.back() = -HUGE_VAL;
  try {
    predict(forest, made.table(), predictions.data());
    FAIL();
  } catch (const InfiniteValue& error) {
    EXPECT_EQ(error.column(), made.columns - 1);
    EXPECT_NE(std::string(error.what()).find("row " + std::to_string(made.rows - 1)),
              std::string::npos);
  }
}

}  // namespace
}  // namespace bagwood::test
