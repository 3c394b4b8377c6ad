#include "split/lane_search.hpp"

#include <algorithm>
#include <cstddef>

#include "split/classification.hpp"
#include "split/guarded_run.hpp"
#include "split/lane_scores.hpp"
#include "split/random_cut.hpp"

BAGWOOD_KERNEL_BEGIN
namespace {

static_assert(2 * LaneSearch::kMostRows <= kRowByte + 1 && kPad % kBlockSize == 0);

/// About as many as stay in the first cache, with their sorted copy.
constexpr int kKeysInBatch = 2048;

BAGWOOD_INLINE std::int32_t code_at(const std::int32_t* sorted_keys, std::ptrdiff_t position,
                                    bool missing_left) {
  return (sorted_keys[position * kLanes] >> 8) - static_cast<int>(missing_left);
}

}  // namespace

int LaneSearch::start_tree() {
  const SplitRules& rules = space_.rules;
  const InBagSample& data = space_.data;
  const bool is_gini = rules.criterion == Criterion::gini;
  if (!(is_gini || rules.criterion == Criterion::squared_error) || !space_.allows_shortcuts() ||
      space_.features.greatest_code() > kMostCode || space_.features.is_sparse()) {
    return 0;
  }
  // A small tree has too few of the larger nodes to fill the lanes, and a random cut gains nothing
  // from the sorting.
  const bool is_random = rules.splitter == Splitter::random;
  const int most = is_random ? 32 : std::clamp(data.size() / 8, 32, kMostRows);
  const int rows = std::min(most, (1 << 20) / rules.max_features);  // Their codes are all held.
  if (!is_gini) return rows;
  const Shape& shape = data.shape();
  if (shape.outputs > 1 && !has_yes_or_no_outputs(shape)) return 0;
  const bool is_light = shape.outputs == 1 && data.real_weights() == nullptr &&
                        data.count_bound() <= TwoClassScores::kMostCount;
  form_ = is_light ? Form::two_classes : Form::class_pairs;
  needs_two_classes_ = shape.outputs == 1 && shape.width() > 2;
  return rows;
}

int LaneSearch::start_batch(int rows) {
  stride_ = padded(rows);
  const int drawn = space_.rules.max_features;
  const int enough_lanes = std::max(4 * kLanes, kKeysInBatch / padded(rows));
  const int nodes = std::min(kMostNodes, divide_up(enough_lanes, drawn));

  // A feature has up to two views. A node draws more only to find one feature.
  Scratch& scratch = space_.scratch;
  scratch.clear();
  const std::size_t slots = std::size_t{2} * nodes * (drawn + 1) + kLanes;
  copies_ = scratch.take<std::int32_t>(nodes * 3 * stride_);
  views_ = static_cast<Lane*>(scratch.take_record<Lane>(slots));
  columns_ = static_cast<Codes*>(scratch.take_record<Codes>(slots));
  thresholds_ = static_cast<Number*>(scratch.take_record<Number>(slots));
  scores_ = scratch.take<double>(slots);
  slots_ = scratch.take<std::int32_t>(slots);
  positions_ = scratch.take<std::int32_t>(slots);
  keys_ = scratch.take<std::int32_t>(slots * stride_);
  sorted_keys_ = scratch.take<std::int32_t>(slots * stride_);
  return nodes;
}

BAGWOOD_INLINE const std::int32_t* LaneSearch::sorted_keys_of(int lane) const {
  return sorted_keys_ + (lane & -kLanes) * stride_ + (lane & (kLanes - 1));
}

BAGWOOD_NOINLINE void LaneSearch::sort_lanes(int first) {
  const std::int32_t* keys[kLanes];
  for (int lane = 0; lane < kLanes; ++lane) keys[lane] = keys_of(slots_[first + lane]);
  std::int32_t* const sorted = sorted_keys_ + first * stride_;
  const int blocks = divide_up(longest_, kBlockSize);
  for (std::ptrdiff_t start = 0; start < std::ptrdiff_t{blocks} * kBlockSize; start += kBlockSize) {
    Ints block[kBlockSize];
    load_four_columns([&](int lane) { return keys[lane] + start; }, block);
    load_four_columns([&](int lane) { return keys[lane] + start + 4; }, block + 4);
    sort_block(block);
#pragma GCC unroll 8
    for (std::ptrdiff_t i = 0; i < kBlockSize; ++i) store(sorted + (start + i) * kLanes, block[i]);
  }
  merge_blocks(sorted, blocks);
}

