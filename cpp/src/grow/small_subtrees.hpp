// Growing the subtrees of small nodes, many nodes at a time.
//
// A node's draws depend only on its key, so small nodes can wait in queues by size and be split in
// any order.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "grow/backlog.hpp"
#include "grow/grower.hpp"
#include "split/lane_search.hpp"
#include "split/random_cut.hpp"

BAGWOOD_KERNEL_BEGIN

template <class NodeTargets>
BAGWOOD_INLINE bool can_split(const Run& run, int depth, const GrowthRules& rules,
                              const NodeTargets& targets) {
  const bool is_pure = targets.is_pure(run);
  return (run.size >= rules.min_split_rows) & (depth < rules.max_depth) & !is_pure;
}

template <class NodeTargets>
class SmallSubtrees {
 public:
  SmallSubtrees(const GrowthRules& rules, SearchSpace& space, NodeTargets& targets,
                Backlog& backlog)
      : rules_(rules),
        space_(space),
        targets_(targets),
        backlog_(backlog),
        lanes_(space),
        splits_any_pair_(!NodeTargets::kRelabels && !rules.split.limits_children() &&
                         rules.min_gain == 0 && rules.split.criterion != Criterion::poisson &&
                         rules.split.criterion != Criterion::absolute_error) {}

  /// It will take no node of more than `rows` rows.
  void start_tree(int rows) {
    most_rows_ = std::max(std::min(lanes_.start_tree(), rows), splits_any_pair_ ? 2 : 0);
  }

  /// Queues a node that can be split, if it is small enough, and gives it a place in the backlog.
  BAGWOOD_INLINE bool take(const PendingNode& pending) {
    const Run& run = pending.run;
    if (run.size > most_rows_ || !lanes_.takes(run)) return false;
    enqueue(run, pending.depth, backlog_.add_subtree(run), space_.features.constant_in(run), true);
    return true;
  }

  /// Grows the queued nodes to the end, the largest first.
  void grow() {
    for (int queue = kQueues - 1; queue >= first_searched(); --queue) {
      while (queues_[queue].size() > 0) split_batch(queue);
    }
    split_pairs();
  }

 private:
  struct Queued {
    int begin;
    int size;
    std::uint64_t key;
    ConstantFeatures constant;
    int depth;
    Backlog::Link link;

    BAGWOOD_INLINE Run run() const { return {begin, size, key}; }
  };

  /// Queue 0 has the pairs of rows, 1 the nodes of up to half a block, and i + 1 those of i blocks.
  static constexpr int kQueues = kMostBlocks + 2;
  static constexpr auto kQueueOfSize = [] {
    std::array<std::uint8_t, LaneSearch::kMostRows + 1> queues{};
    for (int size = 3; size <= LaneSearch::kMostRows; ++size) {
      queues[size] = size <= kBlockSize / 2 ? 1 : 1 + divide_up(size, kBlockSize);
    }
    return queues;
  }();

  int first_searched() const { return splits_any_pair_ ? 1 : 0; }

  BAGWOOD_INLINE void enqueue(const Run& run, int depth, Backlog::Link link,
                              ConstantFeatures constant, bool is_wanted) {
    List<Queued>& queue = queues_[kQueueOfSize[run.size]];
    Queued* const last = queue.extend(1);
    *last = {run.begin, run.size, run.key, constant, depth, link};
    queue.end_at(last + static_cast<int>(is_wanted));
  }

  /// A batch that would leave lanes idle also takes nodes from the queues of smaller ones.
  BAGWOOD_NOINLINE void split_batch(int first_queue) {
    Queued batch[LaneSearch::kMostNodes];
    const int rows = std::max(first_queue - 1, 1) * kBlockSize;
    int wanted = lanes_.start_batch(rows);
    int count = 0;
    for (int index = first_queue; index >= first_searched() && count < wanted; --index) {
      List<Queued>& queue = queues_[index];
      const Queued* const first = queue.span().begin();
      const Queued* end = queue.span().end();
      while (end > first && count < wanted) {
        const Queued& node = batch[count] = *--end;
        if (targets_.relabel(node.run())) lanes_.set(count++, node.run(), node.constant);
      }
      queue.end_at(end);
      wanted = std::min(wanted, 2 * kLanes / rules_.split.max_features);
    }
    space_.pacer.add(std::int64_t{rows} * count * rules_.split.max_features *
                     static_cast<std::int64_t>(space_.data.shape().outputs));

    for (int i = 0, splits = lanes_.search(count); i < splits; ++i) {
      const LaneSearch::Found& found = lanes_.found(i);
      const Queued& node = batch[found.node];
      const Run run = node.run();
      const int depth = node.depth + 1;
      const Backlog::Link children = backlog_.split(node.link, run, found.cut, depth);
      const Run left{run.begin, found.cut.left_size, child_key(run, 0)};
      const Run right{run.begin + left.size, run.size - left.size, child_key(run, 1)};
      const bool splits_left = can_split(left, depth, rules_, targets_);
      const bool splits_right = can_split(right, depth, rules_, targets_);
      enqueue(left, depth, children, found.constant, splits_left);
      enqueue(right, depth, children + 1, found.constant, splits_right);
    }
  }

  /// Every feature that tells two rows apart is as good as any other, so the first one wins.
  BAGWOOD_NOINLINE void split_pairs() {
    const InBagSample& data = space_.data;
    for (const Queued& node : queues_[0].span()) {
      const Run run = node.run();
      std::int32_t* rows = data.rows() + run.begin;
      std::int32_t* tags = data.tags() + run.begin;
      space_.pacer.add(rules_.split.max_features);
      space_.features.draw(run, 1, [&](std::uint32_t feature) BAGWOOD_INLINE_LAMBDA {
        const std::int32_t first = space_.features.code(feature, rows[0]);
        const std::int32_t second = space_.features.code(feature, rows[1]);
        if (first == second) return false;
        const EncodedColumn& column = data.column(feature);
        Cut cut{feature, 1, std::min(first, second), std::max(first, second), false, {}};
        if (rules_.split.splitter == Splitter::random && cut.above < column.levels) {
          cut.threshold =
              random_threshold(column, cut.below, cut.above, threshold_key(run, feature));
        }
        backlog_.split(node.link, run, cut, node.depth + 1);
        const int left = static_cast<int>(second < first);
        for (std::int32_t* array : {rows, tags}) {
          const std::int32_t right = array[1 - left];
          array[0] = array[left];
          array[1] = right;
        }
        return true;
      });
    }
    queues_[0].clear();
  }

  const GrowthRules& rules_;
  SearchSpace& space_;
  NodeTargets& targets_;
  Backlog& backlog_;
  LaneSearch lanes_;
  bool splits_any_pair_;
  int most_rows_ = 0;
  std::array<List<Queued>, kQueues> queues_;
};

BAGWOOD_KERNEL_END
