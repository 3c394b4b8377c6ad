// The first half of the lane search: from a batch of nodes to the unsorted keys of their views.
//
// Each step is a loop of its own over the batch. Its body is then short enough for the CPU to work
// on several nodes at once.

#include <algorithm>
#include <cstddef>

#include "split/classification.hpp"
#include "split/lane_scores.hpp"
#include "split/lane_search.hpp"
#include "split/random_cut.hpp"
#include "split/regression.hpp"

BAGWOOD_KERNEL_BEGIN

BAGWOOD_NOINLINE void LaneSearch::copy_rows() {
  const InBagSample& data = space_.data;
  const auto end = static_cast<int>(stride_);
  const std::int32_t count_mask = data.count_mask();
  const bool has_pairs = form_ != Form::two_classes;
  std::int32_t* const rows = data.rows();
  std::int32_t* const tags = data.tags();
  std::int32_t* copy = copies_;
  int longest = 0;
  for (const Run *run = runs_, *last = runs_ + node_count_; run < last;
       ++run, copy += 3 * stride_) {
    const int size = run->size;
    const NodeRows given{{0, size}, rows + run->begin, tags + run->begin};
    const std::int32_t last_of_first_class = given.tags[0] | count_mask;
    longest = std::max(longest, size);
    pad_rows(given, 0, padded(size), count_mask, {{}, copy, copy + end});
    for (int i = padded(size); i < end; i += kLanes) {  // It came from a queue of smaller nodes.
      store(copy + i, splat(given.rows[0]));
      store(copy + end + i, Ints{});
    }
    for (int i = 0; i < end; i += kLanes) {
      const Ints bytes = has_pairs
                             ? (lane_numbers() + i) * 2
                             : TwoClassScores::bytes_of(load(copy + end + i), last_of_first_class);
      store(copy + 2 * std::ptrdiff_t{end} + i, lanes_within(i, size) ? bytes : splat(kPaddingKey));
    }
  }
  longest_ = longest;
}

BAGWOOD_NOINLINE void LaneSearch::make_pairs() {
  const auto keep_pairs = [&](const auto& stats_of) BAGWOOD_INLINE_LAMBDA {
    for (int node = 0, count = node_count_; node < count; ++node) {
      const auto stats = stats_of(rows_of(node), ranges_[node]);
      pairs_[node] = stats.rows().pairs;
      totals_[node] = stats.totals();
    }
  };
  const bool has_one_output = space_.data.shape().outputs == 1;
  if (form_ == Form::class_pairs && has_one_output) {
    keep_pairs([&](const NodeRows& node, const TargetRange&)
                   BAGWOOD_INLINE_LAMBDA { return two_class_stats<double, false>(node, space_); });
  } else if (form_ == Form::class_pairs) {
    keep_pairs([&](const NodeRows& node, const TargetRange&)
                   BAGWOOD_INLINE_LAMBDA { return two_class_stats<double, true>(node, space_); });
  } else if (has_one_output) {
    keep_pairs([&](const NodeRows& node, const TargetRange& range) BAGWOOD_INLINE_LAMBDA {
      return residual_stats<false>(node, space_, range, Centre::middle);
    });
  } else {
    keep_pairs([&](const NodeRows& node, const TargetRange& range) BAGWOOD_INLINE_LAMBDA {
      return residual_stats<true>(node, space_, range, Centre::middle);
    });
  }
}

BAGWOOD_NOINLINE void LaneSearch::draw_features() {
  Lane* next = views_;
  for (int node = 0, count = node_count_; node < count; ++node) {
    const ConstantFeatures constant = constant_[node];
    has_lane_[node] = false;
    space_.features.draw_first(runs_[node], space_.rules.max_features, [&](std::uint32_t feature) {
      *next = {feature, static_cast<std::uint8_t>(node), 0, false, false};
      const bool may_split =
          feature < 64 ? !constant.has(feature) : space_.features.may_split(feature, runs_[node]);
      next += static_cast<int>(may_split);
    });
  }
  slot_count_ = static_cast<int>(next - views_);
}

