#include "compress/sections.hpp"

#include <cstring>

#include "compress/fractions.hpp"

namespace bagwood::compress {
namespace {

constexpr std::size_t kBlock = 256;
constexpr std::size_t kAlignments = 8;

enum class Layout : std::uint8_t {
  text,
  words,       ///< 32-bit numbers, such as counts and indices.
  word_steps,  ///< Each less the one before, for ascending offsets.
  pair_steps,  ///< Each less the one two before, for records of two fields.
  long_steps,  ///< 64-bit numbers, each less the one before, for sorted reals.
  fractions,   ///< Reals that are shares of small whole numbers.
};
constexpr std::size_t kLayouts = 6;

/// Blocks look back at the 8 bytes before them, so a section starts with that many as text.
constexpr std::size_t kLookBack = 8;

/// What is subtracted from the word at `at`.
std::uint32_t expected_word(Layout layout, const char* at) {
  if (layout == Layout::words) return 0;
  return read_unaligned<std::uint32_t>(at - (layout == Layout::word_steps ? 4 : 8));
}

std::uint64_t coded_word(Layout layout, const char* at) {
  const std::uint32_t step = read_unaligned<std::uint32_t>(at) - expected_word(layout, at);
  return layout == Layout::words ? step : zigzag(static_cast<std::int32_t>(step));
}

std::uint64_t long_step(const char* at) {
  return read_unaligned<std::uint64_t>(at) - read_unaligned<std::uint64_t>(at - 8);
}

/// Gives each word of a block its context. Records often have two fields, so that comes from the
/// word two before.
class WordContexts {
 public:
  explicit WordContexts(Layout layout) : first_(layout == Layout::words ? kWord : kWordStep) {}

  Context next() const { return by_width(first_, kWordStep - kWord, second_last_); }

  void note(std::uint64_t number) {
    second_last_ = last_;
    last_ = number;
  }

 private:
  Context first_;
  std::uint64_t last_ = 0;
  std::uint64_t second_last_ = 0;
};

/// About how many bits a block would take.
std::size_t cost_of(Layout layout, const char* block) {
  std::size_t bits = 0;
  if (layout == Layout::text) {
    for (std::size_t i = 0; i < kBlock; ++i) bits += block[i] == 0 ? 1 : 7;
  } else if (layout == Layout::long_steps) {
    for (const char* at = block; at < block + kBlock; at += 8) {
      const std::uint64_t step = long_step(at);
      bits += step == 0 ? 1 : bit_width(step) - __builtin_ctzll(step) + 4;
    }
  } else if (layout == Layout::fractions) {
    FractionCoder coder;
    for (const char* at = block; at < block + kBlock; at += 8) {
      bits += coder.cost_of(read_unaligned<double>(at));
    }
  } else {
    for (const char* at = block; at < block + kBlock; at += 4) {
      bits += bit_width(coded_word(layout, at)) + 1;
    }
  }
  return bits;
}

void put_text(Encoder& encoder, std::string_view text) {
  unsigned high = 0;
  for (const unsigned char byte : text) {
    encoder.put(kHighNibble + high, byte / 16);
    high = byte / 16;
    encoder.put(kLowNibble + high, byte % 16);
  }
}

void take_text(Decoder& decoder, char* text, std::size_t size) {
  unsigned high = 0;
  for (std::size_t i = 0; i < size; ++i) {
    high = decoder.take(kHighNibble + high) % 16;
    text[i] = static_cast<char>(16 * high + decoder.take(kLowNibble + high));
  }
}

void put_block(Encoder& encoder, Layout layout, const char* block) {
  if (layout == Layout::text) {
    put_text(encoder, {block, kBlock});
  } else if (layout == Layout::long_steps) {
    for (const char* at = block; at < block + kBlock; at += 8) {
      encoder.put_sparse(SparseUse::section, long_step(at));
    }
  } else if (layout == Layout::fractions) {
    FractionCoder coder;
    for (const char* at = block; at < block + kBlock; at += 8) {
      coder.put(encoder, read_unaligned<double>(at));
    }
  } else {
    WordContexts contexts(layout);
    for (const char* at = block; at < block + kBlock; at += 4) {
      const std::uint64_t number = coded_word(layout, at);
      encoder.put(contexts.next(), number);
      contexts.note(number);
    }
  }
}

void take_block(Decoder& decoder, Layout layout, char* block) {
  if (layout == Layout::text) {
    take_text(decoder, block, kBlock);
  } else if (layout == Layout::long_steps) {
    for (char* at = block; at < block + kBlock; at += 8) {
      const std::uint64_t value =
          read_unaligned<std::uint64_t>(at - 8) + decoder.take_sparse(SparseUse::section);
      std::memcpy(at, &value, sizeof value);
    }
  } else if (layout == Layout::fractions) {
    FractionCoder coder;
    for (char* at = block; at < block + kBlock; at += 8) {
      const std::uint64_t bits = coder.take(decoder);
      std::memcpy(at, &bits, sizeof bits);
    }
  } else {
    WordContexts contexts(layout);
    for (char* at = block; at < block + kBlock; at += 4) {
      const std::uint64_t number = decoder.take(contexts.next());
      contexts.note(number);
      const auto word = static_cast<std::uint32_t>(
          expected_word(layout, at) + (layout == Layout::words ? number : from_zigzag(number)));
      std::memcpy(at, &word, sizeof word);
    }
  }
}

/// A block's layout, and the bytes of text that come first to align it.
struct Plan {
  Layout layout;
  std::size_t skip;
};

Plan best_plan(const char* bytes) {
  Plan best{Layout::text, 0};
  std::size_t least = cost_of(Layout::text, bytes);
  for (const Layout layout : {Layout::words, Layout::word_steps, Layout::pair_steps,
                              Layout::long_steps, Layout::fractions}) {
    for (std::size_t skip = 0; skip < (layout >= Layout::long_steps ? 8 : 4); ++skip) {
      const std::size_t bits = cost_of(layout, bytes + skip) + 8 * skip;
      if (bits >= least) continue;
      least = bits;
      best = {layout, skip};
    }
  }
  return best;
}

}  // namespace

void put_section(Encoder& encoder, std::string_view bytes, Worker& worker) {
  std::size_t done = std::min(bytes.size(), kLookBack);
  put_text(encoder, bytes.substr(0, done));
  while (bytes.size() - done >= kAlignments + kBlock) {
    const auto [layout, skip] = best_plan(&bytes[done]);
    encoder.put(kLayout, skip * kLayouts + static_cast<std::size_t>(layout));
    put_text(encoder, {&bytes[done], skip});
    put_block(encoder, layout, &bytes[done + skip]);
    done += skip + kBlock;
    worker.check();
  }
  put_text(encoder, {bytes.data() + done, bytes.size() - done});
}

void take_section(Decoder& decoder, char* bytes, std::size_t size) {
  std::size_t done = std::min(size, kLookBack);
  take_text(decoder, bytes, done);
  while (size - done >= kAlignments + kBlock) {
    const std::uint64_t plan = decoder.take(kLayout);
    const std::size_t skip = plan / kLayouts;
    expect(skip < kAlignments, "a block is of no known layout");
    take_text(decoder, bytes + done, skip);
    take_block(decoder, static_cast<Layout>(plan % kLayouts), bytes + done + skip);
    done += skip + kBlock;
  }
  take_text(decoder, bytes + done, size - done);
}

}  // namespace bagwood::compress
