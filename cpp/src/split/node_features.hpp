// Drawing a node's features, and reading their codes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "sampling/feature_draw.hpp"
#include "split/in_bag_sample.hpp"
#include "split/node.hpp"

BAGWOOD_KERNEL_BEGIN

/// The rows of a node that a column lists: their indices in the node, and their codes.
struct Listed {
  const std::int32_t* indices;
  std::int32_t* codes;  ///< With room for padding.
  int size;
};

/// Those of the first 64 features that are known to be constant in a node, and so in its children.
struct ConstantFeatures {
  std::uint64_t bits = 0;

  BAGWOOD_INLINE bool has(std::uint32_t feature) const {
    return (bits >> feature % 64 & static_cast<std::uint64_t>(feature < 64)) != 0;
  }

  BAGWOOD_INLINE void add_if(bool is_constant, std::uint32_t feature) {
    bits |= static_cast<std::uint64_t>(is_constant & (feature < 64)) << feature % 64;
  }
};

class NodeFeatures {
 public:
  NodeFeatures(InBagSample& data, Scratch& scratch) : data_(data), scratch_(scratch) {}

  /// Those from `preferred` on are drawn only where all the others are constant.
  void start_tree(const std::vector<std::uint32_t>& features, std::size_t preferred) {
    draw_.set_features(features, preferred);
    drawn_.resize(features.size());
    known_.resize(data_.shape().split_features());
    greatest_code_ = 0;
    all_have_values_ = true;
    std::size_t only_listed = 0;
    for (const std::uint32_t feature : features) {
      const EncodedColumn& column = data_.column(feature);
      known_[feature] = {{0, column.is_constant() ? data_.size() : 0}, column.least_rows};
      greatest_code_ = std::max(greatest_code_, column.levels);
      all_have_values_ = all_have_values_ && column.has_values();
      only_listed += static_cast<std::size_t>(column.codes.bytes == nullptr);
    }
    is_sparse_ = 2 * only_listed > features.size();
    marked_ = {};
  }

  std::int32_t greatest_code() const { return greatest_code_; }
  bool all_have_values() const { return all_have_values_; }

  /// Whether most of the features have only their lists.
  bool is_sparse() const { return is_sparse_; }

  /// Offers `wanted` features to varies(), which says whether one is not constant in the node, and
  /// then more until one is not. False if all are constant.
  template <class Varies>
  BAGWOOD_INLINE bool draw(const Run& run, int wanted, const Varies& varies) {
    draw_.restart(run.key);
    return offer(run, std::min(wanted, draw_.preferred()), 0, varies);
  }

  /// The first part of draw(), for a caller that gathers the features later.
  template <class Take>
  BAGWOOD_INLINE void draw_first(const Run& run, int wanted, const Take& take) {
    draw_.start_with(run.key, std::min(wanted, draw_.preferred()), take);
  }

  /// The rest of it.
  template <class Varies>
  BAGWOOD_INLINE bool draw_more(const Run& run, const Varies& varies) {
    return offer(run, 1, 1, varies);
  }

  BAGWOOD_INLINE bool may_split(std::uint32_t feature, const Run& run) const {
    return known_[feature].may_split(run);
  }

  BAGWOOD_INLINE ConstantFeatures constant_in(const Run& run) const {
    ConstantFeatures constant;
    const auto count = static_cast<std::uint32_t>(std::min<std::size_t>(64, known_.size()));
    for (std::uint32_t feature = 0; feature < count; ++feature) {
      constant.add_if(known_[feature].constant_in.contains(run), feature);
    }
    return constant;
  }

  BAGWOOD_INLINE std::int32_t code(std::uint32_t feature, std::int32_t row) {
    const Codes& codes = data_.codes(feature);
    return codes.bytes != nullptr ? codes[row] : look_up(data_.column(feature), row);
  }

