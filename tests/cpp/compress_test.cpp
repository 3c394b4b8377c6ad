#include <gtest/gtest.h>

#include "compress/entropy.hpp"
#include "exercise.hpp"
#include "model/tree.hpp"

namespace bagwood::test {
namespace {

/// Returns how many times smaller the compressed form is.
double round_trip(const Model& model) {
  const std::string plain = model.to_bytes();
  const std::string compressed = model.to_bytes(Saving::compressed);
  EXPECT_TRUE(Model::from_bytes(compressed).to_bytes() == plain);
  return static_cast<double>(plain.size()) / static_cast<double>(compressed.size());
}

/// Whether the trees were coded as trees, and not as other bytes.
bool codes_trees(const Model& model) {
  return read_unaligned<std::uint64_t>(&model.to_bytes(Saving::compressed)[20]) > 0;
}

Model with_attachment(const std::string& bytes) {
  return Model(small_model(1).forest(), {{}, {}, Voting::soft, {{"bytes", bytes}}});
}

TEST(Compress, NumbersComeBackInAboutTheirEntropy) {
  Random random(1);
  std::vector<std::uint64_t> wide;
  std::vector<std::uint64_t> rare;
  compress::Encoder encoder;
  for (int i = 0; i < 640; ++i) {
    encoder.put(compress::kCount, wide.emplace_back(random.next() >> i % 64));
    encoder.put_sparse(compress::SparseUse::section, wide.back() << i / 10);
  }
  for (int i = 0; i < 400'000; ++i) {
    encoder.put(compress::kRows, rare.emplace_back(random.below(10) == 0 ? 1 : 0));
  }
  Writer writer;
  encoder.finish(writer);
  EXPECT_LT(writer.bytes.size(), 1.03 * 0.469 * 400'000 / 8 + 640 * 10);  // 0.469 bits for 1 in 10.

  writer.count(0);
  Reader reader(writer.bytes);
  const compress::TokenTable table(reader);
  compress::Decoder decoder(table, reader);
  for (int i = 0; i < 640; ++i) {
    ASSERT_EQ(decoder.take(compress::kCount), wide[i]);
    ASSERT_EQ(decoder.take_sparse(compress::SparseUse::section), wide[i] << i / 10);
  }
  EXPECT_THROW(decoder.expect_end(), FormatError);
  for (const std::uint64_t number : rare) ASSERT_EQ(decoder.take(compress::kRows), number);
  decoder.expect_end();
}

TEST(Compress, EveryKindOfTreeComesBack) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    round_trip(small_model(seed));
    EXPECT_TRUE(codes_trees(small_model(seed))) << seed;
  }
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const Model model(random_case(seed, kCriteria[seed % 5], 200).train());
    round_trip(model);
    ASSERT_TRUE(codes_trees(model)) << seed;
  }
}

TEST(Compress, AGrownForestIsSeveralTimesSmaller) {
  Case made = sizeable_case(Criterion::gini);
  made.options.n_estimators = 20;
  EXPECT_GT(round_trip(Model(made.train())), 3.5);
}

TEST(Compress, ArraysOfAnyLayoutShrinkAtAnyAlignment) {
  Random random(2);
  std::vector<std::uint32_t> starts{0};
  std::vector<std::uint32_t> pairs;
  std::vector<double> sorted{1};
  for (int i = 0; i < 20'000; ++i) {
    starts.push_back(starts.back() + 1 + random.below(4));
    pairs.insert(pairs.end(), {random.below(1024), 1 + random.below(2)});
    sorted.push_back(sorted.back() + random.below(16) * 0.25);
  }
  for (std::size_t skip = 0; skip < 8; ++skip) {
    Writer writer{std::string(skip, 'x')};
    writer.array(starts);
    writer.array(pairs);
    writer.array(sorted);
    EXPECT_GT(round_trip(with_attachment(writer.bytes)), 7) << skip;  // 160 bits hold 17.
  }
  std::vector<double> shares;
  for (int total = 2; total < 200; ++total) {
    for (int so_far = 1; so_far <= total; so_far += 1 + static_cast<int>(random.below(3))) {
      shares.push_back(so_far % 97 == 0 ? -random.unit() : so_far / static_cast<double>(total));
    }
  }
  Writer writer;
  writer.array(shares);
  EXPECT_GT(round_trip(with_attachment(writer.bytes)), 7);
  std::string noise;
  while (noise.size() < 100'000) noise += static_cast<char>(random.next());
  EXPECT_GT(round_trip(with_attachment(noise)), 0.97);
}

TEST(Compress, NoFileExpandsOutOfProportion) {
  const Model model = with_attachment(std::string(2'000'000, '\0'));
  EXPECT_NEAR(round_trip(model), 256, 1);
  std::string bytes = model.to_bytes(Saving::compressed);
  bytes[12 + 4] = 1;  // It now claims 4 GiB more.
  sign(bytes);
  EXPECT_THROW(Model::from_bytes(bytes), FormatError);
}

TEST(Compress, AValidTreeInAnotherLayoutIsKeptAsItIs) {
  const Model usual(small_model(1).forest().member(0));
  std::string bytes = usual.to_bytes();
  const std::size_t block = bytes.size() - 8 - usual.forest().tree(0).header().block_size();
  Node* const nodes = reinterpret_cast<Node*>(&bytes[block + sizeof(TreeHeader)]);
  nodes[0].link += 2U << offset_shift(usual.forest().shape());  // The root skips its children.
  sign(bytes);
  const Model unusual = Model::from_bytes(bytes);
  round_trip(unusual);
  EXPECT_FALSE(codes_trees(unusual));
}

TEST(Compress, AnyCutOrChangedByteIsDamage) {
  const std::string bytes = small_model(2).to_bytes(Saving::compressed);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] ^= 0x10;
    ASSERT_THROW(Model::from_bytes(changed), FormatError) << at;
    ASSERT_THROW(Model::from_bytes(bytes.substr(0, at)), FormatError) << at;
  }
}

TEST(Compress, NonsenseWithAValidChecksumIsRefusedOrChangesNothing) {
  int refused = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Model model = small_model(seed);
    const std::string bytes = model.to_bytes(Saving::compressed);
    Random random(seed);
    for (int attempt = 0; attempt < 50; ++attempt) {
      std::string changed = bytes;
      changed[12 + random.below(bytes.size() - 20)] ^= static_cast<char>(1 << random.below(8));
      sign(changed);
      try {
        ASSERT_TRUE(Model::from_bytes(changed).to_bytes() == model.to_bytes());
      } catch (const FormatError&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 950);
}

}  // namespace
}  // namespace bagwood::test
