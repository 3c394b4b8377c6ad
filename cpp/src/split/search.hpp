// One node's search: draws the features, and hands each view of them to a scanner.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "split/random_cut.hpp"
#include "split/scanner.hpp"
#include "split/splitter.hpp"
#include "split/threshold.hpp"

BAGWOOD_KERNEL_BEGIN

template <class Scan>
class Search {
 public:
  BAGWOOD_INLINE Search(const NodeRows& node, SearchSpace& space, Scan& scan)
      : node_(node),
        space_(space),
        scan_(scan),
        is_random_(space.rules.splitter == Splitter::random),
        key_shift_(bit_width(space.data.all_rows() + 3) + 1),
        start_(space.scratch.mark()) {
    space.views.clear();
  }

  /// `weight_unit` is what 1 weighs in the scanner's gain.
  BAGWOOD_INLINE bool run(double weight_unit, Split& split) {
    space_.features.draw(node_.run, space_.rules.max_features,
                         [&](std::uint32_t feature)
                             BAGWOOD_INLINE_LAMBDA { return consider(feature); });
    finish();
    const double score = scan_.best().score();
    if (score == -kInfinity) return false;
    const auto key = static_cast<std::int64_t>(scan_.best().key());
    split.view = space_.views[key >> key_shift_];
    split.cut = static_cast<std::int32_t>(key & ((std::int64_t{1} << key_shift_) - 1)) - 1;
    if (space_.needs_gain) {
      split.gain = scan_.gain(score) * (weight_unit / space_.data.total_weight());
    }
    return true;
  }

 private:
  struct RandomCut {
    std::size_t view;
    ViewId id;
    const std::int32_t* codes;
    Range known;  ///< Without NaN.
  };

  static constexpr int kRandomBatch = 16;

  /// False if the feature is constant in the node.
  BAGWOOD_INLINE bool consider(std::uint32_t feature) {
    const EncodedColumn& column = space_.data.column(feature);
    const bool needs_order = column.has_few_categories && space_.orders_categories;
    if constexpr (Scan::kReadsLists) {
      if (!needs_order && space_.features.prefers_list(node_, column)) {
        const bool is_rare_flag =
            column.listed <= EncodedColumn::kShortList && column.levels == 2 && !is_random_;
        return is_rare_flag ? consider_rare_flag(feature, column)
                            : consider_listed(feature, column);
      }
    }
    if (space_.features.lists_none_of(node_, column)) return false;
    hold(node_.size());
    auto* codes = space_.scratch.take<std::int32_t>(node_.size());
    Range range = space_.features.gather(node_, feature, codes);
    if (range.low == range.high) return false;
    if (needs_order) {
      space_.order_categories(node_, feature, codes);
      range = range_of(codes, node_.size());
    }
    if (range.high == column.levels) {
      consider_missing(feature, codes, range);
    } else if (is_random_) {
      queue_random_cut({feature, false, false, codes, {}}, codes, range);
    } else {
      scan_.search(scan_.whole(codes, range, add_view({feature, false, false, codes, {}})));
    }
    return true;
  }

  /// NaN is tried as a value above all the others, and then as one below them.
  BAGWOOD_NOINLINE void consider_missing(std::uint32_t feature, const std::int32_t* codes,
                                         Range range) {
    const int end = padded(node_.size());
    const std::int32_t missing = range.high;
    const Range known = known_range(codes, end, missing);
    const bool has_two_values = known.low < known.high;
    const bool random_side = has_two_values && draws_missing_left(node_.run, feature);

    for (const bool left : {false, true}) {
      if (is_random_ ? left != random_side : left && !has_two_values) continue;
      const std::int32_t stand_in = left ? known.low - 1 : known.high + 1;
      auto* moved = space_.scratch.take<std::int32_t>(end);
      replace_code(codes, end, missing, stand_in, moved);
      const Range all{std::min(known.low, stand_in), std::max(known.high, stand_in)};
      const View view{feature, true, left, codes, {}};
      if (is_random_ && has_two_values) {
        queue_random_cut(view, moved, known);
      } else {
        scan_.search(scan_.whole(moved, all, add_view(view)));
      }
    }
  }

  /// Most columns of a bag of words have one value in a few rows. They need no scratch memory.
  /// Without this shortcut, a forest on sms_spam_bow takes 1.12 times as long.
  BAGWOOD_INLINE bool consider_rare_flag(std::uint32_t feature, const EncodedColumn& column) {
    std::int32_t indices[EncodedColumn::kShortList + kPad];
    std::int32_t codes[EncodedColumn::kShortList + kPad];
    const Listed listed = space_.features.walk_list(node_, column, indices, codes);
    if (listed.size == 0 || listed.size == node_.size()) return false;
    scan_.offer_listed(listed, 1 - column.common_code, column.common_code,
                       add_view({feature, false, false, nullptr, {}}));
    return true;
  }

