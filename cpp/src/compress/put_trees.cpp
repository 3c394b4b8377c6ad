// take_trees.cpp mirrors this file, step by step.

#include <array>
#include <cmath>
#include <unordered_map>

#include "compress/dictionary.hpp"
#include "compress/trees.hpp"
#include "model/leaves.hpp"
#include "model/statistics.hpp"

namespace bagwood::compress {
namespace {

using Role = NodeType::Role;

struct Dictionaries {
  DictionaryWriter types;
  std::array<DictionaryWriter, kSharedDictionaries> shared;
  std::unordered_map<std::uint64_t, DictionaryWriter> thresholds;  ///< By the type of a split.

  void write(Encoder& encoder) {
    std::size_t entries = types.count();
    for (DictionaryWriter& one : shared) entries += one.count();
    for (auto& [type, one] : thresholds) entries += one.count();
    encoder.put(kCount, entries);
    for (DictionaryWriter& one : shared) one.write(encoder);
    for (const std::uint64_t type : types.write(encoder)) {
      if (!bit_cast<NodeType>(type).is_leaf()) thresholds.at(type).write(encoder);
    }
  }
};

class TreeEncoder {
 public:
  TreeEncoder(Encoder& encoder, Dictionaries& dictionaries, const Shape& shape, const Tree& tree)
      : encoder_(encoder),
        dictionaries_(dictionaries),
        tree_(tree),
        is_classifier_(shape.is_classifier()),
        width_(shape.width()),
        shift_(offset_shift(shape)),
        records_(tree.statistics) {}

  void put_tree() {
    const TreeHeader& header = tree_.header();
    for (const std::uint64_t field : std::initializer_list<std::uint64_t>{
             header.nodes, header.values, header.overflow_nodes, header.shares, header.words,
             header.statistics, header.top, header.depth,
             static_cast<std::uint64_t>(header.criterion), header.describes_inner}) {
      encoder_.put(kCount, field);
    }
    if (is_classifier_ && leaf_form(tree_) == LeafForm::dense) {  // The rows of class leaves.
      const std::size_t size = std::min(width_ * width_, tree_.values.size);
      for (std::size_t i = 0; i < size; ++i) put_real(kValues, tree_.values[i]);
    }
    std::vector<std::size_t> waiting{0};
    for (std::size_t seen = 0; !waiting.empty(); ++seen) {
      expect(seen < tree_.nodes.size, "a node has two parents");
      const std::size_t index = waiting.back();
      waiting.pop_back();
      const std::size_t offset = put_node(tree_.nodes[index]);
      if (offset > 0) waiting.insert(waiting.end(), {index + offset + 1, index + offset});
    }
    for (const std::uint32_t word : tree_.words) dictionaries_.shared[kWords].put(encoder_, word);
  }

 private:
  /// Returns the offset to its children, or 0 for a leaf.
  std::size_t put_node(Node node) {
    const bool has_record = node.is_leaf() || tree_.header().describes_inner != 0;
    const Statistics record = has_record ? records_.record() : Statistics();
    const NodeType type = type_of(node, record);
    const std::uint64_t index = dictionaries_.types.look_up(bit_cast<std::uint64_t>(type));
    encoder_.put(node_context(previous_index_), index);
    previous_index_ = index;
    if (has_record) put_record(type, record);

    if (type.role == Role::value_leaf && leaf_form(tree_) == LeafForm::dense) {
      put_prediction(type, &tree_.values[node.payload * width_]);
    } else if (type.role == Role::value_leaf) {
      put_shares(node.payload - width_);
    }
    if (type.is_leaf()) return 0;

    if (has_record) {
      std::vector<double> prediction(width_);
      for (double& value : prediction) value = records_.real();
      put_prediction(type, prediction.data());
    }
    DictionaryWriter& thresholds = dictionaries_.thresholds[bit_cast<std::uint64_t>(type)];
    if (type.role == Role::split) {
      thresholds.put(encoder_, node.payload);
      encoder_.put_bit((node.link & 1) != 0);
      return node.link >> shift_;
    }
    const auto& [condition, offset] = tree_.overflow_nodes[node.payload - Node::kOverflow];
    thresholds.put(encoder_, bit_cast<std::uint64_t>(condition.threshold.high));
    encoder_.put_bit(condition.missing_left != 0);
    put_real(kRemainders, condition.threshold.low);
    return offset;
  }

  NodeType type_of(Node node, const Statistics& record) const {
    NodeType type;
    if (node.is_overflow()) {
      const SplitCondition& split = tree_.overflow_nodes[node.payload - Node::kOverflow].condition;
      type = {split.feature, Role::overflow, split.kind};
    } else if (!node.is_leaf()) {
      type = {(node.link & ((1U << shift_) - 1)) >> 1, Role::split};
    } else if (is_classifier_ && node.payload < width_) {
      type = {node.payload, Role::class_leaf};
    } else {
      expect(is_classifier_ || leaf_form(tree_) == LeafForm::dense, "a leaf has no value");
      type = {0, Role::value_leaf};
    }
    const double weight = record.weight;
    type.has_real_weight = !(weight >= 0 && weight < 0x1p32 && std::floor(weight) == weight);
    type.has_impurity = record.impurity != 0;
    return type;
  }

