#include "grow/grower.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <queue>
#include <vector>

#include "grow/partition.hpp"
#include "grow/tree_categories.hpp"
#include "model/prune.hpp"
#include "split/random_cut.hpp"
#include "split/small_node_search.hpp"
#include "split/splitter.hpp"
#include "split/threshold.hpp"
#include "strategies/node_targets.hpp"

BAGWOOD_KERNEL_BEGIN
namespace {

using FindSplit = bool (*)(const NodeRows&, SearchSpace&, Split&);

FindSplit finder_for(Criterion criterion) {
  switch (criterion) {
    case Criterion::gini:
      return find_gini_split;
    case Criterion::entropy:
      return find_entropy_split;
    case Criterion::poisson:
      return find_poisson_split;
    case Criterion::absolute_error:
      return find_absolute_error_split;
    default:
      return find_squared_error_split;
  }
}

/// NodeTargets is one of the classes in strategies/node_targets.hpp.
template <class NodeTargets>
class TreeGrower final : public Grower {
 public:
  using Summariser = typename NodeTargets::Summariser;

  TreeGrower(const TrainingSet& set, const GrowthRules& rules, Worker& worker)
      : rules_(rules),
        space_(set, rules.split, worker),
        data_(space_.data),
        find_split_(finder_for(rules.split.criterion)),
        is_monotonic_(!rules.split.monotonic.empty()),
        targets_(data_, rules.relabeler),
        summariser_(data_, rules.split.criterion, space_.pacer),
        writer_(set.shape, rules.split.criterion,
                is_monotonic_ || rules.split.criterion == Criterion::absolute_error),
        steps_to_a_row_(static_cast<std::int64_t>(set.shape.width()) * rules.split.max_features),
        compact_rows_(data_.gains_from_compact_copy(rules.split.max_features)
                          ? InBagSample::kMostCompactRows
                          : 0),
        splits_any_pair_(!NodeTargets::kRelabels && !rules.split.limits_children() &&
                         rules.min_gain == 0 && rules.split.criterion != Criterion::poisson &&
                         !writer_.describes_inner()) {
    space_.needs_gain = rules.min_gain > 0 || rules.max_leaves > 0;
  }

  std::shared_ptr<const Tree> grow(const TreeSample& sample) override {
    const PendingNode root = start_tree(sample);
    if (rules_.max_leaves > 0) return grow_best_first(root);
    grow_depth_first(root);
    return finish();
  }

  PendingNode start_tree(const TreeSample& sample) override {
    targets_.load(sample);
    std::vector<std::uint32_t> features = sample.features;
    const std::size_t preferred =
        categories_.start_tree(data_, space_.orderer, sample.key, features, space_.worker);
    space_.features.start_tree(features, preferred);
    const bool has_counts = data_.real_weights() == nullptr;
    has_plain_leaves_ =
        has_counts && data_.weight_unit() == 1 && data_.shape().outputs == 1 && !is_monotonic_;
    const bool searches_small_nodes =
        has_counts && !space_.needs_gain && can_search_small_nodes(rules_.split, data_.shape());
    small_node_rows_ = searches_small_nodes ? small_node_rows(rules_.split) : 0;
    const auto has_few = [&](std::uint32_t feature) {
      return data_.column(feature).has_few_categories;
    };
    const bool orders =
        data_.shape().categories && std::any_of(features.begin(), features.end(), has_few);
    ordering_rows_ =
        orders ? rows_to_order_categories(data_.size()) : std::numeric_limits<int>::max();
    return {{0, data_.size(), sample.key}, 0};
  }

  InBagSample& sample() override { return data_; }

  bool fork(DeferredNode& deferred, PendingNode& left, PendingNode& right) override {
    Split split;
    if (!find_split_later(deferred.pending, split)) return false;
    divide_later(deferred, split, left, right);
    return true;
  }

  void grow_subtree(DeferredNode& deferred) override {
    grow_depth_first(deferred.pending);
    deferred.subtree = writer_.take_subtree();
  }