/// Draws the thresholds of a vector of lanes, and finds the last row that each sends left.
BAGWOOD_NOINLINE Ints LaneSearch::random_positions(int first) {
  const std::int32_t* const keys = sorted_keys_of(first);
  const int count = std::min(kLanes, lane_count_ - first);
  Number* const thresholds = thresholds_ + first;
  const EncodedColumn* columns[kLanes];
  bool missing_left[kLanes];
  std::int32_t positions[kLanes]{};
  std::int32_t lasts[kLanes];
  for (int lane = 0; lane < count; ++lane) {
    const Lane& view = views_[slots_[first + lane]];
    const Run& run = runs_[view.node];
    columns[lane] = &space_.data.column(view.feature);
    missing_left[lane] = view.missing_left;
    positions[lane] = view.missing_rows * static_cast<int>(view.missing_left);
    lasts[lane] = positions[lane] + run.size - view.missing_rows - 1;
    // If all but the NaN have one value, that is the threshold.
    thresholds[lane] = random_threshold(
        *columns[lane], code_at(keys + lane, positions[lane], view.missing_left),
        code_at(keys + lane, lasts[lane], view.missing_left), threshold_key(run, view.feature));
  }
  for (int step = 1 << (bit_width(longest_ - 1) - 1); step > 0; step /= 2) {
    for (int lane = 0; lane < count; ++lane) {
      const std::int32_t next = std::min(positions[lane] + step, lasts[lane]);
      const Number value = columns[lane]->value(code_at(keys + lane, next, missing_left[lane]));
      const Number threshold = thresholds[lane];
      const bool is_left =
          columns[lane]->has_lows ? value <= threshold : value.high <= threshold.high;
      positions[lane] = std::max(positions[lane], next & -static_cast<std::int32_t>(is_left));
    }
  }
  return load(positions);
}

template <class Scores>
BAGWOOD_NOINLINE void LaneSearch::score_lanes() {
  const int least_rows = space_.rules.min_leaf_rows;
  const int cuts = longest_ - least_rows;
  for (int first = 0; first < lane_count_; first += kLanes) {
    sort_lanes(first);
    const std::int32_t* keys = sorted_keys_of(first);
    LaneNodes nodes;
    nodes.sorted_keys = keys;
    nodes.longest = longest_;
    nodes.outputs = static_cast<int>(space_.data.shape().outputs);
    const Ints sizes = make_lanes([&](int lane) {
      const std::size_t node = views_[slots_[first + lane]].node;
      nodes.pairs[lane] = pairs_[node];
      nodes.totals[lane] = totals_[node];
      return nodes.sizes[lane] = runs_[node].size;
    });

    // How many rows each side has to spare, for the cut after the first row.
    Ints spare_left = splat(1 - least_rows);
    Ints spare_right = sizes - (1 + least_rows);
    const Scratch::Mark mark = space_.scratch.mark();
    Reals best = splat(-1.0);
    Ints best_position;
    if (space_.rules.splitter == Splitter::random) {
      best_position = random_positions(first);
      Scores scores(nodes, space_.scratch);
      for (int i = 0; i < cuts; ++i, keys += kLanes) scores.move_left(keys, best_position >= i);
      const Ints is_barred = ((spare_left + best_position) | (spare_right - best_position)) >> 31;
      best = max(scores.score(is_barred), best);
    } else {
      Scores scores(nodes, space_.scratch);
      Reals position = splat(0.0);
      Reals leader = position;
      for (int i = 0; i < cuts; ++i, keys += kLanes) {
        const Ints rise = load(keys + kLanes) - (load(keys) | kRowByte) - 1;  // Negative if tied.
        scores.move_left(keys, AllLanes());
        const Reals score = scores.score((spare_left | spare_right | rise) >> 31);
        leader = max(leader, keep(score > best, position));
        best = max(score, best);
        position = position + 1;
        spare_left += 1;
        spare_right -= 1;
      }
      best_position = to_ints(leader);
    }
    store(scores_ + first, best);
    store(positions_ + first, best_position);
    space_.scratch.rewind(mark);
  }
}

