// Shapley values in time for a tree's nodes, times half the columns on a path.
//
// Let each column be present with probability t. A column's Shapley value is the integral, over t
// from 0 to 1, of what its presence adds to the expected prediction (Owen, 1972). That is a
// polynomial of a degree below the number of columns on a path, so quadrature is exact.
//
// Take a node whose column the row has followed at all its ancestors, where they passed on a share
// z of the weight. Given that the node is reached, the column is present with the chance
// u = t / f, where f = t + z (1 - t). So with r the left child's share of the weight, the walk goes
// left with the chance r + u d, where d = (1 if the row goes left) - r. If the row has left the
// path at an ancestor with this column, then the column is absent, and d = 0.
//
// Going down, these chances multiply into each node's `reach`; going up, they give each subtree's
// expected prediction. The node adds to its column d z / f^2 times its reach times the difference
// between its children's expectations. Every factor is a probability or is bounded, at any depth.
//
// The interaction of two columns is the integral of the second derivative. Each column above a node
// is one factor of its reach: f if the row has followed that column, and z (1 - t) if not. So the
// node's term above, times (1 - z) / f or -1 / (1 - t), is its part of that pair's interaction.

#include "explain/shap_walk.hpp"

#include <algorithm>

#include "base/simd.hpp"

BAGWOOD_KERNEL_BEGIN
namespace {

constexpr int kWidth = kLanes / 2;  // Of Doubles.

/// The most levels times points in one pass through a tree, which bounds the memory for deep ones.
constexpr std::size_t kMostLevelPoints = std::size_t{1} << 16;

BAGWOOD_INLINE Doubles at(const double* values, std::ptrdiff_t vector) {
  return load_vector<kWidth>(values + vector * kWidth);
}

/// Takes `Vectors` vectors of rows through the tree at a time.
template <int Vectors, bool Pairs>
class Explainer {
 public:
  static constexpr int kRows = Vectors * kWidth;

  Explainer(const ShapTree& tree, ShapRows& rows)
      : tree_(tree),
        rows_(rows),
        most_points_(std::min(tree.quadrature.points.size(),
                              std::max<std::size_t>(kMostLevelPoints / tree.levels, 8))),
        levels_(tree.levels),
        memory_(most_points_ * (tree.levels * (kRows + 3) + tree.slots * kRows)) {
    double* next = memory_.data();
    slots_ = std::exchange(next, next + tree.slots * most_points_ * kRows);
    for (std::size_t index = 0; index < tree.levels; ++index) {
      Level& level = levels_[index];
      level.reach = std::exchange(next, next + most_points_ * kRows);
      level.presence = std::exchange(next, next + most_points_);
      level.factor = std::exchange(next, next + most_points_);
      level.slope = std::exchange(next, next + most_points_);
    }
    Level& top = levels_[0];
    top.split = &above_root_;
    std::fill_n(top.shift, kRows, 0.0);
    std::fill_n(top.followed[0], kRows, 1.0);
    std::fill_n(top.reach, most_points_ * kRows, 1.0);
    std::fill_n(top.presence, most_points_, 0.0);
  }

  void run(std::size_t first, Worker& worker) {
    first_ = first;
    count_ = std::min<std::size_t>(kRows, rows_.splitter.size() - first);
    const std::size_t in_group = first % rows_.group;
    sums_ = &rows_.sums[(first - in_group) * rows_.entries() * rows_.width + in_group];
    const Quadrature& quadrature = tree_.quadrature;
    for (std::size_t done = 0; done < quadrature.points.size(); done += points_) {
      points_ = std::min(most_points_, quadrature.points.size() - done);
      times_ = &quadrature.points[done];
      weights_ = &quadrature.weights[done];
      pass(worker);
    }
  }

 private:
  /// An inner node on the path.
  struct Level {
    double shift[kRows];        ///< d.
    double followed[2][kRows];  ///< 1 where the row has followed this column, to each side.
    const ShapSplit* split;
    double* reach;     ///< Points by rows.
    double* presence;  ///< u, by point.
    double* factor;    ///< z / f^2 times the point's weight.
    double* slope;     ///< (1 - z) / f for the parent's column, on the way to this node.
    bool is_hidden;    ///< Whether a deeper node on the path reads the same column.
  };

