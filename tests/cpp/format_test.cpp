#include <gtest/gtest.h>

#include "bagwood/bagwood.h"
#include "exercise.hpp"

namespace bagwood::test {
namespace {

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
  const std::string bytes = small_model(2).to_bytes();
  EXPECT_TRUE(Model::from_bytes(bytes).to_bytes() == bytes);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] ^= 0x10;
    ASSERT_NE(error_of(changed).find("damaged"), std::string::npos) << at;
    ASSERT_NE(error_of(bytes.substr(0, at)).find("damaged"), std::string::npos) << at;
  }
}

TEST(Format, SaysWhatElseItWasGiven) {
  std::string bytes = small_model(2).to_bytes();
  bytes[8] = 99;
  sign(bytes);
  EXPECT_NE(error_of(bytes).find("newer"), std::string::npos);
  EXPECT_NE(error_of("age,income\n31,52000\n").find("not a bagwood model"), std::string::npos);
}

TEST(Format, NonsenseWithAValidChecksumIsRefusedOrHarmless) {
  int refused = 0;
  int used = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const std::string bytes = small_model(seed).to_bytes();
    Random random(seed);
    for (int attempt = 0; attempt < 300; ++attempt) {
      std::string changed = bytes;
      for (std::uint32_t left = 1 + random.below(3); left > 0; --left) {
        changed[8 + random.below(bytes.size() - 16)] =
            static_cast<char>(random.below(2) == 0 ? random.below(4) : random.next());
      }
      ++(sign_and_use(changed) ? used : refused);
    }
  }
  EXPECT_GT(refused, 1000);
  EXPECT_GT(used, 1000);
}

TEST(Format, CTellsOutputsFromClasses) {
  const double cells[] = {0, 1, 2};
  const std::int32_t labels[] = {0, 0, 1, 1, 1, 2};
  const std::string bytes =
      train(Table::row_major(cells, 3, 1), Targets{labels, nullptr, 3, 2, {2, 3}}).to_bytes();
  bagwood_model* model = nullptr;
  ASSERT_EQ(bagwood_load_bytes(bytes.data(), bytes.size(), &model), 0);
  EXPECT_EQ(bagwood_outputs(model), 2U);
  EXPECT_EQ(bagwood_width(model), 5U);
  bagwood_free(model);
}

TEST(Format, ADescriptionComesBack) {
  const Model model = Model::from_bytes(small_model(0).to_bytes());
  EXPECT_EQ(model.column("c1"), 1U);
  EXPECT_EQ(model.category(0, "green"), 1);
  EXPECT_TRUE(std::isnan(model.category(0, "mauve")));
  EXPECT_EQ(model.category(1, "4.5"), 4.5);
  EXPECT_EQ(model.description().labels.at(1), "class 1");
  EXPECT_THROW(model.column("c99"), InvalidData);
  EXPECT_THROW(model.category(2, "green"), InvalidData);
  EXPECT_THROW(Model(model.forest(), {{{"only one"}}, {}}), InvalidData);
}

}  // namespace
}  // namespace bagwood::test
