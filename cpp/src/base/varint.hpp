// Unsigned numbers in base 128, low digit first. Every byte but the last has its top bit set.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bagwood/error.hpp"
#include "base/bits.hpp"

namespace bagwood {

inline constexpr std::size_t kLongestVarint = 10;

/// Returns its end.
BAGWOOD_INLINE std::uint8_t* write_varint(std::uint8_t* at, std::uint64_t value) {
  for (; value >= 128; value >>= 7) *at++ = static_cast<std::uint8_t>(value | 128);
  *at = static_cast<std::uint8_t>(value);
  return at + 1;
}

/// Moves `at` past the number. Throws FormatError rather than read at `end`.
inline std::uint64_t read_varint(const std::uint8_t*& at, const std::uint8_t* end) {
  std::uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    if (at == end) throw FormatError("The model is damaged: a tree's statistics end early");
    const std::uint64_t byte = *at++;
    value |= (byte & 127) << shift;
    if (byte < 128 || shift == 63) return value;
  }
}

}  // namespace bagwood