  BAGWOOD_NOINLINE bool consider_listed(std::uint32_t feature, const EncodedColumn& column) {
    const Scratch::Mark mark = space_.scratch.mark();
    const bool varies = search_listed(feature, column);
    if (scan_.has_unrefined()) {
      hold(column.listed);
    } else {
      space_.scratch.rewind(mark);
    }
    return varies;
  }

  BAGWOOD_INLINE bool search_listed(std::uint32_t feature, const EncodedColumn& column) {
    const Listed listed = space_.features.list(node_, column);
    if (listed.size == 0) return false;
    const std::int32_t common = column.common_code;
    // Most lists of words and one-hot columns have one code, and are never read as a window.
    Range range{listed.codes[0], listed.codes[0]};
    if (column.levels > 2 && listed.size > 1) {
      pad_with_last(listed.codes, listed.size);
      range = range_of(listed.codes, listed.size);
    }
    const Range all = listed.size == node_.size()
                          ? range
                          : Range{std::min(range.low, common), std::max(range.high, common)};
    if (all.low == all.high) return false;
    View view{feature, false, false, nullptr, {}};
    if (is_random_) {
      const std::int32_t cut = cut_at(column, all.low, all.high, draw_threshold(view, all));
      scan_.try_listed_cut(listed, range, common, add_view(view), cut);
    } else {
      scan_.search_listed(listed, range, common, add_view(view));
    }
    return true;
  }

  BAGWOOD_INLINE void queue_random_cut(const View& view, const std::int32_t* codes, Range known) {
    RandomCut& queued = random_cuts_[random_count_++];
    queued.view = space_.views.size();
    queued.id = add_view(view);
    queued.codes = codes;
    queued.known = known;
    if (random_count_ == kRandomBatch) try_random_cuts();
  }

  /// Each step waits long for its loads, so it is taken for several features before the next.
  BAGWOOD_NOINLINE void try_random_cuts() {
    const int count = std::exchange(random_count_, 0);
    for (int i = 0; i < count; ++i) {
      draw_threshold(space_.views[random_cuts_[i].view], random_cuts_[i].known);
    }
    std::int32_t cuts[kRandomBatch];
    for (int i = 0; i < count; ++i) {
      const RandomCut& queued = random_cuts_[i];
      const View& view = space_.views[queued.view];
      cuts[i] = cut_in_node(space_.data.column(view.feature), queued.codes, node_.size(),
                            queued.known, view.random_threshold);
    }
    for (int i = 0; i < count; ++i) {
      scan_.try_cut(scan_.whole(random_cuts_[i].codes, {}, random_cuts_[i].id), cuts[i]);
    }
  }

  BAGWOOD_INLINE Number draw_threshold(View& view, Range range) const {
    return view.random_threshold =
               random_threshold(space_.data.column(view.feature), range.low, range.high,
                                threshold_key(node_.run, view.feature));
  }

  BAGWOOD_INLINE void finish() {
    if (random_count_ > 0) try_random_cuts();
    scan_.finish();
  }

  BAGWOOD_INLINE ViewId add_view(const View& view) {
    const auto number = static_cast<std::int64_t>(space_.views.size());
    *space_.views.extend(1) = view;
    const std::vector<int>& monotonic = space_.rules.monotonic;
    // A cut can be -1.
    return {static_cast<double>((number << key_shift_) + 1),
            monotonic.empty() ? 0 : monotonic[view.feature]};
  }

  BAGWOOD_INLINE void hold(std::size_t codes) {
    held_ += codes + scan_.held_per_feature();
    if (held_ > kMostHeld) release_memory();
  }

  /// Codes wait in scratch for refining and partitioning. Past kMostHeld, refining is done early
  /// and the winner's codes are gathered again.
  BAGWOOD_NOINLINE void release_memory() {
    finish();
    space_.scratch.rewind(start_);
    for (; released_views_ < space_.views.size(); ++released_views_) {
      space_.views[released_views_].codes = nullptr;
    }
    held_ = 0;
    space_.worker.check();
  }

  static constexpr std::size_t kMostHeld = std::size_t{1} << 22;

  const NodeRows& node_;
  SearchSpace& space_;
  Scan& scan_;
  bool is_random_;
  int key_shift_;
  Scratch::Mark start_;
  RandomCut random_cuts_[kRandomBatch];
  int random_count_ = 0;
  std::size_t held_ = 0;
  std::size_t released_views_ = 0;
};

/// The search for any criterion that is a function of sums.
template <template <class> class Criterion, class Stats>
BAGWOOD_INLINE bool search_sums(const Stats& stats, int repeats, const NodeRows& node,
                                SearchSpace& space, Split& split) {
  const Criterion<Stats> criterion(stats, repeats);
  const Limits limits(space.rules, node.run, space.data.total_weight(), stats, space.counts_rows);
  Scanner<Criterion<Stats>> scanner(stats, criterion, limits, space.rules.scan_method,
                                    space.scratch, space.pacer);
  return Search(node, space, scanner).run(stats.units().weight, split);
}

BAGWOOD_KERNEL_END
