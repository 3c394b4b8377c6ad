#include <gtest/gtest.h>

#include <string>

#include "brute_force.hpp"
#include "train/options.hpp"

namespace bagwood::test {
namespace {

constexpr ScanMethod kScanMethods[] = {
    ScanMethod::automatic, ScanMethod::pairs,  ScanMethod::direct, ScanMethod::counted,
    ScanMethod::marked,    ScanMethod::sorted, ScanMethod::coarse};

/// BAGWOOD_TEST_EFFORT=50 tries fifty times as many cases.
std::uint64_t cases(std::uint64_t usual) {
  const char* effort = std::getenv("BAGWOOD_TEST_EFFORT");
  return effort != nullptr ? usual * std::stoul(effort) : usual;
}

/// The tree's bytes, which every scan method must give with every instruction set.
std::string agreed_bytes(const Case& made,
                         Span<ScanMethod> scan_methods = {kScanMethods, std::size(kScanMethods)}) {
  std::string agreed;
  for (const char* isa : {"baseline", "avx2"}) {
    const ForcedIsa forced(isa);
    for (const ScanMethod scan_method : scan_methods) {
      const std::string bytes =
          train_with({scan_method}, made.table(), made.targets(), made.all_options(), {1, {}})
              .to_bytes();
      if (agreed.empty()) agreed = bytes;
      EXPECT_TRUE(bytes == agreed) << isa << ", scan method " << static_cast<int>(scan_method);
    }
  }
  return agreed;
}

class EachCriterion : public testing::TestWithParam<Criterion> {};

TEST_P(EachCriterion, EverySplitIsTheBestByEveryScanMethod) {
  for (std::uint64_t seed = 0; seed < cases(40) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Case made = random_case(seed, GetParam(), 130);
    BruteForce(made).check(Forest::from_bytes(agreed_bytes(made)));
  }
}

// Brute force is too slow here. The direct scan method, which it has checked, skips no cut.
TEST_P(EachCriterion, ShortcutsChangeNothingInLargeNodes) {
  constexpr ScanMethod kLarge[] = {ScanMethod::direct, ScanMethod::automatic, ScanMethod::coarse};
  for (std::uint64_t seed = 1000; seed < 1000 + cases(12) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Case made = random_case(seed, GetParam(), 3000);
    made.options.tree.max_depth = 9;
    agreed_bytes(made, {kLarge, 3});
  }
}

TEST_P(EachCriterion, OtherOptionsDoNotDependOnTheScanMethod) {
  for (std::uint64_t seed = 2000; seed < 2000 + cases(30) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Case made = random_case(seed, GetParam(), 300);
    TreeOptions& tree = made.options.tree;
    if (seed % 2 == 0) tree.splitter = Splitter::random;
    if (seed % 3 == 0) tree.max_leaf_nodes = 12;
    if (seed % 5 == 0) tree.ccp_alpha = 0.005;
    if (made.outputs == 1 && (made.classes.empty() || made.classes[0] == 2)) {
      for (std::size_t i = 0; i < made.columns; ++i) {
        tree.monotonic_cst.push_back(static_cast<int>((seed + i) % 3) - 1);
      }
    }
    agreed_bytes(made);
  }
}

TEST_P(EachCriterion, SparseInputGivesTheSameTree) {
  for (std::uint64_t seed = 3000; seed < 3000 + cases(30); ++seed) {
    Case made = random_case(seed, GetParam(), 500);
    if (seed % 3 == 0) made.options.tree.splitter = Splitter::random;
    const SparseCopy sparse(made, false);
    const Table table = Table::sparse_columns(sparse.matrix(), made.rows, made.columns);
    EXPECT_TRUE(train(table, made.targets(), made.all_options()).to_bytes() ==
                made.train().to_bytes())
        << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(Split, EachCriterion, testing::ValuesIn(kCriteria));

TEST(Split, BatchesOfSmallNodesChangeNoTree) {
  constexpr ScanMethod kBoth[] = {ScanMethod::direct, ScanMethod::automatic};
  for (std::uint64_t seed = 4000; seed < 4000 + cases(40) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Case made = random_case(seed, seed % 2 == 0 ? Criterion::gini : Criterion::squared_error, 4000);
    if (seed % 3 == 0) made.options.tree.splitter = Splitter::random;
    agreed_bytes(made, {kBoth, 2});
  }
  for (const Criterion criterion : {Criterion::gini, Criterion::squared_error}) {
    Case made = sizeable_case(criterion);
    add_categories(made);
    made.options.n_estimators = 2;
    agreed_bytes(made, {kBoth, 2});
  }
}

TEST(Split, OutputsOfTwoClassesGetTheBestSplit) {
  for (std::uint64_t seed = 5000; seed < 5000 + cases(20) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Case made = random_case(seed, Criterion::gini, 130);
    Random random(seed);
    made.outputs = 3;
    made.classes.assign(made.outputs, 2);
    made.labels.resize(made.rows * made.outputs);
    for (std::int32_t& label : made.labels) label = static_cast<std::int32_t>(random.below(2));
    BruteForce(made).check(Forest::from_bytes(agreed_bytes(made)));
  }
}

TEST(Split, ALargeTreeOnCompactCopiesSendsEachRowToItsOwnLeaf) {
  Random random(5);
  Case made;
  made.rows = 70'000;  // Past 16-bit codes, and enough for InBagSample::use_compact_copy().
  made.columns = 8;
  for (std::size_t cell = 0; cell < made.rows * made.columns; ++cell) {
    made.cells.push_back(bell(random));
  }
  for (std::size_t row = 0; row < made.rows; ++row) {
    made.values.push_back(made.at(row, 0) + bell(random));
  }
  made.options.n_estimators = 1;
  made.options.sample.reset();
  made.options.tree.max_features = Amount::count(2);
  const Forest forest = made.train();
  std::vector<double> predictions(made.rows);
  predict(forest, made.table(), predictions.data());
  EXPECT_TRUE(predictions == made.values);

  made.options.tree.max_leaf_nodes = made.rows;  // Best first makes no copies, and no batches.
  EXPECT_TRUE(made.train().to_bytes() == forest.to_bytes());
}

}  // namespace
}  // namespace bagwood::test