  void pass(Worker& worker) {
    const ShapMerge* merge = tree_.merges.data();
    for (const ShapSplit& split : tree_.splits) {
      open(split);
      for (const ShapMerge* end = tree_.merges.data() + split.end_merge; merge != end; ++merge) {
        if (merge->left == 0) {
          merge->right == 0 ? close<false, false>(*merge) : close<false, true>(*merge);
        } else {
          merge->right == 0 ? close<true, false>(*merge) : close<true, true>(*merge);
        }
        work_ += points_ * (Pairs ? merge->level : 1);
        if (work_ >> 18 != 0) {
          work_ = 0;
          worker.check();
        }
      }
    }
  }

  BAGWOOD_INLINE const double* followed(std::uint32_t branch) const {
    return levels_[branch / 2].followed[branch % 2];
  }

  BAGWOOD_INLINE void open(const ShapSplit& split) {
    Level& level = levels_[split.level()];
    level.split = &split;
    pass_reach(split.branch, level);

    const RowSplitter::Question question =
        rows_.splitter.ask(split.node, count_, [&](std::size_t i) { return first_ + i; });
    const double* earlier = followed(split.earlier);
    for (int v = 0; v < Vectors; ++v) {
      const auto keys = load_vector<kWidth>(question.keys + first_ + v * kWidth);
      const auto left = -((keys & question.kept) <= question.threshold);
      const Doubles goes_left = __builtin_convertvector(left, Doubles);
      const Doubles so_far = at(earlier, v);
      store(level.shift + v * kWidth, so_far * (goes_left - split.left_share));
      store(level.followed[0] + v * kWidth, so_far * goes_left);
      store(level.followed[1] + v * kWidth, so_far - so_far * goes_left);
    }
    const double cover = split.cover;
    const double* __restrict times = times_;
    const double* __restrict weights = weights_;
    double* __restrict presence = level.presence;
    double* __restrict factor = level.factor;
    for (std::size_t point = 0, end = points_; point < end; ++point) {
      const double inverse = 1 / (times[point] + cover * (1 - times[point]));
      presence[point] = times[point] * inverse;
      factor[point] = weights[point] * cover * inverse * inverse;
    }
  }

  BAGWOOD_INLINE void pass_reach(std::uint32_t branch, const Level& child) const {
    const Level& parent = levels_[branch / 2];
    const auto side = static_cast<double>(branch % 2);
    const double sign = 1 - 2 * side;
    const double share = side + sign * parent.split->left_share;
    Doubles shift[Vectors];
    for (int v = 0; v < Vectors; ++v) shift[v] = at(parent.shift, v) * sign;
    const double* from = parent.reach;
    const double* presences = parent.presence;
    double* reach = child.reach;
    for (std::size_t point = 0, end = points_; point < end;
         ++point, from += kRows, reach += kRows) {
      const double presence = presences[point];
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) {
        store(reach + v * kWidth, at(from, v) * (share + shift[v] * presence));
      }
    }
    const double cover = parent.split->cover * share;
    for (std::size_t point = 0; Pairs && point < points_; ++point) {
      child.slope[point] = (1 - cover) / (times_[point] + cover * (1 - times_[point]));
    }
  }

  BAGWOOD_INLINE double* slot(std::size_t number) const {
    return slots_ + number * most_points_ * kRows;
  }

