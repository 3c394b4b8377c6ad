#include "compress/entropy.hpp"

#include <numeric>
#include <utility>

namespace bagwood::compress {
namespace {

template <class T>
using ByToken = std::array<T, kTokens>;

/// A file holds each token's level: 0 if it never occurs, and else about twice the logarithm of how
/// often it does. Any levels make a valid code.
using Levels = ByToken<std::uint8_t>;
constexpr int kLevelBits = 5;

int low_bits_of(unsigned token) { return token < kOwnTokens ? 0 : static_cast<int>(token / 4) - 2; }

Levels levels_of(const ByToken<std::uint64_t>& counts) {
  const std::uint64_t most = *std::max_element(counts.begin(), counts.end());
  Levels levels{};
  for (std::size_t token = 0; token < kTokens; ++token) {
    if (counts[token] == 0) continue;
    const std::uint64_t scaled = std::max<std::uint64_t>((counts[token] << 15) / most * 7 / 6, 2);
    const int shift = bit_width(scaled) - 2;
    levels[token] = static_cast<std::uint8_t>(2 * shift + (scaled >> shift) - 1);
  }
  return levels;
}

/// They add up to kSlots. With no level at all, token 0 has every slot.
ByToken<std::uint32_t> frequencies_of(const Levels& levels) {
  ByToken<std::uint32_t> frequencies{};
  std::uint32_t total = 0;
  std::uint32_t spare = kSlots;
  for (std::size_t token = 0; token < kTokens; ++token) {
    if (levels[token] == 0) continue;
    const unsigned steps = levels[token] - 1;
    frequencies[token] = (2 + steps % 2) << steps / 2;
    total += frequencies[token];
    --spare;
  }
  for (std::uint32_t& frequency : frequencies) {
    if (frequency > 0) frequency = 1 + frequency * spare / total;
  }
  *std::max_element(frequencies.begin(), frequencies.end()) +=
      kSlots - std::accumulate(frequencies.begin(), frequencies.end(), 0U);
  return frequencies;
}

void write_levels(const Levels& levels, BitWriter& bits) {
  std::size_t end = kTokens;
  while (end > 0 && levels[end - 1] == 0) --end;
  bits.put(end > 0 ? 1 : 0, 1);
  if (end > 0) bits.put(end - 1, 8);
  for (std::size_t token = 0; token < end; ++token) {
    bits.put(levels[token] > 0 ? 1 : 0, 1);
    if (levels[token] > 0) bits.put(levels[token], kLevelBits);
  }
}

}  // namespace

void BitWriter::put(std::uint64_t bits, int count) {
  while (count > 0) {
    const int now = std::min(count, 32);
    pending_ |= (bits & ((std::uint64_t{1} << now) - 1)) << pending_count_;
    for (pending_count_ += now; pending_count_ >= 8; pending_count_ -= 8, pending_ >>= 8) {
      bytes_.push_back(static_cast<char>(pending_));
    }
    bits >>= now;
    count -= now;
  }
}

std::string BitWriter::finish() {
  put(0, (8 - pending_count_) % 8);
  return std::move(bytes_);
}

void Encoder::put(Context context, std::uint64_t number) {
  const int low_bits = number < kOwnTokens ? 0 : bit_width(number) - 3;
  const std::uint64_t token = low_bits == 0 ? number : 4 * low_bits + 4 + (number >> low_bits);
  symbols_.push_back({static_cast<std::uint8_t>(context), static_cast<std::uint8_t>(token)});
  bits_.put(number, low_bits);
}

void Encoder::put_sparse(SparseUse use, std::uint64_t number) {
  const int zeros = number == 0 ? 0 : __builtin_ctzll(number);
  put(kZeros + static_cast<Context>(use), number == 0 ? 0 : zeros + 1);
  if (number != 0) put(kOddPart + static_cast<Context>(use), number >> zeros >> 1);
}

void Encoder::finish(Writer& writer) {
  std::vector<ByToken<std::uint64_t>> counts(kContextCount);
  for (const Symbol symbol : symbols_) ++counts[symbol.context][symbol.token];
  std::vector<ByToken<std::uint32_t>> frequencies(kContextCount);
  std::vector<ByToken<std::uint32_t>> starts(kContextCount);
  BitWriter tables;
  for (Context context = 0; context < kContextCount; ++context) {
    const Levels levels = levels_of(counts[context]);
    write_levels(levels, tables);
    frequencies[context] = frequencies_of(levels);
    std::partial_sum(frequencies[context].begin(), frequencies[context].end() - 1,
                     starts[context].begin() + 1);
  }

  // The decoder undoes these steps, so they go from the last symbol to the first.
  std::array<std::uint32_t, 2> states{kLeastState, kLeastState};
  std::vector<std::uint16_t> words;
  for (std::size_t index = symbols_.size(); index-- > 0;) {
    const auto [context, token] = symbols_[index];
    const std::uint32_t frequency = frequencies[context][token];
    std::uint32_t& state = states[index % 2];
    if (state >> (32 - kPrecision) >= frequency) {
      words.push_back(static_cast<std::uint16_t>(state));
      state >>= 16;
    }
    state = state / frequency * kSlots + state % frequency + starts[context][token];
  }
  std::reverse(words.begin(), words.end());

  writer.text(tables.finish());
  writer.text(bits_.finish());
  writer.array(words);
  writer.put(states);
}

TokenTable::TokenTable(Reader& reader) : slots_((kContextCount + 1) * kSlots) {
  Slot* next = slots_.data();
  const auto add_slots = [&next](const Levels& levels) {
    const ByToken<std::uint32_t> frequencies = frequencies_of(levels);
    for (std::uint32_t token = 0; token < kTokens; ++token) {
      const std::uint32_t top = token < kOwnTokens ? token : 4 + token % 4;
      for (std::uint32_t offset = 0; offset < frequencies[token]; ++offset) {
        *next++ = {static_cast<std::uint32_t>(low_bits_of(token)), top, offset, frequencies[token]};
      }
    }
    return next - kSlots;
  };
  slots_of_.fill(add_slots({}));  // An unused context gives 0.
  BitReader bits(reader.text());
  for (const Slot*& slots : slots_of_) {
    if (bits.take(1) == 0) continue;
    Levels levels{};
    for (std::size_t token = 0, last = bits.take(8); token <= last; ++token) {
      levels[token] = static_cast<std::uint8_t>(bits.take(1) != 0 ? bits.take(kLevelBits) : 0);
    }
    slots = add_slots(levels);
  }
  expect(bits.is_at_end(), "its frequencies have the wrong length");
}

Decoder::Decoder(const TokenTable& table, Reader& reader)
    : table_(&table),
      bits_(reader.text()),
      words_(reader.text()),
      state_(reader.take<std::uint32_t>()),
      other_state_(reader.take<std::uint32_t>()) {}

std::uint64_t Decoder::take_sparse(SparseUse use) {
  const std::uint64_t zeros_and_one = take(kZeros + static_cast<Context>(use));
  if (zeros_and_one == 0) return 0;
  return (take(kOddPart + static_cast<Context>(use)) << 1 | 1) << (zeros_and_one - 1) % 64;
}

void Decoder::expect_end() const {
  expect(bits_.is_at_end() && read_ == words_.size() && state_ == kLeastState &&
             other_state_ == kLeastState,
         "its compressed numbers do not end where they should");
}

}  // namespace bagwood::compress
