#include <gtest/gtest.h>

#include <cstring>

#include "cases.hpp"
#include "io/checksum.hpp"

namespace bagwood::test {
namespace {

Case small_case(std::uint64_t seed) {
  Case made = random_case(seed, kCriteria[seed % 5], 40);
  made.options.n_estimators = 2;
  made.options.tree.min_samples_leaf = Amount::count(1 + seed % 3);
  for (double& cell : made.cells) cell += seed % 2 == 0 ? 1e8 : 0;
  return made;
}

void sign(std::string& bytes) {
  const std::uint64_t sum = checksum({bytes.data(), bytes.size() - 8});
  std::memcpy(&bytes[bytes.size() - 8], &sum, 8);
}

std::string error_of(const std::string& bytes) {
  try {
    Forest::from_bytes(bytes);
  } catch (const FormatError& error) {
    return error.what();
  }
  return "no error";
}

TEST(Checksum, IsXxh64) {
  // From the xxhash package.
  EXPECT_EQ(checksum(""), 0xef46db3751d8e999);
  EXPECT_EQ(checksum("A forest is many trees, each grown on its own sample of the rows.123456"),
            0xd8fd1160a472ab79);
}

TEST(Format, AnyCutOrChangedByteIsDamage) {
  const std::string bytes = small_case(2).train().to_bytes();
  EXPECT_TRUE(Forest::from_bytes(bytes).to_bytes() == bytes);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] ^= 0x10;
    ASSERT_NE(error_of(changed).find("damaged"), std::string::npos) << at;
    ASSERT_NE(error_of(bytes.substr(0, at)).find("damaged"), std::string::npos) << at;
  }
}

TEST(Format, SaysWhatElseItWasGiven) {
  std::string bytes = small_case(2).train().to_bytes();
  bytes[8] = 99;
  sign(bytes);
  EXPECT_NE(error_of(bytes).find("newer"), std::string::npos);
  EXPECT_NE(error_of("age,income\n31,52000\n").find("not a bagwood model"), std::string::npos);
}

TEST(Format, NonsenseWithAValidChecksumIsRefusedOrHarmless) {
  int refused = 0;
  int used = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Case made = small_case(seed);
    const Forest original = made.train();
    const std::string bytes = original.to_bytes();
    while (made.rows < 100) {  // Enough for crowns.
      made.cells.insert(made.cells.end(), made.columns,
                        0.1 * static_cast<double>(made.rows++ % 20));
    }
    Random random(seed);
    for (int attempt = 0; attempt < 400; ++attempt) {
      std::string changed = bytes;
      for (std::uint32_t left = 1 + random.below(3); left > 0; --left) {
        changed[8 + random.below(bytes.size() - 16)] =
            static_cast<char>(random.below(2) == 0 ? random.below(4) : random.next());
      }
      sign(changed);
      try {
        const Forest forest = Forest::from_bytes(changed);
        if (forest.shape().features != made.columns || forest.shape().width() > 1000) continue;
        std::vector<double> predictions(made.rows * forest.shape().width());
        predict(forest, made.table(), predictions.data(),
                forest.shape().is_classifier() && attempt % 2 == 0 ? Voting::hard : Voting::soft);
        decision_paths(forest, made.table());
        feature_importances(forest);
        pruning_path(forest, 0);
        ++used;
      } catch (const FormatError&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 1000);
  EXPECT_GT(used, 1000);
}

}  // namespace
}  // namespace bagwood::test
