// One node's search: draws the features, and hands each view of them to a scanner.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/random.hpp"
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
    scan_.finish();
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
  /// False if the feature is constant in the node.
  BAGWOOD_INLINE bool consider(std::uint32_t feature) {
    held_ += node_.size() + scan_.held_per_feature();
    if (held_ > kMostHeld) release_memory();
    const EncodedColumn& column = space_.data.column(feature);
    if constexpr (Scan::kReadsLists) {
      if (space_.features.prefers_list(node_, column)) return consider_listed(feature, column);
    }
    auto* codes = space_.scratch.take<std::int32_t>(node_.size());
    const Range range = space_.features.gather(node_, feature, codes);
    if (range.low == range.high) return false;
    if (range.high == column.levels) {
      consider_missing(feature, codes, range);
    } else if (is_random_) {
      try_random_cut({feature, false, false, codes, {}}, codes, range, range);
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
    Ints greatest_known{};
    for (int i = 0; i < end; i += kLanes) {
      greatest_known = max(greatest_known, keep(load(codes + i) < missing, load(codes + i)));
    }
    const Range known{range.low, greatest(greatest_known)};
    const bool has_two_values = known.low < known.high;
    const bool random_side = has_two_values && (Random(random_key(feature) + 1).next() & 1) != 0;

    for (const bool left : {false, true}) {
      if (is_random_ ? left != random_side : left && !has_two_values) continue;
      const std::int32_t stand_in = left ? known.low - 1 : known.high + 1;
      auto* moved = space_.scratch.take<std::int32_t>(end);
      replace_code(codes, end, missing, stand_in, moved);
      const Range all{std::min(known.low, stand_in), std::max(known.high, stand_in)};
      const View view{feature, true, left, codes, {}};
      if (is_random_ && has_two_values) {
        try_random_cut(view, moved, all, known);
      } else {
        scan_.search(scan_.whole(moved, all, add_view(view)));
      }
    }
  }

  BAGWOOD_NOINLINE bool consider_listed(std::uint32_t feature, const EncodedColumn& column) {
    const Listed listed = space_.features.list(node_, column);
    if (listed.size == 0) return false;
    const std::int32_t common = column.common_code;
    const Range range = range_of(listed.codes, listed.size);
    const Range all = listed.size == node_.size()
                          ? range
                          : Range{std::min(range.low, common), std::max(range.high, common)};
    if (all.low == all.high) return false;
    View view{feature, false, false, nullptr, {}};
    if (is_random_) {
      const std::int32_t cut = draw_cut(view, all);
      scan_.try_listed_cut(listed, range, common, add_view(view), cut);
    } else {
      scan_.search_listed(listed, range, common, add_view(view));
    }
    return true;
  }

  void try_random_cut(View view, const std::int32_t* codes, Range all, Range known) {
    const std::int32_t cut = draw_cut(view, known);
    scan_.try_cut(scan_.whole(codes, all, add_view(view)), cut);
  }

  BAGWOOD_INLINE std::uint64_t random_key(std::uint32_t feature) const {
    return threshold_key(node_.run, feature);
  }

  /// Sets the view's threshold too.
  BAGWOOD_INLINE std::int32_t draw_cut(View& view, Range range) const {
    const EncodedColumn& column = space_.data.column(view.feature);
    view.random_threshold =
        random_threshold(column, range.low, range.high, random_key(view.feature));
    return cut_at(column, range.low, range.high, view.random_threshold);
  }

  BAGWOOD_INLINE ViewId add_view(const View& view) {
    const auto number = static_cast<std::int64_t>(space_.views.size());
    *space_.views.extend(1) = view;
    const std::vector<int>& monotonic = space_.rules.monotonic;
    // A cut can be -1.
    return {static_cast<double>((number << key_shift_) + 1),
            monotonic.empty() ? 0 : monotonic[view.feature]};
  }

  /// Codes wait in scratch for refining and partitioning. Past kMostHeld, refining is done early
  /// and the winner's codes are gathered again.
  BAGWOOD_NOINLINE void release_memory() {
    scan_.finish();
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
  std::size_t held_ = 0;
  std::size_t released_views_ = 0;
};

/// The search for any criterion that is a function of sums.
template <template <class> class Criterion, class Tally>
BAGWOOD_INLINE bool search_sums(const Tally& tally, int repeats, const NodeRows& node,
                                SearchSpace& space, Split& split) {
  const Criterion<Tally> criterion(tally, repeats);
  const Limits limits(space.rules, node.run, space.data.total_weight(), tally);
  Scanner<Criterion<Tally>> scanner(tally, criterion, limits, space.rules.strategy, space.scratch);
  return Search(node, space, scanner).run(tally.units().weight, split);
}

BAGWOOD_KERNEL_END
