// Integer and bit helpers that C++17 lacks.
#pragma once

#include <cstdint>
#include <cstring>

#define BAGWOOD_INLINE inline __attribute__((always_inline))
#define BAGWOOD_INLINE_LAMBDA __attribute__((always_inline))
#define BAGWOOD_NOINLINE __attribute__((noinline))

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "bagwood needs a little-endian machine");

namespace bagwood {

/// A CPU keeps only a few stores in flight whose addresses are not yet known. So loops that scatter
/// or compact first work out the addresses for a batch of this many, and then do the stores.
inline constexpr int kBatch = 256;

template <class T>
BAGWOOD_INLINE T read_unaligned(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class To, class From>
BAGWOOD_INLINE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  return read_unaligned<To>(&from);
}

/// Stops the compiler from putting off the work behind `value`, or from turning it into a branch.
template <class T>
BAGWOOD_INLINE T in_register(T value) {
  __asm__ volatile("" : "+r"(value));
  return value;
}

/// The number of bits that `value` needs: 0 for 0.
BAGWOOD_INLINE int bit_width(std::uint64_t value) {
  return value == 0 ? 0 : 64 - __builtin_clzll(value);
}

template <class T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

/// `multiple` is a power of two.
template <class T>
constexpr T round_up(T value, T multiple) {
  return (value + multiple - 1) & ~(multiple - 1);
}

/// The power of two that brings `magnitude` just below 2^bits, or as near as a finite one can.
BAGWOOD_INLINE double scale_to_bits(double magnitude, int bits) {
  const int exponent = static_cast<int>(bit_cast<std::uint64_t>(magnitude) >> 52) - 1022;
  const int power = bits - exponent;
  const int finite = power > 1023 ? 1023 : (power < -1022 ? -1022 : power);
  return bit_cast<double>(static_cast<std::uint64_t>(finite + 1023) << 52);
}

}  // namespace bagwood
