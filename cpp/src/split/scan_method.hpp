// Which scan method is quickest for a window. The choice never changes a result.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/simd.hpp"
#include "split/rules.hpp"

BAGWOOD_KERNEL_BEGIN

struct Problem {
  int rows;
  int cuts;  ///< The span of the codes.
  int channels;
  bool has_class_channels;
  bool has_real_sums;
  bool can_sum_pairs;
  bool has_bound;
  bool can_sweep;
};

inline constexpr int kMostCoarseBins = 512;

/// Larger histograms take memory out of proportion to the data.
inline constexpr std::int64_t kMostCells = 1 << 21;

// The constants are rough estimates of cost. Those that were varied moved a fit by a few percent.

BAGWOOD_INLINE bool suits_pairs(const Problem& problem) {
  const std::int64_t vectors = (std::min(problem.rows, problem.cuts) + 7) / 8;
  return problem.can_sum_pairs && problem.rows * vectors <= (problem.has_real_sums ? 64 : 256);
}

/// For a window that does not suit pairs, unless a scan method is forced.
BAGWOOD_INLINE ScanMethod choose_scan_method(const Problem& problem, ScanMethod forced) {
  const std::int64_t rows = problem.rows;
  const std::int64_t cuts = problem.cuts;
  if (forced != ScanMethod::automatic) {
    if (forced == ScanMethod::pairs && !problem.can_sum_pairs) return ScanMethod::counted;
    if (forced == ScanMethod::sorted && !problem.can_sweep) return ScanMethod::direct;
    return forced == ScanMethod::coarse && cuts < 8 ? ScanMethod::direct : forced;
  }
  if (problem.can_sweep) {
    // A histogram has a cell for every class in every bin, and a coarse one takes two passes.
    const std::int64_t bins = std::min(
        cuts,
        problem.has_bound ? 2 * std::clamp<std::int64_t>(rows / 8, 32, kMostCoarseBins) : rows);
    if (bins * problem.channels > 8 * rows + 400) return ScanMethod::sorted;
  }
  if (cuts < 32) return ScanMethod::direct;
  if (problem.has_bound) {
    if (cuts * problem.channels <= std::min<std::int64_t>(3 * rows + 64, 8192)) {
      return ScanMethod::direct;
    }
    return problem.has_real_sums && rows <= 100 ? ScanMethod::counted : ScanMethod::coarse;
  }
  // With no bound, a coarse search only splits the window into smaller ones.
  if (std::min(rows, cuts) * problem.channels > kMostCells) return ScanMethod::coarse;
  if (cuts <= rows) return ScanMethod::direct;
  const std::int64_t counting = rows * rows / 16;
  const std::int64_t marking = 6 * rows + cuts / 32;
  if (std::min(counting, marking) > 40 * rows) return ScanMethod::coarse;
  return counting < marking ? ScanMethod::counted : ScanMethod::marked;
}

/// The logarithm of the codes to a coarse bin.
BAGWOOD_INLINE int coarse_shift(const Problem& problem) {
  const int rows_to_a_bin = problem.has_class_channels ? 8 : 6;
  const int wanted =
      std::clamp(problem.rows / rows_to_a_bin, 31, problem.has_bound ? kMostCoarseBins - 1 : 31);
  const int shift = std::max(1, bit_width(problem.cuts) - bit_width(wanted));
  return shift + static_cast<int>(problem.cuts >> shift >= wanted);
}

BAGWOOD_KERNEL_END
