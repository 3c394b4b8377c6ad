#include "grow/grower.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <queue>
#include <vector>

#include "grow/partition.hpp"
#include "grow/summary.hpp"
#include "grow/tree_categories.hpp"
#include "model/prune.hpp"
#include "split/random_cut.hpp"
#include "split/screen.hpp"
#include "split/splitter.hpp"
#include "split/threshold.hpp"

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

class TreeGrower final : public Grower {
 public:
  TreeGrower(const TrainingSet& set, const GrowthRules& rules, Worker& worker)
      : rules_(rules),
        space_(set, rules.split, worker),
        data_(space_.data),
        find_split_(finder_for(rules.split.criterion)),
        is_monotonic_(!rules.split.monotonic.empty()),
        classifies_(set.shape.is_classifier()),
        summariser_(data_, rules.split.criterion),
        writer_(set.shape, rules.split.criterion,
                is_monotonic_ || rules.split.criterion == Criterion::absolute_error),
        focus_rows_(data_.gains_from_focus(rules.split.max_features) ? Workset::kFocusRows : 0),
        splits_any_pair_(!rules.split.limits_children() && rules.min_gain == 0 &&
                         rules.split.criterion != Criterion::poisson &&
                         !writer_.describes_inner()) {
    space_.needs_gain = rules.min_gain > 0 || rules.max_leaves > 0;
  }

  std::shared_ptr<const Tree> grow(const TreeSample& sample) override {
    const Bud root = plant(sample);
    if (rules_.max_leaves > 0) return grow_best_first(root);
    grow_depth_first(root);
    return finish();
  }

  Bud plant(const TreeSample& sample) override {
    data_.load(sample);
    std::vector<std::uint32_t> features = sample.features;
    const std::size_t preferred =
        categories_.start_tree(data_, space_.orderer, sample.key, features, space_.worker);
    space_.features.start_tree(features, preferred);
    const bool has_counts = data_.real_weights() == nullptr;
    has_plain_leaves_ = has_counts && data_.shape().outputs == 1 && !is_monotonic_;
    const bool screens =
        has_counts && !space_.needs_gain && can_screen(rules_.split, data_.shape());
    screened_rows_ = screens ? screened_rows(rules_.split) : 0;
    const auto has_few = [&](std::uint32_t feature) {
      return data_.column(feature).has_few_categories;
    };
    const bool orders =
        data_.shape().categories && std::any_of(features.begin(), features.end(), has_few);
    ordering_rows_ =
        orders ? rows_to_order_categories(data_.size()) : std::numeric_limits<int>::max();
    return {{0, data_.size(), sample.key}, 0};
  }

  Workset& workset() override { return data_; }

  bool fork(Limb& limb, Bud& left, Bud& right) override {
    Split split;
    if (!find_split_later(limb.bud, split)) return false;
    divide_later(limb, split, left, right);
    return true;
  }

  void grow_subtree(Limb& limb) override {
    grow_depth_first(limb.bud);
    limb.subtree = writer_.take_subtree();
  }

  std::shared_ptr<const Tree> assemble(const Limb& root) override {
    for (std::vector<const Limb*> waiting{&root}; !waiting.empty();) {
      const Limb& limb = *waiting.back();
      waiting.pop_back();
      if (limb.subtree) {
        writer_.graft(*limb.subtree, limb.bud.run.size);
        space_.worker.check();
      } else if (limb.left == nullptr) {
        write_leaf(limb.bud.run);
      } else {
        if (limb.summary)
          writer_.describe(limb.summary->statistics, limb.summary->prediction.data());
        writer_.split(limb.test, limb.bud.run.size);
        waiting.insert(waiting.end(), {limb.right, limb.left});
      }
    }
    return finish();
  }

 private:
  std::shared_ptr<const Tree> finish() {
    std::shared_ptr<const Tree> tree = writer_.finish(categories_.tables());
    if (rules_.ccp_alpha == 0) return tree;
    PlainTree plain = unfold(*tree, data_.shape(), Predictions::keep);
    prune(plain, rules_.ccp_alpha);
    return fold(plain, writer_);
  }

