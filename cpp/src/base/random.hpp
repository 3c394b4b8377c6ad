// Random numbers that are the same on every platform, which the standard distributions' are not.
#pragma once

#include <array>
#include <cstdint>

#include "base/bits.hpp"

namespace bagwood {

/// The SplitMix64 generator of Steele, Lea and Flood. Seeding is free, so every node has its own.
class Random {
 public:
  explicit Random(std::uint64_t key) : state_(key) {}

  /// A key for a stream that is independent of `key`'s own and of its other branches.
  static std::uint64_t derive(std::uint64_t key, std::uint64_t branch) {
    return mix(key ^ ((branch + 1) * 0xd1342543de82ef95));
  }

  std::uint64_t next() { return mix(state_ += 0x9e3779b97f4a7c15); }

  /// Uniform on 0 to bound - 1, with a bias below bound / 2^64.
  std::uint32_t below(std::uint32_t bound) { return scale(next(), bound); }

  /// Two such numbers from one step: the first two digits of a random fraction in base `bound`.
  std::array<std::uint32_t, 2> two_below(std::uint32_t bound) {
    const std::uint64_t bits = next();
    return {scale(bits, bound), scale(bits * bound, bound)};
  }

  /// Uniform on [0, 1).
  double unit() { return static_cast<double>(next() >> 11) * 0x1p-53; }

 private:
  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  static std::uint32_t scale(std::uint64_t bits, std::uint32_t bound) {
    return static_cast<std::uint32_t>((static_cast<__uint128_t>(bits) * bound) >> 64);
  }

  std::uint64_t state_;
};

/// The independent uses of randomness in one member of an ensemble.
enum class Stream : std::uint8_t { rows, features, splits, order, sums };

inline std::uint64_t stream_key(std::uint64_t seed, std::uint64_t member, Stream stream) {
  const std::uint64_t ensemble = Random(seed).next();
  return Random::derive(Random::derive(ensemble, member), static_cast<std::uint64_t>(stream));
}

}  // namespace bagwood
