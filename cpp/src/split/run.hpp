// Where a node's rows are, and what it inherits.
#pragma once

#include <cstdint>

#include "base/number.hpp"
#include "base/random.hpp"

namespace bagwood {

/// A run of the InBagSample's rows. A child's run lies within its parent's.
struct Run {
  int begin = 0;
  int size = 0;
  std::uint64_t key = 0;      ///< Seeds all that is random in the node.
  double lower = -kInfinity;  ///< With `upper`, what monotonic constraints let it predict.
  double upper = kInfinity;
};

/// The branches of a node's key: 0 and 1 are its children's, and the rest its features'.
BAGWOOD_INLINE std::uint64_t child_key(const Run& run, int side) {
  return Random::derive(run.key, side);
}
BAGWOOD_INLINE std::uint64_t threshold_key(const Run& run, std::uint32_t feature) {
  return Random::derive(run.key, std::uint64_t{2} + feature);
}

}  // namespace bagwood
