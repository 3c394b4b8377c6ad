// A logarithm from basic arithmetic alone. The platform's differs between machines in the last bit.
#pragma once

#include "base/simd.hpp"

BAGWOOD_KERNEL_BEGIN

/// The natural logarithm of positive, normal numbers, to a few units in the last place. It is
/// finite at 0, so that x * log(x) is 0 there.
BAGWOOD_INLINE Doubles log(Doubles x) {
  // x = m * 2^e with m in [sqrt(1/2), sqrt(2)), and log m = 2 atanh((m - 1) / (m + 1)).
  using Bits = Vector<std::uint64_t, kLanes / 2>;
  constexpr std::uint64_t kOne = 0x3ff0000000000000;
  constexpr std::uint64_t kSqrtHalf = 0x3fe6a09e667f3bcd;
  constexpr std::uint64_t kTwoTo52 = 0x4330000000000000;
  const Bits biased = (Bits(x) + (kOne - kSqrtHalf)) >> 52;
  const auto m = Doubles(Bits(x) - (biased << 52) + kOne);
  const Doubles e = Doubles(biased | kTwoTo52) - (0x1p52 + 1023);

  // |z| < 0.172, so the first term left out of the series is below 2^-55 of its sum.
  const Doubles z = (m - 1) / (m + 1);
  const Doubles z2 = z * z;
  const Doubles z4 = z2 * z2;
  const Doubles odd = 2. / 3 + z4 * (2. / 7 + z4 * (2. / 11 + z4 * (2. / 15 + z4 * (2. / 19))));
  const Doubles even = 2. / 5 + z4 * (2. / 9 + z4 * (2. / 13 + z4 * (2. / 17)));
  return e * 0.6931471805599453 + z * (2 + z2 * (odd + z2 * even));
}

BAGWOOD_INLINE Reals log(Reals x) { return {log(x.low), log(x.high)}; }
BAGWOOD_INLINE double log(double x) { return log(x - Doubles{})[0]; }

inline constexpr double kBitsPerNat = 1.4426950408889634;

BAGWOOD_KERNEL_END
