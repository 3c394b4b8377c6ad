// Values that recur, such as one feature's thresholds, are stored once and then coded as indices.
//
// Frequent values come first, so that their indices are small. Among values that are about as
// frequent the order is ascending, so that the dictionary is stored as small differences.
#pragma once

#include <cstdint>
#include <vector>

#include "compress/entropy.hpp"

namespace bagwood::compress {

inline Context index_context(std::size_t size) { return by_width(kIndex, kNode - kIndex, size); }

/// It is given the same values twice, in the same order. It collects them, and after count() and
/// write() it codes them.
class DictionaryWriter {
 public:
  /// The value's index, or 0 while it is collecting.
  std::uint64_t look_up(std::uint64_t value) {
    if (is_written_) return given_[coded_++];
    given_.push_back(value);
    return 0;
  }

  void put(Encoder& encoder, std::uint64_t value) {
    encoder.put(index_context(entries_.size()), look_up(value));
  }

  /// Finds the distinct values, and returns how many they are.
  std::size_t count();

  /// Returns the values in the order of their indices.
  std::vector<std::uint64_t> write(Encoder& encoder);

 private:
  struct Entry {
    std::uint64_t value;
    std::uint64_t count;
  };

  std::vector<Entry> entries_;
  std::vector<std::uint64_t> given_;  ///< Each value in turn, then its entry, and last its index.
  std::size_t coded_ = 0;
  bool is_written_ = false;
};

/// Room for the values of several dictionaries.
struct DictionaryRoom {
  std::uint64_t* next;
  std::size_t left;
};

class Dictionary {
 public:
  Dictionary() = default;

  /// Reads what DictionaryWriter::write() wrote, into `room`.
  Dictionary(Decoder& decoder, DictionaryRoom& room);

  std::size_t size() const { return size_; }

  BAGWOOD_INLINE std::uint64_t at(std::uint64_t index) const {
    expect(index < size_, "an index is beyond its dictionary");
    return values_[index];
  }

  BAGWOOD_INLINE std::uint64_t take(Decoder& decoder) const { return at(decoder.take(context_)); }

 private:
  const std::uint64_t* values_ = nullptr;
  std::size_t size_ = 0;
  Context context_ = kIndex;
};

}  // namespace bagwood::compress
