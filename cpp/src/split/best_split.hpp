// Which cuts are allowed, and which of those wins.
#pragma once

#include <algorithm>
#include <cstdint>

#include "split/node.hpp"
#include "split/rules.hpp"
#include "split/sufficient_stats.hpp"

BAGWOOD_KERNEL_BEGIN

/// One way to order a node's rows: a drawn feature, with NaN below or above all its values. Views
/// are numbered as they are met.
struct ViewId {
  double key_base;  ///< Plus a cut, it gives the cut's key.
  int direction;    ///< The feature's monotonic constraint.
};

/// The best cut so far. The highest score wins, and among equals the lowest key: the earliest
/// view, and in it the lowest cut. Each lane keeps its own best, so offering takes no branch.
class BestSplit {
 public:
  BAGWOOD_INLINE BestSplit() : score_(-kInfinity - Doubles{}), key_() {}

  /// NaN scores are ignored.
  BAGWOOD_INLINE void offer(Reals score, Reals key) {
    offer(score.low, key.low);
    offer(score.high, key.high);
  }

  /// Minus infinity if nothing was offered.
  BAGWOOD_INLINE double score() const { return greatest(score_); }

  BAGWOOD_INLINE double key() const {
    return least(score_ == score() ? key_ : kInfinity - Doubles{});
  }

 private:
  BAGWOOD_INLINE void offer(Doubles score, Doubles key) {
    key_ = ((score > score_) | ((score == score_) & (key < key_))) ? key : key_;
    score_ = max(score, score_);
  }

  Doubles score_;
  Doubles key_;
};

/// The rules that a node's two children must meet, in the units of its sufficient statistics.
class Limits {
 public:
  /// Without `counts_rows`, some cuts that leave too few rows on a side are allowed too.
  template <class Stats>
  BAGWOOD_INLINE Limits(const SplitRules& rules, const Run& run, double tree_weight,
                        const Stats& stats, bool counts_rows)
      : active_(rules.limits_children()) {
    if (!active_) return;
    const Units& units = stats.units();
    rows_ = run.size;
    weight_ = stats.totals()[0];
    min_weight_ = rules.min_leaf_weight_fraction * tree_weight / units.weight;
    if (counts_rows) {
      min_rows_ = rules.min_leaf_rows;
    } else {
      min_weight_ = std::max<double>(min_weight_, rules.min_leaf_rows);  // No row weighs under 1.
    }
    const double centre = units.centres != nullptr ? units.centres[0] : 0;
    lower_ = (run.lower - centre) * units.scale;
    upper_ = (run.upper - centre) * units.scale;
  }

  BAGWOOD_INLINE bool active() const { return active_; }
  BAGWOOD_INLINE bool counts_rows() const { return min_rows_ > 1; }

  /// Whether some cut that leaves from `fewest` to `most` rows on the left has enough on each side.
  BAGWOOD_INLINE Ints allow_rows(Ints fewest, Ints most) const {
    return (most >= min_rows_) & (fewest <= rows_ - min_rows_);
  }

  BAGWOOD_INLINE RealMask allow_sizes(Ints left_rows, Reals left_weight) const {
    const RealMask heavy = (left_weight >= min_weight_) & (weight_ - left_weight >= min_weight_);
    if (!counts_rows()) return heavy;
    return heavy & (0 > to_reals(allow_rows(left_rows, left_rows)));
  }

  /// As in scikit-learn, a constrained feature may only make children that are in order and within
  /// the node's bounds. Other features are free, and their children are clipped.
  BAGWOOD_INLINE RealMask allow_values(Reals left, Reals right, int direction) const {
    return (left >= lower_) & (right >= lower_) & (upper_ >= left) & (upper_ >= right) &
           ((right - left) * direction >= 0);
  }

 private:
  bool active_;
  int rows_ = 0;
  int min_rows_ = 1;
  double weight_ = 0;
  double min_weight_ = 0;
  double lower_ = 0;
  double upper_ = 0;
};

BAGWOOD_KERNEL_END
