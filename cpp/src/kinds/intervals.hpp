// Prediction intervals from a quantile forest, by conformal calibration on out-of-bag rows.
//
// A row has a family of nested intervals, indexed by a score. Each out-of-bag row has the least
// score whose interval holds its target, and a new row gets the interval of the score that is
// enough for the wanted share of those. A side's reach is the distance from the median to an
// anchor, which is another of the row's quantiles, plus `least_reach`. A forest uses one of two
// families:
//
// - Stretched. The anchors are the 10% and 90% quantiles, which even the few trees that left a row
//   out can place. Each end lies the score times its reach from the median.
// - Tails, for targets so often tied that those anchors tell little. From -1/2 up to 0, a score
// gives
//   the quantiles that leave a tail of minus the score on each side, but no less than `least_tail`.
//   Those are the anchors, and a score above 0 pushes each out by that multiple of its reach.
#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.hpp"
#include "kinds/leaf_targets.hpp"
#include "score/batch.hpp"

namespace bagwood {

/// A row's quantiles at the two ends and the middle of an interval.
struct Anchors {
  double low;
  double median;
  double high;
};

/// At the levels `level`, 1/2 and 1 - `level`.
std::vector<Anchors> find_anchors(const LeafTargets& leaves, const Batch& batch, double level,
                                  const Execution& execution);

struct Calibration {
  enum class Family : std::uint8_t {
    stretched,
    tails,
    format_2,  ///< Stretched, and always cut off at the range of the training targets.
  };

  static constexpr double kStretchedLevel = 0.1;

  void write(Writer& writer) const;

  /// These throw FormatError.
  static Calibration read(Reader& reader);
  void check() const;

  /// A tree gives a typical row `row_mass` of its vote. A new target is as one more such row, so
  /// that with this mass at or beyond it, among these votes, it is in a tail of the size returned.
  double tail_of(double mass, double votes) const {
    return (mass + row_mass / 2) / (votes + row_mass);
  }

  /// The inverse, as a share of the votes.
  double level_of(double tail, double votes) const {
    return (tail * (votes + row_mass) - row_mass / 2) / votes;
  }

  /// Throws InvalidOption or InvalidData, with the cause, if no score can promise this coverage.
  double score_for(double coverage) const;

  /// Writes rows by 2.
  void find_intervals(const LeafTargets& leaves, const Batch& batch, double coverage, double* ends,
                      const Execution& execution) const;

  Family family = Family::stretched;
  double row_mass = 1;
  double least_tail = 0;
  double least_reach = 0;
  std::uint64_t units = 0;     ///< The rows that have a score, counting a group or copies once.
  std::vector<double> scores;  ///< Ascending.
};

}  // namespace bagwood