  /// With pairs, it leaves the terms of the integral in slot 0.
  template <bool LeftVaries, bool RightVaries>
  BAGWOOD_INLINE void close(const ShapMerge merge) {
    const Level& level = levels_[merge.level];
    const double share = level.split->left_share;
    const double* reach = level.reach;
    const double* presences = level.presence;
    const double* factors = level.factor;
    const double* left = slot(merge.left);
    const double* right = slot(merge.right);
    double* result = slot(merge.result);
    double* terms = slot(0);
    Doubles sums[Vectors]{};
    for (std::size_t point = 0, end = points_; point < end; ++point) {
      const double presence = presences[point];
      const double factor = factors[point];
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) {
        const auto index = static_cast<std::ptrdiff_t>(point * Vectors + v);
        const Doubles on_left = LeftVaries ? at(left, index) : merge.left_constant - Doubles{};
        const Doubles on_right = RightVaries ? at(right, index) : merge.right_constant - Doubles{};
        const Doubles difference = on_left - on_right;
        const Doubles term = at(reach, index) * (difference * factor);
        sums[v] += term;
        if (Pairs) store(terms + index * kWidth, term);
        store(result + index * kWidth,
              on_right + (share + at(level.shift, v) * presence) * difference);
      }
    }
    add(level, level.split->column, merge.output, sums);
    if (Pairs) add_pairs(merge);
  }

  /// Adds to the entry for the level's column and `other`, or without pairs for its column.
  BAGWOOD_INLINE void add(const Level& level, std::size_t other, std::size_t output,
                          const Doubles* integrals) {
    const std::size_t entry = (Pairs ? level.split->column * rows_.columns : 0) + other;
    double* sums = sums_ + (entry * rows_.width + output) * rows_.group;
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v)
      store(sums + v * kWidth, at(sums, v) + at(level.shift, v) * integrals[v]);
  }

  template <class Factor>
  BAGWOOD_INLINE void integrate(const Factor& factor_at, Doubles* sums) const {
    const double* terms = slot(0);
    for (std::size_t point = 0, end = points_; point < end; ++point, terms += kRows) {
      const double factor = factor_at(point);
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) sums[v] += at(terms, v) * factor;
    }
  }

  /// Each column above the node is met at its deepest level, which hides those higher up.
  BAGWOOD_NOINLINE void add_pairs(const ShapMerge& merge) {
    const Level& level = levels_[merge.level];
    Doubles if_strayed[Vectors]{};
    integrate([&](std::size_t point) { return 1 / (times_[point] - 1); }, if_strayed);
    for (std::size_t above = 0; above < merge.level; ++above) levels_[above].is_hidden = false;
    levels_[level.split->earlier / 2].is_hidden = true;
    for (std::size_t above = merge.level - 1; above > 0; --above) {
      const Level& ancestor = levels_[above];
      const Level& below = levels_[above + 1];
      levels_[ancestor.split->earlier / 2].is_hidden = true;
      if (ancestor.is_hidden) continue;
      Doubles sums[Vectors]{};
      integrate([slope = below.slope](std::size_t point) { return slope[point]; }, sums);
      const double* has_followed = followed(below.split->branch);
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) {
        sums[v] = at(has_followed, v) > 0 ? sums[v] : if_strayed[v];
      }
      add(level, ancestor.split->column, merge.output, sums);
    }
  }

  const ShapTree& tree_;
  ShapRows& rows_;
  const ShapSplit above_root_{{}, 0, 0, 0, 0, 1, 1};
  std::size_t most_points_;
  Buffer<Level> levels_;
  Buffer<double> memory_;
  double* slots_ = nullptr;

  std::size_t first_ = 0;
  std::size_t count_ = 0;
  std::size_t points_ = 0;  ///< In this pass.
  std::size_t work_ = 0;
  const double* times_ = nullptr;  ///< t, by point.
  const double* weights_ = nullptr;
  double* sums_ = nullptr;
};

/// The same walk for one row, with the points in the lanes. It does the same arithmetic in the same
/// order, so a row's values do not depend on its batch. Spare lanes have points of weight 0.
template <int Vectors>
class RowExplainer {
 public:
  static constexpr std::size_t kPoints = Vectors * kWidth;

  RowExplainer(const ShapTree& tree, ShapRows& rows)
      : tree_(tree), rows_(rows), levels_(tree.levels), slots_(tree.slots * kPoints) {
    for (std::size_t point = 0; point < kPoints; ++point) {
      const bool is_used = point < tree.quadrature.points.size();
      times_[point] = is_used ? tree.quadrature.points[point] : 1;
      weights_[point] = is_used ? tree.quadrature.weights[point] : 0;
      slots_[point] = 0;
      levels_[0].reach[point] = levels_[0].chances[0][point] = 1;
    }
    levels_[0].followed[0] = 1;
  }

  void run(std::size_t row) {
    const ShapMerge* merge = tree_.merges.data();
    for (const ShapSplit& split : tree_.splits) {
      open(split, row);
      for (const ShapMerge* end = tree_.merges.data() + split.end_merge; merge != end; ++merge) {
        close(*merge);
      }
    }
  }

 private:
  struct Level {
    double reach[kPoints];
    double factor[kPoints];
    double chances[2][kPoints];  ///< Of going to each side.
    double followed[2];
    double shift;
    double* sums;
  };

