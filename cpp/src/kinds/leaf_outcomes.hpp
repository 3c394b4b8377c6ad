// The training rows' times in each leaf of a survival forest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/memory.hpp"

namespace bagwood {

/// All that matters of a row's time and event. Outcomes sort by their code, which puts the events
/// at a time before the rows that were censored at it.
struct Outcome {
  std::uint32_t code;

  static Outcome of(std::size_t rank, bool is_event) {
    return {static_cast<std::uint32_t>(2 * rank + (is_event ? 0 : 1))};
  }

  /// How many of the distinct event times are at most the row's time. It is at risk at those.
  std::uint32_t rank() const { return code / 2; }
  bool is_event() const { return code % 2 == 0; }
};

/// The rows of one leaf that have the same outcome.
struct LeafStep {
  Outcome outcome;
  double weight;
  double at_risk;  ///< The weight of this step and of all the later ones.
};

/// What the trees share: each distinct pair of an outcome and a weight, which is called a case.
struct Cases {
  std::vector<double> event_times;   ///< Distinct and ascending.
  std::vector<std::uint32_t> codes;  ///< By case, ascending.
  std::vector<double> weights;       ///< By case; empty if they are all 1.

  bool operator==(const Cases& other) const {
    return event_times == other.event_times && codes == other.codes && weights == other.weights;
  }
};

/// The cases in each leaf of one tree, in about two bytes each. docs/format.md has the encoding.
class LeafOutcomes {
 public:
  struct Entry {
    std::uint32_t index;  ///< Of the case.
    std::uint32_t count;  ///< How often the tree drew rows of that case.
  };

  LeafOutcomes() = default;

  /// Throws FormatError unless these are the bytes() of `leaves` leaves, and name only `cases`.
  LeafOutcomes(std::vector<std::uint8_t> bytes, std::size_t leaves, const Cases& cases);

  /// There is at least one entry, and their cases strictly ascend.
  void add_leaf(const std::vector<Entry>& entries);

  const std::vector<std::uint8_t>& bytes() const { return bytes_; }
  std::size_t bytes_in(std::size_t leaf) const { return starts_[leaf + 1] - starts_[leaf]; }

  /// Reading a leaf waits first for its start and then for its bytes. GCC drops a call to a
  /// function that only prefetches, so these are forced inline.
  BAGWOOD_INLINE void prefetch_start(std::size_t leaf) const { __builtin_prefetch(&starts_[leaf]); }
  BAGWOOD_INLINE void prefetch_bytes(std::size_t leaf) const {
    __builtin_prefetch(&bytes_[starts_[leaf]]);
  }

  /// Replaces `steps` with those of a leaf, in order of time.
  void read(std::size_t leaf, const Cases& cases, std::vector<LeafStep>& steps) const;

 private:
  std::vector<std::uint8_t> bytes_;
  std::vector<std::size_t> starts_{0};  ///< Each leaf's first byte, and then the end.
};

}  // namespace bagwood
