// The categorical features of a forest.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagwood/forest.hpp"
#include "base/number.hpp"

namespace bagwood {

/// Up to this many categories, a split's subset fits in its node as a mask.
inline constexpr std::size_t kMostMasked = 30;

struct CategoricalFeature {
  std::uint32_t feature = 0;
  std::vector<double> values;  ///< Ascending. A category's number is its index here.

  std::uint32_t size() const { return static_cast<std::uint32_t>(values.size()); }
  bool is_masked() const { return values.size() <= kMostMasked; }

  /// size() for NaN, and for a value that is no category.
  std::uint32_t number_of(Number value) const {
    if (value.low != 0 || values.empty()) return size();
    if (value.high >= 0 && value.high < size()) {  // Codes from 0 are their own numbers.
      const auto guess = static_cast<std::uint32_t>(value.high);
      if (values[guess] == value.high) return guess;
    }
    std::uint32_t index = 0;
    for (std::uint32_t left = size(); left > 1; left -= left / 2) {
      index += values[index + left / 2] <= value.high ? left / 2 : 0;
    }
    return values[index] == value.high ? index : number_in_other_width(value.high, index);
  }

 private:
  /// A fraction is the same category in float32 and float64. `below` is the last number under it.
  BAGWOOD_NOINLINE std::uint32_t number_in_other_width(double value, std::uint32_t below) const {
    const auto narrow = static_cast<float>(value);
    if (narrow == std::floor(narrow)) return size();
    for (std::uint32_t number = below; number < std::min(below + 2, size()); ++number) {
      if (values[number] == narrow || static_cast<float>(values[number]) == value) return number;
    }
    return size();
  }
};

struct Categories {
  std::vector<CategoricalFeature> features;     ///< In order.
  std::vector<const CategoricalFeature*> find;  ///< For every feature; null if it is ordered.

  /// By a link without its offset: 31 where the payload is a mask, and 0 elsewhere.
  std::vector<std::uint32_t> shift_bits;

  /// By slot: whether the feature has too many categories for a mask.
  std::vector<std::uint8_t> is_ranked;
  bool any_ranked = false;
  bool any_masked = false;
};

/// The key of a category that masks have a bit for. It lies just below 2^31, and its low bits say
/// how far is_above() shifts a mask to bring that bit to the top.
inline std::uint32_t masked_key(std::uint32_t number) { return 0x7FFFFFE0U | number; }

/// Whether a key goes right at a node: if it is above a threshold, or its bit in a mask is clear.
/// A shifted mask with a clear top bit is below the key, for every number under kMostMasked.
BAGWOOD_INLINE bool is_above(std::uint32_t key, std::uint32_t payload, std::uint32_t shift_bits) {
  return key > payload << (~key & shift_bits);
}

/// Null for an ordered feature.
inline const CategoricalFeature* categorical(const Shape& shape, std::size_t feature) {
  return shape.categories ? shape.categories->find[feature] : nullptr;
}

}  // namespace bagwood