/// Makes the keys of every drawn feature, and gives a lane to each that is not constant.
BAGWOOD_NOINLINE void LaneSearch::gather_drawn() {
  const int drawn = slot_count_;
  Lane* const views = views_;
  Codes* const columns = columns_;
  for (int slot = 0; slot < drawn; ++slot) {
    const EncodedColumn& column = space_.data.column(views[slot].feature);
    columns[slot] = space_.data.codes(views[slot].feature);
    if (column.has_missing || column.least_rows > 0 || column.listed <= EncodedColumn::kShortList) {
      columns[slot].bytes = nullptr;
    }
  }

  const std::ptrdiff_t stride = stride_;
  const std::int32_t* const copies = copies_;
  std::int32_t* keys = keys_;
  for (int slot = 0; slot < drawn; ++slot, keys += stride) {
    const Codes codes = columns[slot];
    if (codes.bytes == nullptr) continue;
    const std::int32_t* const rows = copies + std::ptrdiff_t{views[slot].node} * 3 * stride;
    Ints low = splat(-1);  // The bits that every code has, and those that any has.
    Ints high{};
    std::ptrdiff_t i = 0;
    do {
      const Ints found = NodeFeatures::codes_of(codes, rows + i);
      store(keys + i, found << 8 | load(rows + 2 * stride + i));
      low &= found;
      high |= found;
    } while ((i += kLanes) < stride);
    views[slot].varies = any(((low ^ high) | (low ^ last_lane(low))) > 0);
  }

  int lanes = 0;
  for (int slot = 0; slot < drawn; ++slot) {
    const Lane& view = views[slot];
    if (columns[slot].bytes == nullptr) {
      lane_count_ = lanes;
      gather_with_care(slot, view);
      lanes = lane_count_;
      continue;
    }
    slots_[lanes] = slot;
    lanes += static_cast<int>(view.varies);
    has_lane_[view.node] |= view.varies;
    constant_[view.node].add_if(!view.varies, view.feature);
  }
  lane_count_ = lanes;
}

/// The same for any one feature, which gets the views that Search would try. False if it is
/// constant.
BAGWOOD_NOINLINE bool LaneSearch::gather_with_care(int slot, Lane view) {
  const EncodedColumn& column = space_.data.column(view.feature);
  std::int32_t* const copy = copy_of(view.node);
  const NodeRows node = rows_of(view.node);
  if (node.size() < column.least_rows || space_.features.lists_none_of(node, column)) return false;
  std::int32_t* const codes = keys_of(slot);
  const Range range = space_.features.gather(node, view.feature, codes);
  constant_[view.node].add_if(range.low == range.high, view.feature);
  if (range.low == range.high) return false;
  has_lane_[view.node] = true;

  const int end = padded(node.size());
  const std::int32_t missing = column.levels;
  const auto add_lane = [&](int to, int lane, bool missing_left) BAGWOOD_INLINE_LAMBDA {
    view.missing_left = missing_left;
    views_[slots_[lane] = to] = view;
    for (int i = 0; i < stride_; i += kLanes) {
      Ints code = i < end ? load(codes + i) : Ints{};
      if (missing_left) code = (code + 1) & (code != missing);
      store(keys_of(to) + i, code << 8 | load(copy + 2 * stride_ + i));
    }
  };
  bool tries_left = false;
  if (range.high == missing) {
    Ints found{};
    for (int i = 0; i < end; i += kLanes) {
      found -= (load(codes + i) == missing) & lanes_within(i, node.size());
    }
    view.missing_rows = static_cast<std::uint8_t>(total(found));
    tries_left = range.low < known_range(codes, end, missing).high;
  }
  const int lane = lane_count_++;
  if (space_.rules.splitter == Splitter::random) {
    add_lane(slot, lane, tries_left && draws_missing_left(node.run, view.feature));
  } else {
    if (tries_left) add_lane(slot_count_++, lane_count_++, true);
    add_lane(slot, lane, false);
  }
  return true;
}

BAGWOOD_NOINLINE void LaneSearch::draw_more(int node) {
  const int slot = slot_count_++;
  space_.features.draw_first(runs_[node], space_.rules.max_features, [](std::uint32_t) {});
  space_.features.draw_more(runs_[node], [&](std::uint32_t feature) BAGWOOD_INLINE_LAMBDA {
    return !constant_[node].has(feature) &&
           gather_with_care(slot, {feature, static_cast<std::uint8_t>(node), 0, false, false});
  });
}

void LaneSearch::make_keys() {
  copy_rows();
  if (form_ != Form::two_classes) make_pairs();
  draw_features();
  gather_drawn();
  for (int node = 0; node < node_count_; ++node) {
    if (!has_lane_[node]) draw_more(node);
  }
}

BAGWOOD_KERNEL_END