  void grow_depth_first(Bud bud) {
    waiting_.clear();
    int focus_end = 0;
    for (;;) {
      if (!data_.is_focused() && bud.run.size <= focus_rows_ && bud.run.size > 64) {
        data_.focus(data_.rows() + bud.run.begin, bud.run.size);
        focus_end = bud.run.begin + bud.run.size;
      }
      if (bud.run.size == 1) {
        write_row_leaf(bud.run);
      } else if (bud.run.size == 2 && splits_any_pair_ && can_split(bud)) {
        split_pair(bud.run);
      } else if (can_split(bud) && try_split(bud)) {
        continue;
      } else {
        write_leaf(bud.run);
      }
      if (waiting_.size() == 0) break;
      bud = waiting_.pop();
      if (data_.is_focused() && bud.run.begin >= focus_end) data_.unfocus();
    }
    if (data_.is_focused()) data_.unfocus();
  }

  /// If there is a split, `bud` becomes its left child and the right one waits.
  BAGWOOD_INLINE bool try_split(Bud& bud) {
    const PaddedRun padded_run(bud.run, data_);
    const NodeRows& node = padded_run.node();
    Split split;
    if (!find_split(node, split)) return false;
    if (writer_.describes_inner()) summarise(bud.run).describe(writer_);
    writer_.split(divide(node, split, bud, *waiting_.extend(1)), node.size());
    return true;
  }

  /// Always splits the leaf that gains most.
  std::shared_ptr<const Tree> grow_best_first(const Bud& root) {
    std::deque<Limb> limbs;
    std::deque<Split> splits;
    std::priority_queue<std::pair<double, std::ptrdiff_t>> by_gain;  // The earliest wins a tie.
    const auto add = [&](const Bud& bud) {
      const auto index = static_cast<std::ptrdiff_t>(limbs.size());
      limbs.emplace_back().bud = bud;
      if (find_split_later(bud, splits.emplace_back())) by_gain.emplace(splits.back().gain, -index);
      splits.back().view.codes = nullptr;
      return &limbs.back();
    };
    add(root);
    for (std::int64_t leaves = 1; leaves < rules_.max_leaves && !by_gain.empty(); ++leaves) {
      const std::ptrdiff_t index = -by_gain.top().second;
      by_gain.pop();
      space_.scratch.clear();
      Bud left;
      Bud right;
      divide_later(limbs[index], splits[index], left, right);
      limbs[index].left = add(left);
      limbs[index].right = add(right);
    }
    return assemble(limbs.front());
  }

  // The two halves of try_split(), for a node that is written later.

  BAGWOOD_NOINLINE bool find_split_later(const Bud& bud, Split& split) {
    return can_split(bud) && find_split(PaddedRun(bud.run, data_).node(), split);
  }

  BAGWOOD_NOINLINE void divide_later(Limb& limb, const Split& split, Bud& left, Bud& right) {
    if (writer_.describes_inner()) limb.summary = summarise(limb.bud.run).summary();
    left = limb.bud;
    limb.test = divide(PaddedRun(left.run, data_).node(), split, left, right);
  }

  BAGWOOD_INLINE bool can_split(const Bud& bud) const {
    return bud.run.size >= rules_.min_split_rows && bud.depth < rules_.max_depth &&
           !is_pure(bud.run);
  }

  BAGWOOD_INLINE bool is_pure(const Run& run) const {
    const int last = run.begin + run.size - 1;
    const bool first_output =
        classifies_
            ? (data_.tags()[run.begin] ^ data_.tags()[last]) <= data_.count_mask()
            : data_.values(0)[data_.rows()[run.begin]] == data_.values(0)[data_.rows()[last]];
    return first_output && (data_.shape().outputs == 1 || later_outputs_are_pure(run));
  }

  bool later_outputs_are_pure(const Run& run) const {
    const std::int32_t* rows = data_.rows() + run.begin;
    const auto all_equal = [&](const auto* targets) {
      return std::all_of(rows, rows + run.size,
                         [&](std::int32_t row) { return targets[row] == targets[*rows]; });
    };
    for (std::size_t output = 1; output < data_.shape().outputs; ++output) {
      if (!(classifies_ ? all_equal(data_.labels(output)) : all_equal(data_.values(output)))) {
        return false;
      }
    }
    return true;
  }

