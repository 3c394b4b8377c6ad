// An exponential from basic arithmetic alone. The platform's differs between machines in the last
// bit.
#pragma once

#include <cstdint>

#include "base/bits.hpp"

namespace bagwood {

/// 2 to the power of x, to a few units in the last place, and exactly at whole numbers. Below
/// -1022 it is 0, above 1023 it stays at 2^1023, and NaN gives NaN.
inline double two_to_the(double x) {
  if (!(x >= -1022)) return x < 0 ? 0 : x;
  constexpr double kRounder = 0x1.8p52;  // Adding it leaves the nearest integer in the low bits.
  const double bounded = x < 1023 ? x : 1023;
  const double rounded = bounded + kRounder;
  const auto scale = bit_cast<double>((bit_cast<std::uint64_t>(rounded) + 1023) << 52);

  // |y| < 0.347, so the first term left out of the series for e^y is below 2^-57 of its sum.
  const double y = (bounded - (rounded - kRounder)) * 0.6931471805599453;
  const double y2 = y * y;
  const double even =
      1. / 2 +
      y2 * (1. / 24 +
            y2 * (1. / 720 + y2 * (1. / 40320 + y2 * (1. / 3628800 + y2 * (1. / 479001600)))));
  const double odd =
      1. / 6 +
      y2 * (1. / 120 +
            y2 * (1. / 5040 + y2 * (1. / 362880 + y2 * (1. / 39916800 + y2 * (1. / 6227020800)))));
  return scale * (1 + (y + y2 * (even + y * odd)));
}

/// e to the power of x. Its relative error is about |x| units in the last place.
inline double exponential(double x) { return two_to_the(x * 1.4426950408889634); }

}  // namespace bagwood
