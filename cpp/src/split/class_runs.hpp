// Reading a node's classes from its tags, in which they come in runs.
#pragma once

#include <cstdint>

#include "split/in_bag_sample.hpp"
#include "split/node.hpp"

BAGWOOD_KERNEL_BEGIN

/// Whether an impure node, which need not be padded, has only two classes and one output.
BAGWOOD_INLINE bool has_two_classes(const std::int32_t* tags, int size, const InBagSample& data) {
  if (data.shape().outputs > 1) return false;
  const int shift = data.label_shift();
  const std::int32_t first = tags[0] >> shift;
  const std::int32_t last = tags[size - 1] >> shift;
  if (last - first == 1) return true;
  for (int i = 0; i < size; i += kLanes) {
    const Ints labels = load(tags + i) >> shift;
    if (any((labels > first) & (labels < last) & lanes_within(i, size))) return false;
  }
  return true;
}

/// Numbers the classes of the first output from 0, a vector of rows at a time and in order.
class ClassRuns {
 public:
  struct Found {
    Ints numbers;
    Ints starts_run;  ///< Set where a row's class differs from that of the row before.
  };

  BAGWOOD_INLINE ClassRuns(const NodeRows& node, const InBagSample& data)
      : tags_(node.tags),
        shift_(data.label_shift()),
        previous_(splat(tags_[0] >> shift_)),
        carry_() {}

  BAGWOOD_INLINE Found next(int first) {
    const Ints labels = load(tags_ + first) >> shift_;
    const Ints starts_run = labels > shift_in(previous_, labels);
    previous_ = labels;
    return {accumulate(-starts_run, carry_), starts_run};
  }

 private:
  const std::int32_t* tags_;
  int shift_;
  Ints previous_;
  Ints carry_;
};

BAGWOOD_KERNEL_END
