// The bytes of a model, as docs/format.md describes them.

#include <cstring>
#include <utility>

#include "bagwood/model.hpp"
#include "base/bytes.hpp"
#include "base/files.hpp"
#include "io/check_tree.hpp"
#include "io/checksum.hpp"
#include "io/compressed.hpp"
#include "io/derived_bytes.hpp"
#include "kinds/registry.hpp"
#include "schema/feature_bytes.hpp"

namespace bagwood {
namespace {

constexpr std::string_view kMagic{"BAGWOOD\0", 8};
constexpr std::uint32_t kVersion = 3;
constexpr std::size_t kChecksumSize = sizeof(std::uint64_t);

/// What follows the magic.
struct FileHeader {
  std::uint32_t version;
  std::uint8_t is_classifier;
  std::uint8_t rounds_to_float;
  std::uint8_t votes_hard;
  std::uint8_t reserved;
  std::uint64_t features;
  std::uint64_t outputs;
  std::uint64_t trees;
};

void check_magic(std::string_view start) {
  require<FormatError>(start.substr(0, kMagic.size()) == kMagic.substr(0, start.size()),
                       "This is not a bagwood model, or its start is damaged");
}

Shape read_shape(const FileHeader& header, Reader& reader) {
  expect(header.features >= 1 && header.features <= kMaxColumns && header.outputs >= 1 &&
             header.outputs <= kMaxWidth,
         "its shape is out of range");
  Shape shape{header.features, header.outputs, {}, header.rounds_to_float != 0};
  for (std::size_t output = 0; header.is_classifier != 0 && output < header.outputs; ++output) {
    const auto classes = reader.take<std::uint64_t>();
    expect(classes >= 1 && classes <= kMaxWidth, "its classes are out of range");
    shape.classes.push_back(static_cast<std::uint32_t>(classes));
  }
  expect(shape.width() <= kMaxWidth, "its classes are out of range");
  return shape;
}

void write_names(const Shape& shape, const Description& description, Writer& writer) {
  const CategoryValues categories = shape.category_values();
  writer.count(categories.size());
  for (const auto& [feature, values] : categories) {
    writer.count(feature);
    writer.array(values);
  }
  writer.count(description.features.size());
  for (const Feature& feature : description.features) write_feature(feature, writer);
  writer.texts(description.labels);
  writer.count(description.attachments.size() -
               description.attachments.count(kQuantilesAttachment));
  for (const auto& [name, bytes] : description.attachments) {
    if (name == kQuantilesAttachment) continue;
    writer.text(name);
    writer.text(bytes);
  }
  writer.bytes.resize(round_up<std::size_t>(writer.bytes.size(), 8));
}

void read_names(Reader& reader, std::uint32_t version, Shape& shape, Description& description) {
  const std::size_t left_before = reader.left();
  CategoryValues categories;
  for (std::size_t left = reader.count(); left > 0; --left) {
    const auto feature = reader.take<std::uint64_t>();
    categories[feature] = reader.array<double>();
  }
  shape.set_category_values(std::move(categories));
  description.features.resize(reader.count(17));
  for (Feature& feature : description.features) feature = read_feature(reader, version);
  description.labels = reader.texts();
  for (std::size_t left = reader.count(); left > 0; --left) {
    const std::string name(reader.text());
    description.attachments[name] = reader.text();
  }
  reader.skip((reader.left() - left_before) % 8);
}

/// A forest's kind, as the file has it. A plain forest has no name.
struct StoredKind {
  std::string_view name;
  std::string_view bytes;
};

void write_kind(const Forest& forest, Writer& writer) {
  writer.text(forest.kind() ? forest.kind_name() : "");
  writer.text(kind_bytes(forest));
  writer.bytes.resize(round_up<std::size_t>(writer.bytes.size(), 8));
}

StoredKind take_kind(Reader& reader) {
  const StoredKind kind{reader.text(), reader.text()};
  expect(!kind.name.empty() || kind.bytes.empty(), "its kind of forest has no name");
  reader.skip((0 - kind.name.size() - kind.bytes.size()) % 8);
  return kind;
}

/// The tree views the reader's bytes, which `memory` owns.
std::shared_ptr<const Tree> read_tree(Reader& reader, const Shape& shape,
                                      const std::shared_ptr<const void>& memory) {
  const char* block = reader.position();
  const auto header = reader.take<TreeHeader>();
  for (const std::uint64_t count :
       {header.nodes, header.values, header.overflow_nodes, header.statistics}) {
    expect(count <= reader.left(), "it ends early");
  }
  reader.skip(header.block_size() - sizeof header);
  expect(
      header.nodes >= 1 && header.nodes >> 32 == 0 && header.criterion <= Criterion::absolute_error,
      "a tree's header is out of range");
  auto tree = std::make_shared<const Tree>(std::shared_ptr<const void>(memory, block));
  check_tree(*tree, shape);
  return tree;
}

/// The model views the memory, which is aligned to 8 bytes.
Model read_model(const Contents& contents) {
  const std::string_view bytes(static_cast<const char*>(contents.memory.get()), contents.size);
  check_magic(bytes);
  expect(bytes.size() >= kMagic.size() + sizeof(FileHeader) + kChecksumSize, "it ends early");
  const std::string_view body = bytes.substr(0, bytes.size() - kChecksumSize);
  Reader reader(body.substr(kMagic.size()));
  const auto header = reader.take<FileHeader>();
  const bool is_whole = checksum(body) == read_unaligned<std::uint64_t>(body.data() + body.size());
  require<FormatError>(header.version <= kVersion, "The model has format version ", header.version,
                       ", which is newer than this release reads (", kVersion, ")",
                       is_whole ? ". Upgrade bagwood" : ", or it is damaged");
  expect(is_whole, "its checksum does not match");
  expect(header.version >= 1 && header.trees >= 1, "its header is out of range");

  try {
    Shape shape = read_shape(header, reader);
    Description description;
    description.voting = header.votes_hard != 0 ? Voting::hard : Voting::soft;
    if (header.version >= 2) read_names(reader, header.version, shape, description);
    if (header.version >= 3) read_derived(reader, shape);
    const StoredKind kind = header.version >= 3 ? take_kind(reader) : StoredKind();
    std::vector<std::shared_ptr<const Tree>> trees;
    while (trees.size() < header.trees) trees.push_back(read_tree(reader, shape, contents.memory));
    expect(reader.left() == 0, "it goes on after its last tree");
    const Forest forest(std::move(shape), std::move(trees));
    if (kind.name == kQuantilesAttachment)
      description.attachments[kQuantilesAttachment] = kind.bytes;
    return Model(kind.name.empty() ? forest : read_kind(forest, kind.name, kind.bytes),
                 std::move(description));
  } catch (const InvalidData& error) {
    fail<FormatError>("The model is damaged: ", error.what());
  }
}

}  // namespace

std::string Model::to_bytes(Saving saving, const Execution& execution) const {
  if (saving == Saving::compressed) return compress_model(to_bytes(), forest_, execution);
  const Shape& shape = forest_.shape();
  Writer writer{std::string(kMagic)};
  writer.put(FileHeader{kVersion, shape.is_classifier(), shape.rounds_to_float,
                        description().voting == Voting::hard, 0, shape.features, shape.outputs,
                        forest_.size()});
  for (const std::uint64_t classes : shape.classes) writer.count(classes);
  write_names(shape, description(), writer);
  write_derived(shape, writer);
  write_kind(forest_, writer);

  std::size_t size = writer.bytes.size() + kChecksumSize;
  for (std::size_t i = 0; i < forest_.size(); ++i) size += forest_.tree(i).header().block_size();
  writer.bytes.reserve(size);
  for (std::size_t i = 0; i < forest_.size(); ++i) {
    const Tree& tree = forest_.tree(i);
    writer.bytes.append(static_cast<const char*>(tree.block.get()), tree.header().block_size());
  }
  writer.put(checksum(writer.bytes));
  return std::move(writer.bytes);
}

Model Model::from_bytes(std::string_view bytes) {
  check_magic(bytes);
  if (is_compressed(bytes)) return read_model(expand_model(bytes));
  const std::shared_ptr<void> memory = allocate(bytes.size());
  std::copy(bytes.begin(), bytes.end(), static_cast<char*>(memory.get()));
  return read_model({memory, bytes.size()});
}

Model Model::load(const std::filesystem::path& path, Loading loading) {
  const InputFile file(path);
  const std::string start = file.start(kCompressedMarkSize);
  check_magic(start);  // Some other file may be huge.
  if (!is_compressed(start)) return read_model(loading == Loading::map ? file.map() : file.read());
  require<InvalidOption>(loading == Loading::read,
                         "The model is compressed, so it cannot be mapped. Open it without "
                         "mapping, or save it again without compression");
  const Contents contents = file.read();
  return from_bytes({static_cast<const char*>(contents.memory.get()), contents.size});
}

void Model::save(const std::filesystem::path& path, Saving saving,
                 const Execution& execution) const {
  replace_file(path, to_bytes(saving, execution));
}

std::string Forest::to_bytes() const { return Model(*this).to_bytes(); }

Forest Forest::from_bytes(std::string_view bytes) { return Model::from_bytes(bytes).forest(); }

}  // namespace bagwood