  std::shared_ptr<const Tree> assemble(const DeferredNode& root) override {
    for (std::vector<const DeferredNode*> waiting{&root}; !waiting.empty();) {
      const DeferredNode& deferred = *waiting.back();
      waiting.pop_back();
      if (deferred.subtree) {
        writer_.splice(*deferred.subtree, deferred.pending.run.size);
        space_.worker.check();
      } else if (deferred.left == nullptr) {
        write_leaf(deferred.pending.run);
      } else {
        if (deferred.summary)
          writer_.describe(deferred.summary->statistics, deferred.summary->prediction.data());
        writer_.split(deferred.condition, deferred.pending.run.size);
        waiting.insert(waiting.end(), {deferred.right, deferred.left});
      }
    }
    return finish();
  }

 private:
  std::shared_ptr<const Tree> finish() {
    std::shared_ptr<const Tree> tree = writer_.finish(categories_.tables());
    if (rules_.ccp_alpha == 0) return tree;
    PlainTree plain = unpack(*tree, data_.shape(), Predictions::keep);
    prune(plain, rules_.ccp_alpha);
    return pack(plain, writer_);
  }

  void grow_depth_first(PendingNode pending) {
    waiting_.clear();
    int compact_end = 0;
    for (;;) {
      if (!data_.is_compact() && pending.run.size <= compact_rows_ && pending.run.size > 64) {
        data_.use_compact_copy(data_.rows() + pending.run.begin, pending.run.size);
        compact_end = pending.run.begin + pending.run.size;
      }
      if (pending.run.size == 1) {
        write_row_leaf(pending.run);
      } else if (pending.run.size == 2 && splits_any_pair_ && can_split(pending)) {
        split_pair(pending.run);
      } else if (can_split(pending) && try_split(pending)) {
        continue;
      } else {
        write_leaf(pending.run);
      }
      if (waiting_.size() == 0) break;
      pending = waiting_.pop();
      if (data_.is_compact() && pending.run.begin >= compact_end) data_.leave_compact_copy();
    }
    if (data_.is_compact()) data_.leave_compact_copy();
  }

  /// If there is a split, `pending` becomes its left child and the right one waits.
  BAGWOOD_INLINE bool try_split(PendingNode& pending) {
    const PaddedRun padded_run(pending.run, data_);
    const NodeRows& node = padded_run.node();
    Split split;
    if (!find_split(node, split)) return false;
    if (writer_.describes_inner()) summarise(pending.run).describe(writer_);
    writer_.split(divide(node, split, pending, *waiting_.extend(1)), node.size());
    return true;
  }

  /// Always splits the leaf that gains most.
  std::shared_ptr<const Tree> grow_best_first(const PendingNode& root) {
    std::deque<DeferredNode> deferred_nodes;
    std::deque<Split> splits;
    std::priority_queue<std::pair<double, std::ptrdiff_t>> by_gain;  // The earliest wins a tie.
    const auto add = [&](const PendingNode& pending) {
      const auto index = static_cast<std::ptrdiff_t>(deferred_nodes.size());
      deferred_nodes.emplace_back().pending = pending;
      if (find_split_later(pending, splits.emplace_back()))
        by_gain.emplace(splits.back().gain, -index);
      splits.back().view.codes = nullptr;
      return &deferred_nodes.back();
    };
    add(root);
    for (std::int64_t leaves = 1; leaves < rules_.max_leaves && !by_gain.empty(); ++leaves) {
      const std::ptrdiff_t index = -by_gain.top().second;
      by_gain.pop();
      space_.scratch.clear();
      targets_.relabel(deferred_nodes[index].pending.run);  // Categories may be ordered again.
      PendingNode left;
      PendingNode right;
      divide_later(deferred_nodes[index], splits[index], left, right);
      deferred_nodes[index].left = add(left);
      deferred_nodes[index].right = add(right);
    }
    return assemble(deferred_nodes.front());
  }

  // The two halves of try_split(), for a node that is written later.

  BAGWOOD_NOINLINE bool find_split_later(const PendingNode& pending, Split& split) {
    return can_split(pending) && find_split(PaddedRun(pending.run, data_).node(), split);
  }

