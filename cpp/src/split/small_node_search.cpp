#include "split/small_node_search.hpp"

#include <algorithm>
#include <cstddef>

#include "split/class_runs.hpp"
#include "split/packed.hpp"
#include "split/ranks.hpp"

BAGWOOD_KERNEL_BEGIN
namespace {

/// Up to this weight, two Gini scores that differ are too far apart to round to one float: the
/// distance is at least 16 / weight^4, and a score is at most the weight.
constexpr int kMostWithoutFalseTies = 42;

template <class Packed, int Most>
class SmallNodeSearch {
 public:
  BAGWOOD_INLINE SmallNodeSearch(const NodeRows& node, SearchSpace& space, int weight)
      : node_(node),
        space_(space),
        extent_{node.size()},
        weight_(weight),
        min_rows_(space.rules.min_leaf_rows),
        packed_(node, space.data, weight) {
    // Only `max_features` features can vary, and each has up to two views.
    const std::size_t views = 2 * static_cast<std::size_t>(space.rules.max_features);
    const std::size_t lanes = views * extent_.in_vectors();
    next_codes_ = space.scratch.take<std::int32_t>(2 * lanes + 2 * kPad);
    finalists_ = next_codes_ + lanes + kPad;
    next_source_ = static_cast<Source*>(space.scratch.take_record<Source>(views));
    next_batch_ = batches_ = static_cast<Batch*>(space.scratch.take_record<Batch>(lanes / kLanes));
  }

  BAGWOOD_INLINE Verdict run(Split& split) {
    space_.features.draw(node_.run, space_.rules.max_features,
                         [&](std::uint32_t feature)
                             BAGWOOD_INLINE_LAMBDA { return consider(feature); });
    const float best = greatest(best_);
    if (best < 0) return Verdict::no_split;

    const Floats bar = splat(packed_.bar(best));
    int count = 0;
    Ints lanes = lane_numbers();
    for (const Batch* batch = batches_; batch < next_batch_; ++batch, lanes += kLanes) {
      const unsigned passed = to_bits(batch->scores >= bar);
      store_chosen(finalists_ + count, lanes, passed);
      count += count_lanes(passed);
    }

    const Finalist first = finalist(0);
    std::int32_t cut = first.cut();
    for (int i = 1; i < count; ++i) {
      const Finalist other = finalist(i);
      if (!is_tie(first, other)) return Verdict::undecided;
      cut = std::min(cut, other.batch->source == first.batch->source ? other.cut() : cut);
    }
    const Source& winner = *first.batch->source;
    split.view = {winner.feature, winner.has_missing, winner.missing_left, winner.own_codes, {}};
    split.cut = cut;
    return Verdict::split;
  }

 private:
  /// A view, with its NaN moved to their side in `codes`.
  struct Source {
    const std::int32_t* codes;
    const std::int32_t* own_codes;
    std::uint32_t feature;
    bool has_missing;
    bool missing_left;
  };

  /// A vector of one view's cuts.
  struct Batch {
    Floats scores;
    Floats divisors;
    Ints cuts;
    const Source* source;
  };

  struct Finalist {
    const Batch* batch;
    unsigned lane;

    BAGWOOD_INLINE std::int32_t cut() const { return batch->cuts[lane]; }
  };

  BAGWOOD_INLINE Finalist finalist(int index) const {
    const auto lane = static_cast<unsigned>(finalists_[index]);
    return {batches_ + lane / kLanes, lane % kLanes};
  }

  BAGWOOD_INLINE bool consider(std::uint32_t feature) {
    const EncodedColumn& column = space_.data.column(feature);
    if (space_.features.lists_none_of(node_, column)) return false;
    std::int32_t* codes = next_codes_;
    const int end = extent_.in_vectors();
    const Range range = space_.features.template gather<Most == 0>(node_, feature, codes, end);
    bool varies = range.low != range.high;
    if constexpr (Most > 0) {
      Ints differs{};
      for (int i = 0; i < end; i += kLanes) differs |= load(codes + i) != codes[0];
      varies = any(differs);
    } else if (!varies) {
      return false;
    }
    if (column.has_missing && varies && consider_missing(feature)) return true;

    // A constant feature has no valid cut, and its memory is used again.
    Batch* const first_batch = next_batch_;
    *next_source_ = {codes, codes, feature, false, false};
    score_view(next_source_, range);
    if (Most > 0) next_batch_ = first_batch + divide_up(Most, kLanes) * static_cast<int>(varies);
    next_codes_ += end * static_cast<int>(varies);
    next_source_ += static_cast<int>(varies);
    return varies;
  }