BAGWOOD_NOINLINE int LaneSearch::partition_winners() {
  // A node's lanes are consecutive, and the first of those with its highest score wins.
  std::int32_t winners[kMostNodes + 1];
  std::int32_t* winner = winners;
  std::int32_t previous = -1;
  std::int32_t leader = 0;
  std::int64_t best = 0;  // A score is -1 or is not negative, so it compares as its bits do.
  for (int lane = 0, lanes = lane_count_; lane < lanes; ++lane) {
    const std::int32_t node = views_[slots_[lane]].node;
    const auto score = bit_cast<std::int64_t>(scores_[lane]);
    const std::int64_t wins = -static_cast<std::int64_t>((node != previous) | (score > best));
    best ^= (best ^ score) & wins;
    leader ^= (leader ^ lane) & static_cast<std::int32_t>(wins);
    winner += static_cast<int>(node != previous);
    *winner = leader;
    previous = node;
  }

  const std::ptrdiff_t stride = stride_;
  struct Part {
    const std::int32_t* keys;
    std::int32_t last_left;
    int node;
  };
  Part parts[kMostNodes];
  Part* next_part = parts;
  Found* next = found_;
  for (const std::int32_t* at = winners + 1; at <= winner; ++at) {
    const int lane = *at;
    if (scores_[lane] < 0) continue;
    const Lane& view = views_[slots_[lane]];
    const int size = runs_[view.node].size;
    const int left_size = positions_[lane] + 1;
    const std::int32_t* sorted = sorted_keys_of(lane);
    *next++ = {view.node,
               constant_[view.node],
               {view.feature, left_size, code_at(sorted, left_size - 1, view.missing_left),
                code_at(sorted, left_size, view.missing_left),
                sends_missing_left(view.missing_rows > 0, view.missing_left, left_size, size),
                thresholds_[lane]}};
    *next_part++ = {keys_of(slots_[lane]), sorted[std::ptrdiff_t{left_size - 1} * kLanes],
                    view.node};
  }

  // The padding goes right, and lands past the end.
  for (const Part* part = parts; part < next_part; ++part) {
    const auto [keys, last_left, node] = *part;
    const int size = runs_[node].size;
    const std::int32_t* const copy = copy_of(node);
    const GuardedRun guarded(runs_[node], space_.data);
    std::int32_t* rows = guarded.node().rows;
    std::int32_t* tags = guarded.node().tags;
#pragma GCC unroll 2
    for (const unsigned side : {(1U << kLanes) - 1, 0U}) {
      std::ptrdiff_t first = 0;
      do {
        const unsigned chosen = to_bits(load(keys + first) > last_left) ^ side;
        store_chosen(rows, load(copy + first), chosen);
        store_chosen(tags, load(copy + stride + first), chosen);
        rows += count_lanes(chosen);
        tags += count_lanes(chosen);
      } while ((first += kLanes) < size);
    }
  }
  return static_cast<int>(next - found_);
}

int LaneSearch::search(int nodes) {
  node_count_ = nodes;
  make_keys();
  if (lane_count_ == 0) return 0;
  store(slots_ + lane_count_, splat(slots_[0]));
  const bool has_one_output = space_.data.shape().outputs == 1;
  if (form_ == Form::two_classes) {
    score_lanes<TwoClassScores>();
  } else {
    has_one_output ? score_lanes<PairScores<false>>() : score_lanes<PairScores<true>>();
  }
  return partition_winners();
}

BAGWOOD_KERNEL_END
