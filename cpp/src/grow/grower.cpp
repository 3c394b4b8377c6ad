#include "grow/grower.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <queue>
#include <vector>

#include "grow/partition.hpp"
#include "grow/small_subtrees.hpp"
#include "grow/tree_categories.hpp"
#include "model/prune.hpp"
#include "split/guarded_run.hpp"
#include "split/many_class_search.hpp"
#include "strategies/node_targets.hpp"

BAGWOOD_KERNEL_BEGIN
namespace {

/// The backlog is written when it has this many rows, which fill the lanes and stay in the cache.
constexpr int kBacklogRows = 2048;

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
        thresholds_(space_),
        small_subtrees_(rules, space_, targets_, backlog_),
        steps_to_a_row_(static_cast<std::int64_t>(set.shape.width()) * rules.split.max_features),
        compact_rows_(data_.gains_from_compact_copy(rules.split.max_features)
                          ? InBagSample::kMostCompactRows
                          : 0),
        counts_rows_last_(rules.split.min_leaf_rows > 1 &&
                          rules.split.scan_method == ScanMethod::automatic &&
                          rules.split.splitter == Splitter::best) {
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
    const auto has_few = [&](std::uint32_t feature) {
      return data_.column(feature).has_few_categories;
    };
    const bool orders =
        data_.shape().categories && std::any_of(features.begin(), features.end(), has_few);
    ordering_rows_ =
        orders ? rows_to_order_categories(data_.size()) : std::numeric_limits<int>::max();
    small_subtrees_.start_tree(ordering_rows_ - 1);
    many_class_rows_ = many_class_rows(space_);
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
    const int root_depth = pending.depth;
    waiting_.clear();
    int compact_end = 0;
    for (;;) {
      const Run& run = pending.run;
      const bool is_searched = can_split(run, pending.depth, rules_, targets_);
      if (!is_searched || !small_subtrees_.take(pending)) {
        if (is_searched && !data_.is_compact() && run.size <= compact_rows_ && run.size > 64) {
          clear_backlog();
          data_.use_compact_copy(data_.rows() + run.begin, run.size);
          compact_end = run.begin + run.size;
        }
        if (is_searched && try_split(pending)) continue;
        backlog_.is_empty() ? write_leaf(run) : backlog_.add_leaf(run);
      }
      const bool leaves_copy = data_.is_compact() && run.begin + run.size == compact_end;
      if (leaves_copy || waiting_.size() == 0 || backlog_.rows() >= kBacklogRows) clear_backlog();
      if (leaves_copy) data_.leave_compact_copy();
      if (waiting_.size() == 0) break;
      pending = waiting_.pop();
    }
    writer_.reach_depth(std::max(0, backlog_.take_depth() - root_depth));
  }

  /// If there is a split, `pending` becomes its left child and the right one waits.
  BAGWOOD_INLINE bool try_split(PendingNode& pending) {
    const GuardedRun guarded(pending.run, data_);
    const NodeRows& node = guarded.pad();
    Split split;
    if (!find_split(node, split)) return false;
    if (writer_.describes_inner()) summarise(pending.run).describe(writer_);
    const SplitCondition condition = divide(node, split, pending, *waiting_.extend(1));
    if (backlog_.is_empty()) {
      writer_.split(condition, node.size());
    } else {
      backlog_.add_split(condition, node.size());
    }
    return true;
  }

  BAGWOOD_NOINLINE void clear_backlog() {
    small_subtrees_.grow();
    backlog_.write(
        writer_, thresholds_,
        [&](const Cut& cut) BAGWOOD_INLINE_LAMBDA { return condition_of(cut, false); },
        [&](const Run& run) BAGWOOD_INLINE_LAMBDA { write_leaf(run); });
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
    return can_split(pending.run, pending.depth, rules_, targets_) &&
           find_split(GuardedRun(pending.run, data_).pad(), split);
  }

  BAGWOOD_NOINLINE void divide_later(DeferredNode& deferred, const Split& split, PendingNode& left,
                                     PendingNode& right) {
    if (writer_.describes_inner()) deferred.summary = summarise(deferred.pending.run).summary();
    left = deferred.pending;
    deferred.condition = divide(GuardedRun(left.run, data_).pad(), split, left, right);
  }