  /// Writes the node's codes, padded.
  BAGWOOD_INLINE Range gather(const NodeRows& node, std::uint32_t feature, std::int32_t* to) {
    const Codes codes = data_.codes(feature);
    if (codes.bytes == nullptr) return gather_listed(node, data_.column(feature), to);
    Ints low = splat(std::numeric_limits<std::int32_t>::max());
    Ints high{};
    const std::int32_t* rows = node.rows;
    const int end = padded(node.size());
    int i = 0;
    do {
      const Ints found = codes_of(codes, rows + i);
      store(to + i, found);
      low = min(low, found);
      high = max(high, found);
      i += kLanes;
    } while (i < end);
    return {least(low), greatest(high)};
  }

  /// A vector of the codes of some rows, in a column that has them all.
  BAGWOOD_INLINE static Ints codes_of(const Codes& codes, const std::int32_t* rows) {
    return make_lanes([&](int lane) { return codes.word(rows[lane]); }) & codes.mask;
  }

  /// A quick test that a column with a short list is constant in the node, as it usually is.
  BAGWOOD_INLINE bool lists_none_of(const NodeRows& node, const EncodedColumn& column) {
    if (column.listed > EncodedColumn::kShortList || data_.is_compact()) return false;
    const std::int32_t* marks = mark_indices(node);
    Ints found{};
    for (int i = 0; i < column.listed; i += kLanes) {
      found |=
          (marks_of(marks, column.listed_rows + i) >= first_mark_) & lanes_within(i, column.listed);
    }
    return !any(found);
  }

  /// Whether list() is quicker than gather().
  BAGWOOD_INLINE bool prefers_list(const NodeRows& node, const EncodedColumn& column) const {
    constexpr int kOverhead = 24;
    if (column.has_missing || data_.is_compact()) return false;
    return column.codes.bytes == nullptr ||
           std::int64_t{column.listed} * 3 / 2 + kOverhead < node.size();
  }

  BAGWOOD_INLINE Listed list(const NodeRows& node, const EncodedColumn& column) {
    const int room = std::min(column.listed, node.size()) + kPad;
    auto* indices = scratch_.take<std::int32_t>(room);
    auto* codes = scratch_.take<std::int32_t>(room);
    if (column.listed / 16 <= node.size()) return walk_list(node, column, indices, codes);
    int size = 0;
    for (int index = 0; index < node.size(); ++index) {
      indices[size] = index;
      codes[size] = look_up(column, node.rows[index]);
      size += static_cast<int>(codes[size] != column.common_code);
    }
    return {indices, codes, size};
  }

  /// list(), in time for the column's whole list, and into the caller's arrays.
  BAGWOOD_INLINE Listed walk_list(const NodeRows& node, const EncodedColumn& column,
                                  std::int32_t* indices, std::int32_t* codes) {
    const std::int32_t* marks = mark_indices(node);
    const std::int32_t base = first_mark_;
    int size = 0;
    for (int i = 0, end = column.listed; i < end; i += kLanes) {
      const Ints found = marks_of(marks, column.listed_rows + i) - base;  // Negative if stale.
      const unsigned in_node = to_bits((found >= 0) & lanes_within(i, end));
      store_chosen(indices + size, found, in_node);
      store_chosen(codes + size, load(column.listed_codes + i), in_node);
      size += count_lanes(in_node);
    }
    return {indices, codes, size};
  }

 private:
  struct Span {
    int begin = 0;
    int end = 0;

    BAGWOOD_INLINE bool contains(const Run& run) const {
      return (begin <= run.begin) & (run.begin + run.size <= end);
    }
  };

  /// What rules a feature out without reading its codes.
  struct Known {
    Span constant_in;  ///< A run in which it was found constant, and so is in every run within.
    int least_rows = 0;

    BAGWOOD_INLINE bool may_split(const Run& run) const {
      return !constant_in.contains(run) & (run.size >= least_rows);
    }
  };

