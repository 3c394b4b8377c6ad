// The bytes of a forest, as docs/format.md describes them.

#include <cstring>
#include <utility>

#include "bagwood/error.hpp"
#include "bagwood/forest.hpp"
#include "bagwood/table.hpp"
#include "base/check.hpp"
#include "io/checksum.hpp"
#include "model/tree.hpp"

namespace bagwood {
namespace {

constexpr std::string_view kMagic{"BAGWOOD\0", 8};
constexpr std::uint32_t kVersion = 1;
constexpr std::size_t kChecksumSize = sizeof(std::uint64_t);

/// What follows the magic.
struct FileHeader {
  std::uint32_t version;
  std::uint32_t is_classifier;
  std::uint64_t features;
  std::uint64_t outputs;
  std::uint64_t trees;
};

void expect(bool holds, const char* otherwise) {
  require<FormatError>(holds, "The model is damaged: ", otherwise);
}

template <class T>
void append(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::size_t left() const { return rest_.size(); }
  const char* position() const { return rest_.data(); }

  void skip(std::size_t size) {
    expect(size <= left(), "it ends early");
    rest_.remove_prefix(size);
  }

  template <class T>
  T take() {
    const char* start = position();
    skip(sizeof(T));
    return read_unaligned<T>(start);
  }

 private:
  std::string_view rest_;
};

/// Every step goes forward and stays within the tree, and every leaf's prediction is there.
void check_nodes(const Tree& tree, const Shape& shape) {
  const int shift = offset_shift(shape);
  const std::size_t width = shape.width();
  const std::size_t payloads =
      has_dense_leaves(shape) ? tree.values.size / width : width + tree.columns.size;
  for (std::size_t index = 0; index < tree.nodes.size; ++index) {
    const Node node = tree.nodes[index];
    if (node.is_leaf()) {
      expect(node.payload < payloads, "a leaf has no prediction");
      continue;
    }
    expect(!node.is_detour() || node.payload - Node::kDetour < tree.detours.size,
           "a split is missing");
    const Detour split = decode_split(tree, shift, node);
    expect(split.test.feature < shape.features, "a split has no feature");
    expect(split.offset >= 1 && split.offset < tree.nodes.size - index - 1,
           "a split has no children");
  }
}

void check_shares(const Tree& tree, std::size_t width) {
  expect(tree.columns.size == tree.values.size,
         "the leaves' classes and probabilities differ in number");
  std::uint32_t least = 0;
  for (const std::uint32_t entry : tree.columns) {
    const std::uint32_t column = entry & ~kLastShare;
    expect(least <= column && column < width, "a leaf's classes are out of range or order");
    least = entry >= kLastShare ? 0 : column + 1;
  }
  expect(least == 0, "a leaf's classes have no end");
}

Shape read_shape(const FileHeader& header, Reader& reader) {
  expect(header.features >= 1 && header.features <= kMaxColumns && header.outputs >= 1 &&
             header.outputs <= kMaxWidth,
         "its shape is out of range");
  Shape shape{header.features, header.outputs, {}};
  for (std::size_t output = 0; header.is_classifier != 0 && output < header.outputs; ++output) {
    const auto classes = reader.take<std::uint64_t>();
    expect(classes >= 1 && classes <= kMaxWidth, "its classes are out of range");
    shape.classes.push_back(static_cast<std::uint32_t>(classes));
  }
  expect(shape.width() <= kMaxWidth, "its classes are out of range");
  return shape;
}

/// The tree views the reader's bytes, which `memory` owns.
std::shared_ptr<const Tree> read_tree(Reader& reader, const Shape& shape,
                                      const std::shared_ptr<void>& memory) {
  const char* block = reader.position();
  const auto header = reader.take<TreeHeader>();
  for (const std::uint64_t count :
       {header.nodes, header.values, header.detours, header.columns, header.statistics}) {
    expect(count <= reader.left(), "it ends early");
  }
  reader.skip(header.block_size() - sizeof header);
  expect(
      header.nodes >= 1 && header.nodes >> 32 == 0 && header.criterion <= Criterion::absolute_error,
      "a tree's header is out of range");
  auto tree = std::make_shared<const Tree>(std::shared_ptr<const void>(memory, block));
  check_nodes(*tree, shape);
  if (!has_dense_leaves(shape)) check_shares(*tree, shape.width());
  return tree;
}

}  // namespace

std::string Forest::to_bytes() const {
  std::size_t bytes_in_all =
      kMagic.size() + sizeof(FileHeader) + 8 * shape_.classes.size() + kChecksumSize;
  for (const auto& tree : trees_) bytes_in_all += tree->header().block_size();
  std::string bytes(kMagic);
  bytes.reserve(bytes_in_all);
  append(bytes,
         FileHeader{kVersion, shape_.is_classifier(), shape_.features, shape_.outputs, size()});
  for (const std::uint64_t classes : shape_.classes) append(bytes, classes);
  for (const auto& tree : trees_) {
    bytes.append(static_cast<const char*>(tree->block.get()), tree->header().block_size());
  }
  append(bytes, checksum(bytes));
  return bytes;
}

Forest Forest::from_bytes(std::string_view bytes) {
  require<FormatError>(bytes.substr(0, kMagic.size()) == kMagic.substr(0, bytes.size()),
                       "This is not a bagwood model, or its start is damaged");
  expect(bytes.size() >= kMagic.size() + sizeof(FileHeader) + kChecksumSize, "it ends early");
  const std::string_view body = bytes.substr(0, bytes.size() - kChecksumSize);
  expect(checksum(body) == read_unaligned<std::uint64_t>(body.data() + body.size()),
         "its checksum does not match");

  const std::shared_ptr<void> memory = allocate(body.size());
  std::memcpy(memory.get(), body.data(), body.size());
  Reader reader({static_cast<const char*>(memory.get()), body.size()});
  reader.skip(kMagic.size());
  const auto header = reader.take<FileHeader>();
  require<FormatError>(header.version <= kVersion, "The model has format version ", header.version,
                       ", which is newer than this release reads (", kVersion,
                       "). Upgrade bagwood");
  expect(header.version >= 1 && header.trees >= 1, "its header is out of range");
  Shape shape = read_shape(header, reader);
  std::vector<std::shared_ptr<const Tree>> trees;
  while (trees.size() < header.trees) trees.push_back(read_tree(reader, shape, memory));
  expect(reader.left() == 0, "it goes on after its last tree");
  return {std::move(shape), std::move(trees)};
}

}  // namespace bagwood
