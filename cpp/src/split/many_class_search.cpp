#include "split/many_class_search.hpp"

#include <algorithm>
#include <cstddef>

#include "split/packed_classes.hpp"
#include "split/ranks.hpp"

BAGWOOD_KERNEL_BEGIN
namespace {

/// Up to this weight, two Gini scores that differ are too far apart to round to one float: the
/// distance is at least 16 / weight^4, and a score is at most the weight.
constexpr int kMostWithoutFalseTies = 42;

class ManyClassSearch {
 public:
  BAGWOOD_INLINE ManyClassSearch(const NodeRows& node, SearchSpace& space, int weight)
      : node_(node),
        space_(space),
        end_(padded(node.size())),
        weight_(weight),
        min_rows_(space.rules.min_leaf_rows),
        packed_(node, space.data, weight) {
    // Only `max_features` features can vary, and each has up to two views.
    const std::size_t views = 2 * static_cast<std::size_t>(space.rules.max_features);
    const std::size_t lanes = views * end_;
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

    const Floats bar = splat(best);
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
    const Range range = space_.features.gather(node_, feature, codes);
    if (range.low == range.high) return false;
    if (range.high == column.levels) {
      consider_missing(feature, range);
    } else {
      *next_source_ = {codes, codes, feature, false, false};
      score_view(next_source_++, range);
      next_codes_ += end_;
    }
    return true;
  }

  BAGWOOD_INLINE void consider_missing(std::uint32_t feature, Range range) {
    std::int32_t* codes = next_codes_;
    std::int32_t* moved = codes + end_;
    replace_code(codes, end_, range.high, range.low - 1, moved);
#pragma GCC unroll 1
    for (const bool left : {false, true}) {
      *next_source_ = {left ? moved : codes, codes, feature, true, left};
      score_view(next_source_, range_of(next_source_->codes, end_));
      ++next_source_;
    }
    next_codes_ += 2 * end_;
  }

  BAGWOOD_INLINE void score_view(const Source* source, Range range) {
    const CandidateCuts cuts(source->codes, node_.size(), range);
    int first = 0;
    for (; first + kLanes < cuts.count(); first += 2 * kLanes) {
      score_cuts(source, cuts.at(first), cuts.at(first + kLanes));
    }
    if (first < cuts.count()) score_cuts(source, cuts.at(first));
  }

  template <class... Vectors>
  BAGWOOD_INLINE void score_cuts(const Source* source, Vectors... vectors) {
    Several<Ints, sizeof...(Vectors)> cuts;
    Ints* next = cuts.at;
    ((*next++ = vectors), ...);
    const std::int32_t* codes = source->codes;
    packed_.score(codes, cuts, [&](int i, Scores scored) BAGWOOD_INLINE_LAMBDA {
      if (min_rows_ > 1) {
        const Ints left = count_left(codes, node_.size(), cuts.at[i]);
        const Ints refused = (left < min_rows_) | (left > node_.size() - min_rows_);
        scored.scores = Floats(Ints(scored.scores) | refused);  // NaN
      }
      best_ = max(scored.scores, best_);
      Batch& batch = *next_batch_++;
      batch.scores = scored.scores;
      batch.divisors = scored.divisors;
      batch.cuts = cuts.at[i];
      batch.source = source;
    });
  }

  BAGWOOD_INLINE bool is_tie(const Finalist& a, const Finalist& b) const {
    return weight_ <= kMostWithoutFalseTies ||
           a.batch->divisors[a.lane] == b.batch->divisors[b.lane];
  }

  const NodeRows& node_;
  SearchSpace& space_;
  int end_;
  int weight_;
  int min_rows_;
  const PackedClasses packed_;
  std::int32_t* next_codes_;
  std::int32_t* finalists_;
  Source* next_source_;
  Batch* batches_;
  Batch* next_batch_;
  Floats best_ = splat(-1.0F);
};

}  // namespace

Verdict search_many_classes(const NodeRows& node, SearchSpace& space, Split& split) {
  Ints counts{};
  for (int i = 0; i < node.size(); i += kLanes) {
    counts += load(node.tags + i) & space.data.count_mask();
  }
  const int weight = total(counts);
  if (weight > kMostPackedWeight) return Verdict::undecided;
  return ManyClassSearch(node, space, weight).run(split);
}

BAGWOOD_KERNEL_END
