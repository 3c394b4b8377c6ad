// Sorting rows into classes of equal ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/bits.hpp"

namespace bagwood {

/// A hash with one more word in it.
BAGWOOD_INLINE std::uint64_t hash_step(std::uint64_t hash, std::uint64_t word) {
  const std::uint64_t mixed = (hash ^ word ^ word >> 32) * 0x9e3779b97f4a7c15 + 1;
  return mixed ^ mixed >> 29;
}

/// Classes are numbered in the order of their first rows.
struct EqualRows {
  std::vector<std::uint32_t> of_row;
  std::vector<std::uint32_t> first_rows;
};

/// are_equal(a, b) is asked only of rows with the same hash.
template <class AreEqual>
EqualRows find_equal_rows(const std::vector<std::uint64_t>& hashes, const AreEqual& are_equal) {
  constexpr std::uint32_t kEmpty = ~0U;
  const int bits = bit_width(hashes.size()) + 1;
  std::vector<std::uint32_t> table(std::size_t{1} << bits, kEmpty);
  EqualRows found;
  found.of_row.reserve(hashes.size());
  for (std::uint32_t row = 0; row < hashes.size(); ++row) {
    std::size_t at = hashes[row] >> (64 - bits);
    while (table[at] != kEmpty &&
           !(hashes[table[at]] == hashes[row] && are_equal(table[at], row))) {
      at = (at + 1) & (table.size() - 1);
    }
    if (table[at] != kEmpty) {
      found.of_row.push_back(found.of_row[table[at]]);
      continue;
    }
    table[at] = row;
    found.of_row.push_back(static_cast<std::uint32_t>(found.first_rows.size()));
    found.first_rows.push_back(row);
  }
  return found;
}

}  // namespace bagwood
