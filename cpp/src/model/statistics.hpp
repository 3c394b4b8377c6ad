// What a tree records of its training rows, and the bytes that hold it.
//
// There is a record for each leaf, in preorder; inner nodes' figures follow from their children's.
// Medians and clipped values do not, so such trees have a record for inner nodes too, followed by
// the node's prediction. A record is a varint of (rows, whether the weight is a double, whether
// there is an impurity), the weight as a varint or double, and any impurity: usually two bytes.
// The impurity of a classifier's leaf follows from its probabilities, unless they were clipped.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "bagwood/error.hpp"
#include "base/bits.hpp"
#include "base/memory.hpp"
#include "base/varint.hpp"

namespace bagwood {

struct Statistics {
  std::int64_t rows = 0;  ///< Distinct rows.
  double weight = 0;
  double impurity = 0;
};

struct PureCounts {
  std::uint32_t rows;
  std::uint32_t weight;
};

inline constexpr std::size_t kLongestRecord = kLongestVarint + 8 + 8;

BAGWOOD_INLINE std::uint8_t* write_double(std::uint8_t* at, double value) {
  std::memcpy(at, &value, sizeof value);
  return at + sizeof value;
}

/// The record of a pure leaf whose weight is a count. Returns its end.
BAGWOOD_INLINE std::uint8_t* write_record(std::uint8_t* at, PureCounts counts) {
  return write_varint(write_varint(at, std::uint64_t{counts.rows} << 2), counts.weight);
}

/// Any record. Returns its end.
BAGWOOD_INLINE std::uint8_t* write_record(std::uint8_t* at, const Statistics& statistics) {
  const bool fits = statistics.weight >= 0 && statistics.weight < 0x1p32;
  const auto count = static_cast<std::int64_t>(fits ? statistics.weight : 0);
  const bool real_weight = static_cast<double>(count) != statistics.weight;
  const bool impure = statistics.impurity != 0;
  at = write_varint(at, statistics.rows << 2 | (real_weight ? 2 : 0) | (impure ? 1 : 0));
  at = real_weight ? write_double(at, statistics.weight) : write_varint(at, count);
  return impure ? write_double(at, statistics.impurity) : at;
}

/// Never reads past the end, whatever the bytes.
class RecordReader {
 public:
  explicit RecordReader(Span<std::uint8_t> bytes) : at_(bytes.begin()), end_(bytes.end()) {}

  Statistics record() {
    const std::uint64_t head = varint();
    Statistics statistics;
    statistics.rows = static_cast<std::uint32_t>(head >> 2);
    statistics.weight = (head & 2) != 0 ? real() : static_cast<double>(varint());
    statistics.impurity = (head & 1) != 0 ? real() : 0;
    return statistics;
  }

  double real() { return read_unaligned<double>(take(sizeof(double))); }

 private:
  const std::uint8_t* take(std::ptrdiff_t size) {
    if (end_ - at_ < size) throw FormatError("The model is damaged: a tree's statistics end early");
    at_ += size;
    return at_ - size;
  }

  std::uint64_t varint() { return read_varint(at_, end_); }

  const std::uint8_t* at_;
  const std::uint8_t* end_;
};

}  // namespace bagwood