  BAGWOOD_INLINE bool find_split(const NodeRows& node, Split& split) {
    space_.pacer.add(node.size() * steps_to_a_row_);
    if (!targets_.relabel(node.run)) return false;
    space_.scratch.clear();
    space_.orders_categories = node.size() >= ordering_rows_;
    if (node.size() <= many_class_rows_ && !space_.orders_categories) {
      const Verdict verdict = search_many_classes(node, space_, split);
      if (verdict != Verdict::undecided) return verdict == Verdict::split;
    }
    // Counting the rows on each side takes a pass of its own for each feature, and in a large node
    // the best cut seldom has too few. So only the winner's are counted, unless it has. That saves
    // a seventh of a fit with five rows to a leaf.
    space_.counts_rows = !counts_rows_last_ || node.size() <= kMostManyClassRows;
    if (!find_split_(node, space_, split)) return false;
    if (!space_.counts_rows && !has_enough_rows(node, split)) {
      space_.scratch.clear();
      space_.counts_rows = true;
      if (!find_split_(node, space_, split)) return false;
    }
    // The gain is rounded, and one that equals the limit must pass.
    return rules_.min_gain == 0 || split.gain >= rules_.min_gain * (1 - 0x1p-40);
  }

  BAGWOOD_NOINLINE bool has_enough_rows(const NodeRows& node, Split& split) {
    const std::int32_t* codes = split.view.codes = codes_of(node, split.view);
    Ints right{};
    for (int i = 0; i < node.size(); i += kLanes) {
      right -= (load(codes + i) > split.cut) & lanes_within(i, node.size());
    }
    return std::min(total(right), node.size() - total(right)) >= rules_.split.min_leaf_rows;
  }

  BAGWOOD_INLINE bool has_own_order(const NodeRows& node, std::uint32_t feature) const {
    return data_.column(feature).has_few_categories && node.size() >= ordering_rows_;
  }

  /// The node's codes, in which NaN is -1 if it goes left.
  BAGWOOD_INLINE const std::int32_t* codes_of(const NodeRows& node, const View& view) {
    const std::int32_t* codes = view.codes;
    if (codes == nullptr) {
      auto* gathered = space_.scratch.take<std::int32_t>(node.size());
      space_.features.gather(node, view.feature, gathered);
      if (has_own_order(node, view.feature)) space_.order_categories(node, view.feature, gathered);
      codes = gathered;
    }
    if (!view.missing_left) return codes;
    auto* moved = space_.scratch.take<std::int32_t>(node.size());
    replace_code(codes, round_up(node.size(), kLanes), data_.column(view.feature).levels, -1,
                 moved);
    return moved;
  }

  /// Partitions the node. `pending` becomes its left child.
  BAGWOOD_INLINE SplitCondition divide(const NodeRows& node, const Split& split,
                                       PendingNode& pending, PendingNode& right) {
    const View& view = split.view;
    const Sides sides = partition(node, codes_of(node, view), split.cut, space_.scratch);
    const bool missing_left =
        sends_missing_left(view.has_missing, view.missing_left, sides.left_size, node.size());
    Cut cut{view.feature, sides.left_size, sides.below,
            sides.above,  missing_left,    view.random_threshold};
    thresholds_.set(node.run.begin, cut);

    Run& left = pending.run;
    right.run.begin = left.begin + sides.left_size;
    right.run.size = left.size - sides.left_size;
    right.run.key = child_key(left, 1);
    right.depth = ++pending.depth;
    left.size = sides.left_size;
    left.key = child_key(left, 0);
    if (is_monotonic_) keep_in_order(left, right.run, rules_.split.monotonic[view.feature]);
    return condition_of(cut, has_own_order(node, view.feature));
  }

  BAGWOOD_INLINE SplitCondition condition_of(const Cut& cut, bool is_reordered) {
    const CategoricalFeature* own = categorical(data_.shape(), cut.feature);
    if (own == nullptr) return {cut.threshold, cut.feature, cut.missing_left};
    SplitCondition condition{cut.threshold, cut.feature, cut.missing_left};
    categories_.finish_condition(*own, is_reordered ? space_.ranks_of(cut.feature) : nullptr,
                                 condition);
    return condition;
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

  BAGWOOD_INLINE void write_leaf(const Run& run) {
    const std::int32_t* tags = data_.tags() + run.begin;
    auto weight = static_cast<std::uint32_t>(tags[0] & data_.count_mask());
    if (!has_plain_leaves_) return summarise(run).write_leaf(writer_);
    if (std::is_same_v<NodeTargets, ClassTargets> || run.size > 1) {
      if (!targets_.is_pure(run)) return summarise(run).write_leaf(writer_);
      Ints counts{};
      int i = 0;
      do {
        counts += load(tags + i) & lanes_within(i, run.size) & data_.count_mask();
      } while ((i += kLanes) < run.size);
      weight = total(counts);
    }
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
  Thresholds thresholds_;
  Backlog backlog_;
  SmallSubtrees<NodeTargets> small_subtrees_;
  std::int64_t steps_to_a_row_;  ///< At most, in a node's search.
  int compact_rows_;
  bool counts_rows_last_;

  bool has_plain_leaves_ = false;
  int many_class_rows_ = 0;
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
