// Moving a node's rows to its children.
#pragma once

#include <cstddef>
#include <cstdint>

#include "split/node.hpp"

BAGWOOD_KERNEL_BEGIN

struct Sides {
  int left_size;
  std::int32_t below;  ///< As in a Cut.
  std::int32_t above;
};

/// Puts the left child's rows first, and keeps each child's in order.
BAGWOOD_INLINE Sides partition(const NodeRows& node, const std::int32_t* codes, std::int32_t cut,
                               Scratch& scratch) {
  const int size = node.size();
  std::int32_t* const rows = node.rows;
  std::int32_t* const tags = node.tags;
  auto* const right_rows = scratch.take<std::int32_t>(2 * std::size_t{1} * padded(size));
  std::int32_t* const right_tags = right_rows + padded(size);

  // The codes that a side ignores become -1, which is the greatest of all as an unsigned number.
  Ints below = splat(-1);
  auto above = Unsigneds(below);
  const auto right_lanes = [&](std::ptrdiff_t first) {
    const Ints code = load(codes + first);
    const Ints is_above = code > cut;
    below = max(below, code | is_above);
    above = min(above, Unsigneds(code | ~is_above));
    return to_bits(is_above);
  };

  // Left rows close up in place, while right rows wait in scratch.
  constexpr unsigned kAllLanes = (1U << kLanes) - 1;
  const int last = (size - 1) & -kLanes;
  std::ptrdiff_t waiting = 0;
  for (std::ptrdiff_t first = 0; first < last; first += kLanes) {
    const unsigned right = right_lanes(first);
    const Ints some_rows = load(rows + first);
    const Ints some_tags = load(tags + first);
    store_chosen(rows + (first - waiting), some_rows, right ^ kAllLanes);
    store_chosen(tags + (first - waiting), some_tags, right ^ kAllLanes);
    store_chosen(right_rows + waiting, some_rows, right);
    store_chosen(right_tags + waiting, some_tags, right);
    waiting += count_lanes(right);
  }

  const Ints last_rows = load(rows + last);
  const Ints last_tags = load(tags + last);
  const auto append_last = [&](std::ptrdiff_t at, unsigned lanes) {
    store_chosen(rows + at, last_rows, lanes);
    store_chosen(tags + at, last_tags, lanes);
  };
  const unsigned real = kAllLanes >> (last + kLanes - size);
  const unsigned right = right_lanes(last) & real;
  append_last(last - waiting, right ^ real);
  const int left_size = last - static_cast<int>(waiting) + count_lanes(right ^ real);
  for (std::ptrdiff_t i = 0; i < waiting; i += kLanes) {
    store(rows + left_size + i, load(right_rows + i));
    store(tags + left_size + i, load(right_tags + i));
  }
  append_last(left_size + waiting, right);
  return {left_size, greatest(below), static_cast<std::int32_t>(least(above))};
}

BAGWOOD_KERNEL_END
