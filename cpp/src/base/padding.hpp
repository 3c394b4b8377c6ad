// How far arrays are padded, so that kernels can read them in whole vectors.
#pragma once

/// The lanes of the baseline kernels. A build may choose 8 or 16 for a CPU that has such vectors.
#ifndef BAGWOOD_LANES
#define BAGWOOD_LANES 4
#endif

namespace bagwood {

/// It is the same for every instruction set in a build.
inline constexpr int kPad = BAGWOOD_LANES > 8 ? BAGWOOD_LANES : 8;

constexpr int padded(int size) { return (size + kPad - 1) & -kPad; }

}  // namespace bagwood