  BAGWOOD_NOINLINE void divide_later(DeferredNode& deferred, const Split& split, PendingNode& left,
                                     PendingNode& right) {
    if (writer_.describes_inner()) deferred.summary = summarise(deferred.pending.run).summary();
    left = deferred.pending;
    deferred.condition = divide(PaddedRun(left.run, data_).node(), split, left, right);
  }

  BAGWOOD_INLINE bool can_split(const PendingNode& pending) const {
    return pending.run.size >= rules_.min_split_rows && pending.depth < rules_.max_depth &&
           !targets_.is_pure(pending.run);
  }

  BAGWOOD_INLINE bool find_split(const NodeRows& node, Split& split) {
    space_.pacer.add(node.size() * steps_to_a_row_);
    if (!targets_.relabel(node.run)) return false;
    space_.scratch.clear();
    space_.orders_categories = node.size() >= ordering_rows_;
    if (node.size() <= small_node_rows_ && !space_.orders_categories) {
      const Verdict verdict = search_small_node(node, space_, split);
      if (verdict != Verdict::undecided) return verdict == Verdict::split;
    }
    // The gain is rounded, and one that equals the limit must pass.
    return find_split_(node, space_, split) &&
           (rules_.min_gain == 0 || split.gain >= rules_.min_gain * (1 - 0x1p-40));
  }

  /// Partitions the node. `pending` becomes its left child.
  BAGWOOD_INLINE SplitCondition divide(const NodeRows& node, const Split& split,
                                       PendingNode& pending, PendingNode& right) {
    const View& view = split.view;
    const EncodedColumn& column = data_.column(view.feature);
    const bool has_own_order = column.has_few_categories && node.size() >= ordering_rows_;
    const std::int32_t* codes = view.codes;
    if (codes == nullptr) {
      auto* gathered = space_.scratch.take<std::int32_t>(node.size());
      space_.features.gather(node, view.feature, gathered);
      if (has_own_order) space_.order_categories(node, view.feature, gathered);
      codes = gathered;
    }
    if (view.missing_left) {
      auto* moved = space_.scratch.take<std::int32_t>(node.size());
      replace_code(codes, round_up(node.size(), kLanes), column.levels, -1, moved);
      codes = moved;
    }
    // A threshold may need the rows that hold two codes, and partition() moves them.
    const std::int32_t* rows = node.rows;
    if (!column.has_values()) rows = copy_of(rows, node.size(), space_.scratch);
    const auto value_of = [&](std::int32_t code) {
      return data_.value_at(rows[index_of(code, codes)], view.feature);
    };
    const Partition parts = partition(node, codes, split.cut, space_.scratch);
    const int right_size = pending.run.size - parts.left_size;
    const bool missing_left = view.has_missing ? view.missing_left : parts.left_size > right_size;

    Run& left = pending.run;
    right.run.begin = left.begin + parts.left_size;
    right.run.size = right_size;
    right.run.key = child_key(left, 1);
    right.depth = ++pending.depth;
    left.size = parts.left_size;
    left.key = child_key(left, 0);
    if (is_monotonic_) keep_in_order(left, right.run, rules_.split.monotonic[view.feature]);
    return condition_of(
        view.feature, threshold(column, parts.below, parts.above, view.random_threshold, value_of),
        missing_left, has_own_order);
  }

  BAGWOOD_INLINE SplitCondition condition_of(std::uint32_t feature, Number threshold,
                                             bool missing_left, bool has_own_order) {
    SplitCondition condition{threshold, feature, missing_left};
    if (const CategoricalFeature* own = categorical(data_.shape(), feature)) {
      categories_.finish_condition(*own, has_own_order ? space_.ranks_of(feature) : nullptr,
                                   condition);
    }
    return condition;
  }

  template <class ValueOf>
  BAGWOOD_INLINE Number threshold(const EncodedColumn& column, std::int32_t below,
                                  std::int32_t above, Number if_random,
                                  const ValueOf& value_of) const {
    if (rules_.split.splitter == Splitter::best)
      return midway_threshold(column, below, above, value_of);
    if (above == column.levels) return threshold_above(column.value(below));  // The rest is NaN.
    return stored_threshold(if_random, column.value(below), column.value(above));
  }

