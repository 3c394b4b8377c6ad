// A sequence of whole numbers, each in about as many bits as its frequency in its context is worth.
//
// A number below 16 is its own token. A larger one's token gives its width and its top three bits,
// and its other bits are stored as they are. Tokens are coded by range asymmetric numeral systems
// (rANS), with two states that take turns so that a CPU can work on both.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/bits.hpp"
#include "base/bytes.hpp"
#include "base/memory.hpp"
#include "compress/contexts.hpp"

namespace bagwood::compress {

inline constexpr std::size_t kTokens = 256;
inline constexpr unsigned kOwnTokens = 16;

/// The frequencies of a context's tokens add up to 2 to this power.
inline constexpr int kPrecision = 10;
inline constexpr std::uint32_t kSlots = 1U << kPrecision;

/// Between tokens, a state is at least this. It moves to and from the bytes 16 bits at a time.
inline constexpr std::uint32_t kLeastState = 1U << 16;

/// Sparse numbers often end in many zero bits, as the differences between round reals do.
enum class SparseUse : std::uint8_t { dictionary, section };

/// Maps differences of either sign, modulo 2^64, to small numbers: 0, -1, 1, -2 become 0, 1, 2, 3.
inline std::uint64_t zigzag(std::uint64_t difference) {
  return difference << 1 ^ (0 - (difference >> 63));
}

inline std::uint64_t from_zigzag(std::uint64_t number) { return number >> 1 ^ (0 - (number & 1)); }

/// The one of `count` contexts from `first` that the width of `number` chooses.
inline Context by_width(Context first, int count, std::uint64_t number) {
  return first + std::min(bit_width(number), count - 1);
}

/// Packs fields from the lowest bit of each byte.
class BitWriter {
 public:
  /// Writes the lowest `count` bits of `bits`, up to all 64.
  void put(std::uint64_t bits, int count);

  /// Pads the last byte with zeros.
  std::string finish();

 private:
  std::string bytes_;
  std::uint64_t pending_ = 0;
  int pending_count_ = 0;
};

/// The bytes must be followed by 8 more that may be read. Past its end it gives arbitrary bits.
class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  /// `count` is below 64.
  BAGWOOD_INLINE std::uint64_t take(int count) {
    if (count <= 56) return take_few(count);
    const std::uint64_t low = take_few(32);
    return low | take_few(count - 32) << 32;
  }

  bool is_at_end() const { return divide_up<std::size_t>(position_, 8) == bytes_.size(); }

 private:
  BAGWOOD_INLINE std::uint64_t take_few(int count) {
    const char* at = bytes_.data() + (position_ / 8 < bytes_.size() ? position_ / 8 : 0);
    const std::uint64_t bits = read_unaligned<std::uint64_t>(at) >> position_ % 8;
    position_ += count;
    return bits & ((std::uint64_t{1} << count) - 1);
  }

  std::string_view bytes_;
  std::size_t position_ = 0;
};

class Encoder {
 public:
  void put(Context context, std::uint64_t number);
  void put_sparse(SparseUse use, std::uint64_t number);
  void put_bit(bool bit) { bits_.put(static_cast<std::uint64_t>(bit), 1); }

  /// Writes what a TokenTable and then a Decoder read.
  void finish(Writer& writer);

 private:
  struct Symbol {
    std::uint8_t context;
    std::uint8_t token;
  };

  std::vector<Symbol> symbols_;
  BitWriter bits_;
};

/// The frequencies of every context, as a table from a state to its next token.
class TokenTable {
 public:
  /// One of the kSlots remainders of a state, and the token that owns it.
  struct Slot {
    std::uint32_t low_bits : 6;
    std::uint32_t top : 4;      ///< The number's bits that the token gives.
    std::uint32_t offset : 11;  ///< Among the token's slots.
    std::uint32_t frequency : 11;
  };

  explicit TokenTable(Reader& reader);

  BAGWOOD_INLINE Slot at(Context context, std::uint32_t state) const {
    return slots_of_[context][state % kSlots];
  }

 private:
  Buffer<Slot> slots_;
  std::array<const Slot*, kContextCount> slots_of_{};
};

/// Whatever the bytes, it gives some numbers and reads nothing beyond them. Only expect_end() tells
/// whether they made sense, so callers must bound their loops by what they have room to write.
class Decoder {
 public:
  /// The reader has just read the table. Both must outlive it, and 8 more bytes must be readable
  /// after the reader's.
  Decoder(const TokenTable& table, Reader& reader);

  BAGWOOD_INLINE std::uint64_t take(Context context) { return number_of(take_token(context)); }

  /// The same, but quicker where most numbers are below kOwnTokens.
  BAGWOOD_INLINE std::uint64_t take_small(Context context) {
    const TokenTable::Slot slot = take_token(context);
    return slot.low_bits == 0 ? slot.top : number_of(slot);
  }

  std::uint64_t take_sparse(SparseUse use);
  BAGWOOD_INLINE bool take_bit() { return bits_.take(1) != 0; }

  /// Throws FormatError unless exactly the numbers that were written have been taken.
  void expect_end() const;

 private:
  BAGWOOD_INLINE TokenTable::Slot take_token(Context context) {
    const TokenTable::Slot slot = table_->at(context, state_);
    const std::uint32_t state = slot.frequency * (state_ >> kPrecision) + slot.offset;
    // Whether a state runs low cannot be predicted, so there is no branch on it.
    const auto is_low = static_cast<std::uint32_t>(state < kLeastState);
    const std::size_t at = read_ < words_.size() ? read_ : 0;
    const auto word = read_unaligned<std::uint16_t>(words_.data() + at);
    read_ += 2 * is_low;
    state_ = other_state_;
    other_state_ = state << (16 * is_low) | (word & (0 - is_low));
    return slot;
  }

  BAGWOOD_INLINE std::uint64_t number_of(TokenTable::Slot slot) {
    return std::uint64_t{slot.top} << slot.low_bits | bits_.take(slot.low_bits);
  }

  const TokenTable* table_;
  BitReader bits_;
  std::string_view words_;
  std::uint32_t state_;
  std::uint32_t other_state_;
  std::size_t read_ = 0;
};

}  // namespace bagwood::compress
