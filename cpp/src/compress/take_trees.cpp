// This file mirrors put_trees.cpp. It only keeps its writes inside the blocks, and leaves it to the
// reader of the plain form to judge what they say.

#include <array>
#include <cstring>

#include "compress/dictionary.hpp"
#include "compress/trees.hpp"
#include "model/leaves.hpp"
#include "model/statistics.hpp"

namespace bagwood::compress {
namespace {

using Role = NodeType::Role;

/// One of a block's arrays, as it is filled.
template <class T>
class Output {
 public:
  Output() = default;

  /// Moves `at` past the array.
  Output(char*& at, std::size_t size) : data_(reinterpret_cast<T*>(at)), room_(size) {
    at += size * sizeof(T);
  }

  /// Returns the first of `count` new elements.
  BAGWOOD_INLINE T* extend(std::size_t count) {
    expect(count <= room_ - size_, "a tree is longer than it says");
    size_ += count;
    return data_ + (size_ - count);
  }

  T* data() const { return data_; }
  std::size_t size() const { return size_; }
  bool is_full() const { return size_ == room_; }

 private:
  T* data_ = nullptr;
  std::size_t room_ = 0;
  std::size_t size_ = 0;
};

class TreeDecoder {
 public:
  TreeDecoder(Decoder& decoder, std::size_t size, std::size_t other_bytes)
      : decoder_(decoder),
        is_classifier_(decoder.take_bit()),
        width_(decoder.take(kCount)),
        shift_(decoder.take(kCount)) {
    // Each entry of a dictionary stands for at least 4 bytes of the blocks.
    const std::size_t entries = decoder.take(kCount);
    expect(width_ >= 1 && width_ <= kMaxWidth && shift_ < 32 && entries <= size / 4,
           "its shape is out of range");
    const double bytes = static_cast<double>(other_bytes) + 8 * static_cast<double>(entries);
    require_memory(bytes, "Opening the compressed model");
    DictionaryRoom room{entries_.reserve(entries), entries};
    for (Dictionary& dictionary : shared_) dictionary = Dictionary(decoder, room);
    types_ = Dictionary(decoder, room);
    require_memory(bytes + static_cast<double>(types_.size() * sizeof(Dictionary)),
                   "Opening the compressed model");
    thresholds_.resize(types_.size());
    for (std::size_t index = 0; index < types_.size(); ++index) {
      const auto type = bit_cast<NodeType>(types_.at(index));
      expect(type.role <= Role::overflow, "a node is of no known type");
      if (!type.is_leaf()) thresholds_[index] = Dictionary(decoder, room);
    }
    expect(room.left == 0, "its dictionaries are shorter than it says");
  }

  /// Returns the size of the block, which is at most `room`.
  std::size_t take_tree(char* block, std::size_t room) {
    const TreeHeader header = take_header(room);
    std::memcpy(block, &header, sizeof header);
    char* at = block + sizeof header;
    nodes_ = {at, header.nodes};
    values_ = {at, header.values};
    overflow_nodes_ = {at, header.overflow_nodes};
    shares_ = {at, header.shares};
    Output<std::uint32_t> words(at, header.words);
    statistics_ = {at, header.statistics};
    describes_inner_ = header.describes_inner != 0;
    form_ = header.values == 0   ? LeafForm::counted
            : header.shares == 0 ? LeafForm::dense
                                 : LeafForm::listed;

    if (is_classifier_ && form_ == LeafForm::dense) {  // The rows of class leaves.
      const std::size_t size = std::min<std::size_t>(width_ * width_, header.values);
      while (values_.size() < size) *values_.extend(1) = take_real(kValues);
    }
    take_nodes();
    while (!words.is_full()) {
      *words.extend(1) = static_cast<std::uint32_t>(shared_[kWords].take(decoder_));
    }
    expect(nodes_.is_full() && values_.is_full() && overflow_nodes_.is_full() &&
               shares_.is_full() && statistics_.is_full(),
           "a tree is shorter than it says");
    std::fill(at, block + header.block_size(), 0);
    return header.block_size();
  }

 private:
  TreeHeader take_header(std::size_t room) {
    const auto take = [&](std::uint64_t most) {
      const std::uint64_t field = decoder_.take(kCount);
      expect(field <= most, "a tree's header is out of range");
      return field;
    };
    const auto take_word = [&] { return static_cast<std::uint32_t>(take(~0U)); };
    const TreeHeader header{take(~0U),
                            take(room),
                            take(room),
                            take_word(),
                            take_word(),
                            take(room),
                            decoder_.take(kCount),
                            take_word(),
                            static_cast<Criterion>(take(255)),
                            static_cast<std::uint8_t>(take(255))};
    expect(header.block_size() <= room, "its trees are longer than it says");
    return header;
  }

  void take_nodes() {
    std::uint64_t index = 0;
    waiting_.clear();
    for (Node* node = nodes_.extend(1);;) {
      index = decoder_.take_small(node_context(index));
      const auto type = bit_cast<NodeType>(types_.at(index));
      if (type.is_leaf()) {
        *node = {take_leaf(type), 0};
        if (waiting_.size() == 0) return;
        node = waiting_.pop();
      } else {
        if (describes_inner_) take_description(type);
        Node* left = nodes_.extend(2);
        *node = take_split(type, thresholds_[index].take(decoder_), left - node);
        *waiting_.extend(1) = left + 1;
        node = left;
      }
    }
  }

