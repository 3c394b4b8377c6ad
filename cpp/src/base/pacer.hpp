// Checking for cancellation inside long loops, at little cost to short ones.
#pragma once

#include <cstdint>

#include "base/bits.hpp"
#include "base/parallel.hpp"

namespace bagwood {

class Pacer {
 public:
  explicit Pacer(Worker& worker) : worker_(worker) {}

  /// Counts steps of a few nanoseconds each, and calls Worker::check() about once a millisecond.
  BAGWOOD_INLINE void add(std::int64_t steps) {
    constexpr std::int64_t kStepsBetweenChecks = 1 << 18;
    steps_ += steps;
    if (steps_ <= kStepsBetweenChecks) return;
    steps_ = 0;
    worker_.check();
  }

 private:
  Worker& worker_;
  std::int64_t steps_ = 0;
};

}  // namespace bagwood
