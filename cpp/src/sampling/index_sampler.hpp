// Drawing from one set of units: rows, groups or features.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/random.hpp"

namespace bagwood {

/// Draws numbers from 0 to size - 1.
class IndexSampler {
 public:
  /// `weights` are positive, or empty for equal chances.
  IndexSampler(std::size_t size, std::vector<double> weights, bool replace);

  /// Calls take(number) for each draw. Drawing everything without replacement keeps the order.
  template <class Take>
  void draw(std::size_t draws, Random& random, const Take& take) const {
    if (!replace_) {
      for (const std::uint32_t number : without_replacement(draws, random)) take(number);
      return;
    }
    std::array<std::uint32_t, kBatch> numbers;
    for (std::size_t done = 0; done < draws; done += kBatch) {
      const std::size_t count = std::min<std::size_t>(kBatch, draws - done);
      with_replacement(count, random, numbers.data());
#pragma GCC unroll 8
      for (std::size_t i = 0; i < count; ++i) take(numbers[i]);
    }
  }

 private:
  /// Walker's alias method: each number's column is shared with at most one other number.
  struct AliasColumn {
    double own_share;
    std::uint32_t alias;
  };

  void build_alias_columns();
  void with_replacement(std::size_t draws, Random& stream, std::uint32_t* numbers) const;
  std::vector<std::uint32_t> without_replacement(std::size_t draws, Random& random) const;

  std::uint32_t size_;
  bool replace_;
  std::vector<double> weights_;  ///< The greatest is 1.
  std::vector<AliasColumn> columns_;
};

}  // namespace bagwood