  BAGWOOD_INLINE void open(const ShapSplit& split, std::size_t row) {
    const Level& parent = levels_[split.branch / 2];
    Level& level = levels_[split.level()];
    const auto question = rows_.splitter.ask(split.node, 1, [row](std::size_t) { return row; });
    const double goes_left = in_register(static_cast<int>(!question.goes_right(row)));
    const double so_far = levels_[split.earlier / 2].followed[split.earlier % 2];
    const double share = split.left_share;
    const double cover = split.cover;
    const double shift = level.shift = so_far * (goes_left - share);
    level.followed[0] = so_far * goes_left;
    level.followed[1] = so_far - so_far * goes_left;
    level.sums = &rows_.sums[split.column * rows_.width * rows_.group + row];
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) {
      const Doubles inverse = 1 / (at(times_, v) + cover * (1 - at(times_, v)));
      const Doubles lean = shift * (at(times_, v) * inverse);
      store(level.reach + v * kWidth,
            at(parent.reach, v) * at(parent.chances[split.branch % 2], v));
      store(level.factor + v * kWidth, at(weights_, v) * cover * inverse * inverse);
      store(level.chances[0] + v * kWidth, share + lean);
      store(level.chances[1] + v * kWidth, (1 - share) - lean);
    }
  }

  BAGWOOD_INLINE void close(const ShapMerge merge) {
    const Level& level = levels_[merge.level];
    double sum = 0;
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v) {
      const Doubles on_left = at(&slots_[merge.left * kPoints], v) + merge.left_constant;
      const Doubles on_right = at(&slots_[merge.right * kPoints], v) + merge.right_constant;
      const Doubles difference = on_left - on_right;
      const Doubles terms = at(level.reach, v) * (difference * at(level.factor, v));
      for (int lane = 0; lane < kWidth; ++lane) sum += terms[lane];
      store(&slots_[merge.result * kPoints + v * kWidth],
            on_right + at(level.chances[0], v) * difference);
    }
    level.sums[merge.output * rows_.group] += level.shift * sum;
  }

  const ShapTree& tree_;
  ShapRows& rows_;
  Buffer<Level> levels_;
  Buffer<double> slots_;
  double times_[kPoints];
  double weights_[kPoints];
};

/// False if the tree needs more than `Most` vectors of points.
template <int Most>
bool explain_singly(const ShapTree& tree, ShapRows& rows) {
  if constexpr (Most > 1) {
    if (explain_singly<Most - 1>(tree, rows)) return true;
  }
  if (tree.quadrature.points.size() > RowExplainer<Most>::kPoints) return false;
  RowExplainer<Most> explainer(tree, rows);
  for (std::size_t row = 0; row < rows.splitter.size(); ++row) explainer.run(row);
  return true;
}

/// Takes rows from `first` while more than `fewest` are left, and returns where it stopped.
template <int Vectors, bool Pairs>
std::size_t explain_rows(const ShapTree& tree, ShapRows& rows, std::size_t first,
                         std::size_t fewest, Worker& worker) {
  if (first + fewest >= rows.splitter.size()) return first;
  Explainer<Vectors, Pairs> explainer(tree, rows);
  for (; first + fewest < rows.splitter.size(); first += Vectors * kWidth)
    explainer.run(first, worker);
  return first;
}

template <bool Pairs>
void explain_block(const ShapTree& tree, ShapRows& rows, Worker& worker) {
  static_assert(ShapRows::kWideGroup % (8 * kWidth) == 0 && ShapRows::kNarrowGroup % kWidth == 0);
  const bool is_wide = rows.group == ShapRows::kWideGroup;
  const std::size_t done = is_wide ? explain_rows<8, Pairs>(tree, rows, 0, 2 * kWidth, worker) : 0;
  explain_rows<1, Pairs>(tree, rows, done, 0, worker);
}

}  // namespace

void add_shap_values(const ShapTree& tree, ShapRows& rows, Worker& worker) {
  worker.check();
  if (tree.splits.empty()) return;
  if (!rows.has_pairs && rows.splitter.size() <= 2 && explain_singly<6>(tree, rows)) return;
  (rows.has_pairs ? explain_block<true> : explain_block<false>)(tree, rows, worker);
}

BAGWOOD_KERNEL_END
