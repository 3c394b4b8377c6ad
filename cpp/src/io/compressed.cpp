#include "io/compressed.hpp"

#include <cstring>

#include "base/bytes.hpp"
#include "compress/sections.hpp"
#include "compress/trees.hpp"
#include "io/checksum.hpp"
#include "model/statistics.hpp"

namespace bagwood {
namespace {

/// The plain form's magic, and a version of 2^16 + 3, which earlier releases report as newer.
constexpr std::string_view kMark{"BAGWOOD\0\3\0\1\0", kCompressedMarkSize};

constexpr std::size_t kChecksumSize = sizeof(std::uint64_t);

/// A file that would be smaller than this allows is padded, so that the time and memory which any
/// file can make a reader spend are in proportion to its size.
constexpr std::size_t kGreatestRatio = 256;

/// The plain form is a section, the trees' blocks, and a checksum.
struct Sizes {
  std::uint64_t section;
  std::uint64_t trees;

  std::size_t plain() const { return section + trees + kChecksumSize; }

  /// Of a compressed file, without its checksum.
  std::size_t least_body() const { return plain() / kGreatestRatio; }
};

/// With no bytes of trees, it codes the blocks as part of the section.
std::string encode(std::string_view plain, const Forest& forest, std::size_t bytes_of_trees,
                   Worker& worker) {
  const Sizes sizes{plain.size() - kChecksumSize - bytes_of_trees, bytes_of_trees};
  compress::Encoder encoder;
  if (sizes.trees > 0) compress::put_trees(encoder, forest, worker);
  compress::put_section(encoder, plain.substr(0, sizes.section), worker);

  Writer writer{std::string(kMark)};
  writer.put(sizes);
  writer.bytes.append(plain.substr(plain.size() - kChecksumSize));
  encoder.finish(writer);
  writer.bytes.resize(std::max(writer.bytes.size(), sizes.least_body()));
  writer.put(checksum(writer.bytes));
  return std::move(writer.bytes);
}

}  // namespace

bool is_compressed(std::string_view start) { return start.substr(0, kMark.size()) == kMark; }

std::string compress_model(std::string_view plain, const Forest& forest,
                           const Execution& execution) {
  std::size_t bytes_of_trees = 0;
  for (std::size_t i = 0; i < forest.size(); ++i) {
    bytes_of_trees += forest.tree(i).header().block_size();
  }
  std::string compressed;
  run_parallel(1, 1, execution, [&](Worker& worker) {
    // Another program may write a valid tree in a layout that put_trees() does not expect.
    try {
      compressed = encode(plain, forest, bytes_of_trees, worker);
      const Contents back = expand_model(compressed);
      expect(std::memcmp(back.memory.get(), plain.data(), plain.size()) == 0,
             "it came back changed");
    } catch (const FormatError&) {
      compressed = encode(plain, forest, 0, worker);
    }
  });
  return compressed;
}

Contents expand_model(std::string_view compressed) {
  expect(compressed.size() >= kMark.size() + kChecksumSize, "it ends early");
  const std::string_view body = compressed.substr(0, compressed.size() - kChecksumSize);
  expect(checksum(body) == read_unaligned<std::uint64_t>(body.data() + body.size()),
         "its checksum does not match");
  Reader reader(body.substr(kMark.size()));
  const auto sizes = reader.take<Sizes>();
  expect((sizes.section | sizes.trees) >> 56 == 0 && (sizes.section | sizes.trees) % 8 == 0 &&
             sizes.least_body() <= body.size(),
         "the size that it would expand to is out of range");
  require_memory(static_cast<double>(sizes.plain()), "Opening the compressed model");
  const std::string_view plain_checksum = reader.skip(kChecksumSize);
  const compress::TokenTable table(reader);
  compress::Decoder decoder(table, reader);
  const std::string_view padding = reader.skip(reader.left());
  expect(padding.empty() || (body.size() == sizes.least_body() &&
                             padding.find_first_not_of('\0') == std::string_view::npos),
         "it goes on after its end");

  const std::shared_ptr<void> memory = allocate(sizes.plain() + kLongestRecord);
  char* const plain = static_cast<char*>(memory.get());
  if (sizes.trees > 0) {
    compress::take_trees(decoder, plain + sizes.section, sizes.trees, sizes.plain());
  }
  compress::take_section(decoder, plain, sizes.section);
  decoder.expect_end();
  plain_checksum.copy(plain + sizes.section + sizes.trees, kChecksumSize);
  return {memory, sizes.plain()};
}

}  // namespace bagwood