  /// Rounds after the first stop at their first find. They grow so that their loads can overlap.
  template <class Varies>
  BAGWOOD_INLINE bool offer(const Run& run, int batch, int round, const Varies& varies) {
    std::uint32_t* drawn = drawn_.data();
    for (; draw_.left() > 0; batch = std::min({++round, 256, draw_.left()})) {
      int count = 0;
      for (int i = 0; i < batch; ++i) {
        drawn[count] = draw_.next();
        count += static_cast<int>(known_[drawn[count]].may_split(run));
      }
      bool found = false;
      for (int i = 0; i < count; ++i) {
        if (i + 8 < count) prefetch(drawn[i + 8], drawn[i + 4]);
        const std::uint32_t feature = drawn[i];
        const bool is_constant = !varies(feature);
        known_[feature].constant_in = {run.begin,
                                       (run.begin + run.size) & -static_cast<int>(is_constant)};
        found |= !is_constant;
        if (round > 0 && found) break;
      }
      if (found) return true;
    }
    return false;
  }

  /// With thousands of features, even their descriptions are out of the cache.
  BAGWOOD_INLINE void prefetch(std::uint32_t later, std::uint32_t sooner) const {
    __builtin_prefetch(&data_.column(later));
    __builtin_prefetch(data_.column(sooner).listed_rows);
    __builtin_prefetch(data_.column(sooner).listed_codes);
  }

  static std::int32_t look_up(const EncodedColumn& column, std::int32_t row) {
    if (column.listed == 0) return column.common_code;
    const std::int32_t* at = column.listed_rows;
    for (int size = column.listed; size > 1; size -= size / 2) {
      at += at[size / 2] <= row ? size / 2 : 0;
    }
    return *at == row ? column.listed_codes[at - column.listed_rows] : column.common_code;
  }

  BAGWOOD_INLINE static Ints marks_of(const std::int32_t* marks, const std::int32_t* rows) {
    return make_lanes([&](int lane) { return marks[rows[lane]]; });
  }

  BAGWOOD_INLINE const std::int32_t* mark_indices(const NodeRows& node) {
    const Span span{node.run.begin, node.run.begin + node.size()};
    if (span.begin != marked_.begin || span.end != marked_.end) mark_anew(node, span);
    return marks_.data();
  }

  BAGWOOD_NOINLINE void mark_anew(const NodeRows& node, Span span) {
    if (marks_.empty() || next_mark_ > std::numeric_limits<std::int32_t>::max() - node.size()) {
      marks_.assign(data_.all_rows(), -1);
      next_mark_ = 0;
    }
    marked_ = span;
    const std::int32_t base = first_mark_ = next_mark_;
    next_mark_ += node.size();
    std::int32_t* marks = marks_.data();
    const std::int32_t* rows = node.rows;
#pragma GCC unroll 4
    for (int index = 0, end = node.size(); index < end; ++index) marks[rows[index]] = base + index;
  }

  BAGWOOD_NOINLINE Range gather_listed(const NodeRows& node, const EncodedColumn& column,
                                       std::int32_t* to) {
    const Scratch::Mark mark = scratch_.mark();
    const Listed listed = list(node, column);
    const int size = node.size();
    std::fill_n(to, size, column.common_code);
    for (int i = 0; i < listed.size; ++i) to[listed.indices[i]] = listed.codes[i];
    std::fill(to + size, to + padded(size), to[size - 1]);
    scratch_.rewind(mark);
    return range_of(to, size);
  }

  InBagSample& data_;
  Scratch& scratch_;
  FeatureDraw draw_;
  std::vector<std::uint32_t> drawn_;

  std::int32_t greatest_code_ = 0;
  bool all_have_values_ = true;
  bool is_sparse_ = false;
  std::vector<Known> known_;  ///< By feature.

  /// Each row of the run `marked_` has first_mark_ plus its index in the run. Others have less.
  std::vector<std::int32_t> marks_;
  std::int32_t first_mark_ = 0;
  std::int32_t next_mark_ = 0;
  Span marked_;
};

BAGWOOD_KERNEL_END