  void put_record(NodeType type, const Statistics& record) {
    const auto rows = static_cast<std::uint64_t>(record.rows);
    encoder_.put(kRows + (type.role == Role::class_leaf ? 0 : 1), rows);
    weight_ = type.has_real_weight != 0 ? 0 : static_cast<std::uint64_t>(record.weight);
    if (type.has_real_weight != 0) {
      put_real(kWeights, record.weight);
    } else {
      // A weight is at least its rows unless the user's weights say otherwise.
      encoder_.put(repeats_context(rows), static_cast<std::uint32_t>(weight_ - rows));
    }
    if (type.has_impurity != 0) put_ratio(Guess::impurity, kImpurities, record.impurity);
  }

  void put_prediction(NodeType type, const double* values) {
    double rest = 1;
    for (std::size_t column = 0; column < width_; rest -= values[column++]) {
      const double value = values[column];
      if (!is_classifier_ && type.has_impurity == 0) {
        put_real(kValues, value);
      } else if (!is_classifier_ || column + 1 < width_ || !put_near(Guess::rest, rest, value)) {
        put_ratio(Guess::mean, kValues, value);
      }
    }
  }

  void put_shares(std::size_t first) {
    const bool is_counted = leaf_form(tree_) == LeafForm::counted;
    const int bits = is_counted ? class_bits(width_) : 31;
    std::uint32_t least = 0;
    for (std::size_t index = first, is_last = 0; is_last == 0; ++index) {
      const std::uint32_t share = tree_.shares[index] & ~kLastShare;
      const std::uint32_t column = share & ((1U << bits) - 1);
      is_last = tree_.shares[index] >> 31;
      encoder_.put(kClassStep, std::uint64_t{column - least} << 1 | is_last);
      least = column + 1;
      if (is_counted) {
        encoder_.put(class_weight_context(weight_), share >> bits);
      } else {
        put_ratio(Guess::mean, kValues, tree_.values[index]);
      }
    }
  }

  void put_ratio(Guess guess, SharedDictionary otherwise, double value) {
    if (weight_ > 0) {
      const double denominator = denominator_of(guess, weight_);
      const double product = value * denominator;
      // Any real is near a ratio with a longer numerator, which would save nothing.
      const std::int64_t numerator = std::abs(product) < 0x1p44 ? std::llround(product) : 0;
      if (put_near(guess, static_cast<double>(numerator) / denominator, value)) {
        encoder_.put(numerator_context(guess, weight_), zigzag(numerator));
        return;
      }
    }
    put_real(otherwise, value);
  }

  /// Returns whether the guess was near enough to code the value by.
  bool put_near(Guess guess, double guessed, double value) {
    const std::uint64_t distance =
        zigzag(bit_cast<std::uint64_t>(value) - bit_cast<std::uint64_t>(guessed));
    // Platforms differ in the bits of a computed NaN.
    const bool is_near = distance < (guess == Guess::rest ? 1 << 20 : 64) && !std::isnan(guessed);
    encoder_.put(kError + static_cast<Context>(guess), is_near ? distance + 1 : 0);
    return is_near;
  }

  void put_real(SharedDictionary dictionary, double value) {
    dictionaries_.shared[dictionary].put(encoder_, bit_cast<std::uint64_t>(value));
  }

  Encoder& encoder_;
  Dictionaries& dictionaries_;
  const Tree& tree_;
  bool is_classifier_;
  std::size_t width_;
  int shift_;
  RecordReader records_;
  std::uint64_t previous_index_ = 0;
  std::uint64_t weight_ = 0;  ///< Of the last record; 0 unless it is a whole number.
};

}  // namespace

void put_trees(Encoder& encoder, const Forest& forest, Worker& worker) {
  const Shape& shape = forest.shape();
  Dictionaries dictionaries;
  for (std::size_t index = 0; index < forest.size(); ++index) {
    Encoder unused;  // This pass only collects the values.
    TreeEncoder(unused, dictionaries, shape, forest.tree(index)).put_tree();
    worker.check();
  }
  encoder.put_bit(shape.is_classifier());
  encoder.put(kCount, shape.width());
  encoder.put(kCount, offset_shift(shape));
  dictionaries.write(encoder);
  for (std::size_t index = 0; index < forest.size(); ++index) {
    TreeEncoder(encoder, dictionaries, shape, forest.tree(index)).put_tree();
    worker.check();
  }
}

}  // namespace bagwood::compress
