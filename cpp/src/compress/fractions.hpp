// Reals that are one small whole number over another, such as the running shares of a leaf's rows.
#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include "compress/entropy.hpp"

namespace bagwood::compress {

/// Codes a run of any reals. It is shortest where neighbours have the same denominator.
class FractionCoder {
 public:
  /// About how many bits put() would take. Like put(), it moves on to the next real.
  std::size_t cost_of(double value) {
    const std::uint64_t code = advance(value);
    if (code == kNoFraction) return 66;
    return code == kNewFraction ? 2 * bit_width(denominator_) + 4 : bit_width(code) + 1;
  }

  void put(Encoder& encoder, double value) {
    const std::uint64_t code = advance(value);
    encoder.put(kFraction, code);
    if (code == kNoFraction) encoder.put_sparse(SparseUse::section, bit_cast<std::uint64_t>(value));
    if (code != kNewFraction) return;
    encoder.put(kFraction + 1, numerator_);
    encoder.put(kFraction + 2, denominator_);
  }

  /// Returns the real's bits.
  std::uint64_t take(Decoder& decoder) {
    const std::uint64_t code = decoder.take_small(kFraction);
    if (code == kNoFraction) return decoder.take_sparse(SparseUse::section);
    if (code == kNewFraction) {
      numerator_ = decoder.take(kFraction + 1);
      denominator_ = decoder.take(kFraction + 2);
      expect(denominator_ > 0, "a fraction has no denominator");
    } else {
      numerator_ += code - kFirstStep;
    }
    return bit_cast<std::uint64_t>(static_cast<double>(numerator_) /
                                   static_cast<double>(denominator_));
  }

 private:
  /// A code from kFirstStep on adds its excess to the numerator.
  enum : std::uint8_t { kNoFraction, kNewFraction, kFirstStep };

  static constexpr double kGreatestDenominator = 1 << 22;

  /// Returns the code that leads from the last fraction to `value`.
  std::uint64_t advance(double value) {
    if (!(value >= 1 / kGreatestDenominator && value <= 1)) return kNoFraction;
    const std::uint64_t before = numerator_;
    if (fits(value, static_cast<double>(denominator_))) {
      return numerator_ >= before ? kFirstStep + (numerator_ - before)
                                  : std::uint64_t{kNewFraction};
    }
    // The denominators of a continued fraction include that of any exact fraction.
    double rest = value;
    for (double last = 0, denominator = 1; denominator <= kGreatestDenominator;) {
      if (fits(value, denominator)) return kNewFraction;
      if (rest <= 0) break;
      const double term = std::floor(1 / rest + 1e-4);  // Rounding can leave the last just short.
      rest = 1 / rest - term;
      last = std::exchange(denominator, term * denominator + last);
    }
    return kNoFraction;
  }

  /// If `value` is a whole number over `denominator`, that becomes the current fraction.
  bool fits(double value, double denominator) {
    const double numerator = std::floor(value * denominator + 0.5);
    if (numerator / denominator != value) return false;
    numerator_ = static_cast<std::uint64_t>(numerator);
    denominator_ = static_cast<std::uint64_t>(denominator);
    return true;
  }

  std::uint64_t numerator_ = 0;
  std::uint64_t denominator_ = 1;
};

}  // namespace bagwood::compress