  /// False if the node has no NaN in this feature.
  BAGWOOD_INLINE bool consider_missing(std::uint32_t feature) {
    const int end = extent_.in_vectors();
    const std::int32_t missing = space_.data.column(feature).levels;
    std::int32_t* codes = next_codes_;
    const Range range = range_of(codes, end);
    if (range.high != missing) return false;
    std::int32_t* moved = codes + end;
    replace_code(codes, end, missing, range.low - 1, moved);
#pragma GCC unroll 1
    for (const bool left : {false, true}) {
      *next_source_ = {left ? moved : codes, codes, feature, true, left};
      score_view(next_source_, range_of(next_source_->codes, end));
      ++next_source_;
    }
    next_codes_ += 2 * end;
    return true;
  }

  BAGWOOD_INLINE void score_view(const Source* source, Range range) {
    const std::int32_t* codes = source->codes;
    if constexpr (Most > kLanes) {
      score_cuts(source, load(codes), load(codes + kLanes));
    } else if constexpr (Most > 0) {
      score_cuts(source, load(codes));
    } else {
      const CandidateCuts cuts(codes, extent_.rows, range);
      int first = 0;
      for (; first + kLanes < cuts.count(); first += 2 * kLanes) {
        score_cuts(source, cuts.at(first), cuts.at(first + kLanes));
      }
      if (first < cuts.count()) score_cuts(source, cuts.at(first));
    }
  }

  template <class... Vectors>
  BAGWOOD_INLINE void score_cuts(const Source* source, Vectors... vectors) {
    Several<Ints, sizeof...(Vectors)> cuts;
    Ints* next = cuts.at;
    ((*next++ = vectors), ...);
    const std::int32_t* codes = source->codes;
    packed_.score(codes, cuts, [&](int i, Scores scored) BAGWOOD_INLINE_LAMBDA {
      if (min_rows_ > 1) {
        const Ints left = count_left(codes, extent_.rows, cuts.at[i]);
        const Ints refused = (left < min_rows_) | (left > extent_.rows - min_rows_);
        scored.scores = Floats(Ints(scored.scores) | refused);  // NaN
      }
      best_ = max(scored.scores, best_);
      Batch& batch = *next_batch_++;
      batch.scores = scored.scores;
      if (Packed::kExact) batch.divisors = scored.divisors;
      batch.cuts = cuts.at[i];
      batch.source = source;
    });
  }

  BAGWOOD_INLINE bool is_tie(const Finalist& a, const Finalist& b) const {
    if constexpr (Packed::kExact) {
      return weight_ <= kMostWithoutFalseTies ||
             a.batch->divisors[a.lane] == b.batch->divisors[b.lane];
    } else {
      // Only if they part the rows alike, either way round.
      Ints agree{};
      Ints disagree{};
      for (int i = 0; i < extent_.in_vectors(); i += kLanes) {
        const Ints differ = (load(a.batch->source->codes + i) > a.cut()) ^
                            (load(b.batch->source->codes + i) > b.cut());
        agree |= ~differ;
        disagree |= differ;
      }
      return !any(agree) || !any(disagree);
    }
  }

  const NodeRows& node_;
  SearchSpace& space_;
  Extent<Most> extent_;
  int weight_;
  int min_rows_;
  const Packed packed_;
  std::int32_t* next_codes_;
  std::int32_t* finalists_;
  Source* next_source_;
  Batch* batches_;
  Batch* next_batch_;
  Floats best_ = splat(-1.0F);
};

template <template <int> class Packed, int Most>
BAGWOOD_NOINLINE Verdict search_with(const NodeRows& node, SearchSpace& space, Split& split) {
  Ints counts{};
  for (int i = 0; i < Extent<Most>{node.size()}.in_vectors(); i += kLanes) {
    counts += load(node.tags + i) & space.data.count_mask();
  }
  const int weight = total(counts);
  if (weight > kMostPackedWeight) return Verdict::undecided;
  return SmallNodeSearch<Packed<Most>, Most>(node, space, weight).run(split);
}

template <template <int> class Packed>
BAGWOOD_INLINE Verdict search_by_size(const NodeRows& node, SearchSpace& space, Split& split) {
  if (node.size() <= 4) return search_with<Packed, 4>(node, space, split);
  if (node.size() <= 8) return search_with<Packed, 8>(node, space, split);
  return search_with<Packed, 0>(node, space, split);
}

}  // namespace

Verdict search_small_node(const NodeRows& node, SearchSpace& space, Split& split) {
  if (!space.data.shape().is_classifier()) {
    return search_by_size<PackedResiduals>(node, space, split);
  }
  if (has_two_classes(node, space.data)) {
    return search_by_size<PackedTwoClasses>(node, space, split);
  }
  return search_by_size<PackedClasses>(node, space, split);
}

BAGWOOD_KERNEL_END