  BAGWOOD_INLINE Node take_split(NodeType type, std::uint64_t threshold, std::uint64_t offset) {
    const auto missing_left = static_cast<std::uint8_t>(decoder_.take_bit());
    if (type.role == Role::split) {
      return {static_cast<std::uint32_t>(threshold),
              static_cast<std::uint32_t>(offset << shift_ | type.subject << 1 | missing_left)};
    }
    const auto number = static_cast<std::uint32_t>(overflow_nodes_.size());
    const Number exact{bit_cast<double>(threshold), take_real(kRemainders)};
    *overflow_nodes_.extend(1) = {{exact, type.subject, missing_left, type.kind}, offset};
    return {Node::kOverflow | number, 0};
  }

  /// Returns its payload.
  BAGWOOD_INLINE std::uint32_t take_leaf(NodeType type) {
    take_record(type);
    if (type.role == Role::class_leaf) return type.subject;
    if (form_ != LeafForm::dense) return static_cast<std::uint32_t>(width_ + take_shares());
    const std::size_t row = width_ == 1 ? values_.size() : values_.size() / width_;
    take_prediction(type, values_.extend(width_));
    return static_cast<std::uint32_t>(row);
  }

  BAGWOOD_NOINLINE void take_description(NodeType type) {
    take_record(type);
    std::uint8_t* at = statistics_.extend(width_ * sizeof(double));
    take_prediction(type, prediction_.reserve(width_));
    std::memcpy(at, prediction_.data(), width_ * sizeof(double));
  }

  BAGWOOD_INLINE void take_record(NodeType type) {
    const auto rows = static_cast<std::uint32_t>(
        decoder_.take_small(kRows + (type.role == Role::class_leaf ? 0 : 1)));
    const bool is_real = type.has_real_weight != 0;
    weight_ =
        is_real ? 0 : static_cast<std::uint32_t>(rows + decoder_.take_small(repeats_context(rows)));
    std::uint8_t* const start = statistics_.data() + statistics_.size();
    if (!is_real && type.has_impurity == 0) {
      statistics_.extend(write_record(start, PureCounts{rows, weight_}) - start);
      return;
    }
    Statistics record{rows, is_real ? take_real(kWeights) : weight_};
    if (type.has_impurity != 0) record.impurity = take_ratio(Guess::impurity, kImpurities);
    statistics_.extend(write_record(start, record) - start);
  }

  BAGWOOD_INLINE void take_prediction(NodeType type, double* values) {
    double rest = 1;
    for (std::size_t column = 0; column < width_; rest -= values[column++]) {
      const bool is_last_class = is_classifier_ && column + 1 == width_;
      if (!is_classifier_ && type.has_impurity == 0) {
        values[column] = take_real(kValues);
      } else if (const std::uint64_t error = is_last_class ? take_error(Guess::rest) : 0) {
        values[column] = corrected(rest, error);
      } else {
        values[column] = take_ratio(Guess::mean, kValues);
      }
    }
  }

  /// Returns where the run starts.
  std::size_t take_shares() {
    const std::size_t first = shares_.size();
    const int bits = class_bits(width_);
    for (std::uint64_t column = 0, is_last = 0; is_last == 0; ++column) {
      const std::uint64_t step = decoder_.take(kClassStep);
      column += step >> 1;
      is_last = step & 1;
      std::uint64_t share = column | is_last << 31;
      if (form_ == LeafForm::counted) {
        share |= decoder_.take(class_weight_context(weight_)) << bits;
      } else {
        *values_.extend(1) = take_ratio(Guess::mean, kValues);
      }
      *shares_.extend(1) = static_cast<std::uint32_t>(share);
    }
    return first;
  }

  double take_ratio(Guess guess, SharedDictionary otherwise) {
    const std::uint64_t error = weight_ > 0 ? take_error(guess) : 0;
    if (error == 0) return take_real(otherwise);
    const auto numerator =
        static_cast<std::int64_t>(from_zigzag(decoder_.take(numerator_context(guess, weight_))));
    return corrected(static_cast<double>(numerator) / denominator_of(guess, weight_), error);
  }

  std::uint64_t take_error(Guess guess) {
    return decoder_.take(kError + static_cast<Context>(guess));
  }

  static double corrected(double guessed, std::uint64_t error) {
    return bit_cast<double>(bit_cast<std::uint64_t>(guessed) + from_zigzag(error - 1));
  }

  BAGWOOD_INLINE double take_real(SharedDictionary dictionary) {
    return bit_cast<double>(shared_[dictionary].take(decoder_));
  }

  Decoder& decoder_;
  bool is_classifier_;
  std::size_t width_;
  std::uint64_t shift_;

  Buffer<std::uint64_t> entries_;
  std::array<Dictionary, kSharedDictionaries> shared_;
  Dictionary types_;
  std::vector<Dictionary> thresholds_;  ///< By the index of a type.

  // Of the current tree.
  Output<Node> nodes_;
  Output<double> values_;
  Output<OverflowNode> overflow_nodes_;
  Output<std::uint32_t> shares_;
  Output<std::uint8_t> statistics_;
  LeafForm form_ = LeafForm::dense;
  bool describes_inner_ = false;
  std::uint32_t weight_ = 0;  ///< Of the last record; 0 unless it is a whole number.
  List<Node*> waiting_;       ///< Right children.
  Buffer<double> prediction_;
};

}  // namespace

void take_trees(Decoder& decoder, char* blocks, std::size_t size, std::size_t other_bytes) {
  TreeDecoder trees(decoder, size, other_bytes);
  for (std::size_t done = 0; done < size;) done += trees.take_tree(blocks + done, size - done);
}

}  // namespace bagwood::compress
