// Changing a run's rows with whole vectors, which reach past its end.
#pragma once

#include <cstdint>

#include "split/in_bag_sample.hpp"
#include "split/node.hpp"

BAGWOOD_KERNEL_BEGIN

/// Puts back what padding and partitioning overwrite of the rows after a run.
class GuardedRun {
 public:
  BAGWOOD_INLINE GuardedRun(const Run& run, const InBagSample& data)
      : node_{run, data.rows() + run.begin, data.tags() + run.begin},
        count_mask_(data.count_mask()) {
    for (int i = 0; i < kPad; i += kLanes) {
      next_rows_[i / kLanes] = load(node_.rows + run.size + i);
      next_tags_[i / kLanes] = load(node_.tags + run.size + i);
    }
  }

  GuardedRun(const GuardedRun&) = delete;
  GuardedRun& operator=(const GuardedRun&) = delete;

  BAGWOOD_INLINE ~GuardedRun() {
    for (int i = 0; i < kPad; i += kLanes) {
      store(node_.rows + node_.size() + i, next_rows_[i / kLanes]);
      store(node_.tags + node_.size() + i, next_tags_[i / kLanes]);
    }
  }

  BAGWOOD_INLINE const NodeRows& node() const { return node_; }

  /// Pads the run where it lies.
  BAGWOOD_INLINE const NodeRows& pad() const {
    pad_rows(node_, padded(node_.size()) - kPad, padded(node_.size()), count_mask_, node_);
    return node_;
  }

 private:
  NodeRows node_;
  std::int32_t count_mask_;
  Ints next_rows_[kPad / kLanes];
  Ints next_tags_[kPad / kLanes];
};

BAGWOOD_KERNEL_END