  /// Puts a bound midway between two children, so that all their leaves stay in order.
  void keep_in_order(Run& left, Run& right, int direction) {
    right.lower = left.lower;
    right.upper = left.upper;
    if (direction == 0) return;
    const double left_level = summarise(left).level();
    const double middle = (left_level + summarise(right).level()) / 2;
    (direction > 0 ? left.upper : left.lower) = middle;
    (direction > 0 ? right.lower : right.upper) = middle;
  }

  /// Every feature that tells two rows apart is as good as any other, so the first one wins.
  BAGWOOD_INLINE void split_pair(const Run& run) {
    const std::int32_t* rows = data_.rows() + run.begin;
    const bool is_split =
        space_.features.draw(run, 1, [&](std::uint32_t feature) BAGWOOD_INLINE_LAMBDA {
          const std::int32_t first = space_.features.code(feature, rows[0]);
          const std::int32_t second = space_.features.code(feature, rows[1]);
          if (first == second) return false;
          const EncodedColumn& column = data_.column(feature);
          const std::int32_t below = std::min(first, second);
          const std::int32_t above = std::max(first, second);
          Number if_random;
          if (rules_.split.splitter == Splitter::random && above < column.levels) {
            if_random = random_threshold(column, below, above, threshold_key(run, feature));
          }
          const auto value_of = [&](std::int32_t code) {
            return data_.value_at(rows[code == first ? 0 : 1], feature);
          };
          writer_.split(condition_of(feature, threshold(column, below, above, if_random, value_of),
                                     false, false),
                        2);
          const int left = static_cast<int>(second < first);
          write_row_leaf({run.begin + left, 1});
          write_row_leaf({run.begin + 1 - left, 1});
          return true;
        });
    if (!is_split) write_leaf(run);
  }

  BAGWOOD_INLINE void write_row_leaf(const Run& run) {
    if (!has_plain_leaves_) return summarise(run).write_leaf(writer_);
    write_pure_leaf(run, data_.tags()[run.begin] & data_.count_mask());
  }

  BAGWOOD_INLINE void write_leaf(const Run& run) {
    if (!has_plain_leaves_ || !targets_.is_pure(run)) return summarise(run).write_leaf(writer_);
    Ints counts{};
    int i = 0;
    do {
      counts += load(data_.tags() + run.begin + i) & lanes_within(i, run.size) & data_.count_mask();
    } while ((i += kLanes) < run.size);
    write_pure_leaf(run, total(counts));
  }

  BAGWOOD_INLINE void write_pure_leaf(const Run& run, std::uint32_t weight) {
    targets_.write_pure_leaf(run, {static_cast<std::uint32_t>(run.size), weight}, writer_);
  }

  Summariser& summarise(const Run& run) {
    summariser_.summarise(run);
    if (is_monotonic_) {
      const double clipped = std::clamp(summariser_.level(), run.lower, run.upper);
      if (clipped != summariser_.level()) summariser_.set_level(clipped);
    }
    return summariser_;
  }

  const GrowthRules& rules_;
  SearchSpace space_;
  InBagSample& data_;
  FindSplit find_split_;
  bool is_monotonic_;
  NodeTargets targets_;
  Summariser summariser_;
  TreeWriter writer_;
  TreeCategories categories_;
  std::int64_t steps_to_a_row_;  ///< At most, in a node's search.
  int compact_rows_;
  bool splits_any_pair_;

  bool has_plain_leaves_ = false;
  int small_node_rows_ = 0;
  int ordering_rows_ = 0;
  List<PendingNode> waiting_;
};

}  // namespace

std::unique_ptr<Grower> make_grower(const TrainingSet& set, const GrowthRules& rules,
                                    Worker& worker) {
  if (rules.relabeler) return std::make_unique<TreeGrower<PseudoTargets>>(set, rules, worker);
  if (set.labels.empty()) return std::make_unique<TreeGrower<ValueTargets>>(set, rules, worker);
  return std::make_unique<TreeGrower<ClassTargets>>(set, rules, worker);
}

BAGWOOD_KERNEL_END