  BAGWOOD_INLINE bool find_split(const NodeRows& node, Split& split) {
    constexpr std::int64_t kWorkBetweenChecks = 1 << 18;
    work_ += std::int64_t{node.size()} * rules_.split.max_features;
    if (work_ > kWorkBetweenChecks) {
      work_ = 0;
      space_.worker.check();
    }
    space_.scratch.clear();
    space_.orders_categories = node.size() >= ordering_rows_;
    if (node.size() <= screened_rows_ && !space_.orders_categories) {
      const Verdict verdict = screen(node, space_, split);
      if (verdict != Verdict::undecided) return verdict == Verdict::split;
    }
    // The gain is rounded, and one that equals the limit must pass.
    return find_split_(node, space_, split) &&
           (rules_.min_gain == 0 || split.gain >= rules_.min_gain * (1 - 0x1p-40));
  }

  /// Partitions the node. `bud` becomes its left child.
  BAGWOOD_INLINE Test divide(const NodeRows& node, const Split& split, Bud& bud, Bud& right) {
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
      return data_.value_at(rows[place_of(code, codes)], view.feature);
    };
    const Partition parts = partition(node, codes, split.cut, space_.scratch);
    const int right_size = bud.run.size - parts.left_size;
    const bool missing_left = view.has_missing ? view.missing_left : parts.left_size > right_size;

    Run& left = bud.run;
    right.run.begin = left.begin + parts.left_size;
    right.run.size = right_size;
    right.run.key = child_key(left, 1);
    right.depth = ++bud.depth;
    left.size = parts.left_size;
    left.key = child_key(left, 0);
    if (is_monotonic_) keep_in_order(left, right.run, rules_.split.monotonic[view.feature]);
    return test_of(view.feature,
                   threshold(column, parts.below, parts.above, view.random_threshold, value_of),
                   missing_left, has_own_order);
  }

  BAGWOOD_INLINE Test test_of(std::uint32_t feature, Number threshold, bool missing_left,
                              bool has_own_order) {
    Test test{threshold, feature, missing_left};
    if (const CategoricalFeature* own = categorical(data_.shape(), feature)) {
      categories_.finish_test(*own, has_own_order ? space_.ranks_of(feature) : nullptr, test);
    }
    return test;
  }

  template <class ValueOf>
  BAGWOOD_INLINE Number threshold(const EncodedColumn& column, std::int32_t below,
                                  std::int32_t above, Number if_random,
                                  const ValueOf& value_of) const {
    if (rules_.split.splitter == Splitter::best)
      return midway_threshold(column, below, above, value_of);
    if (above == column.levels) return column.value(below);  // One value, and NaN.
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
          writer_.split(
              test_of(feature, threshold(column, below, above, if_random, value_of), false, false),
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
    if (!has_plain_leaves_ || !is_pure(run)) return summarise(run).write_leaf(writer_);
    Ints counts{};
    int i = 0;
    do {
      counts += load(data_.tags() + run.begin + i) & lanes_within(i, run.size) & data_.count_mask();
    } while ((i += kLanes) < run.size);
    write_pure_leaf(run, total(counts));
  }

  BAGWOOD_INLINE void write_pure_leaf(const Run& run, std::uint32_t weight) {
    const PureCounts counts{static_cast<std::uint32_t>(run.size), weight};
    if (classifies_) {
      writer_.class_leaf(data_.tags()[run.begin] >> data_.label_shift(), counts);
    } else {
      writer_.value_leaf(data_.values(0)[data_.rows()[run.begin]], counts);
    }
  }

  Summariser& summarise(const Run& run) {
    summariser_.summarise(run.begin, run.size);
    if (is_monotonic_) summariser_.clip_level(run.lower, run.upper);
    return summariser_;
  }

  const GrowthRules& rules_;
  SearchSpace space_;
  Workset& data_;
  FindSplit find_split_;
  bool is_monotonic_;
  bool classifies_;
  Summariser summariser_;
  TreeWriter writer_;
  TreeCategories categories_;
  int focus_rows_;
  bool splits_any_pair_;

  bool has_plain_leaves_ = false;
  int screened_rows_ = 0;
  int ordering_rows_ = 0;
  List<Bud> waiting_;
  std::int64_t work_ = 0;
};

}  // namespace

std::unique_ptr<Grower> make_grower(const TrainingSet& set, const GrowthRules& rules,
                                    Worker& worker) {
  return std::make_unique<TreeGrower>(set, rules, worker);
}

BAGWOOD_KERNEL_END
