// Shapley values in time for a tree's nodes, times half the features on a path.
//
// Let each feature be present with probability t. A feature's Shapley value is the integral, over t
// from 0 to 1, of what its presence adds to the expected prediction (Owen, 1972). That is a
// polynomial of a degree below the number of features on a path, so quadrature is exact.
//
// Take a node whose feature the row has followed at all its ancestors, where they passed on a share
// z of the weight. Given that the node is reached, the feature is present with the chance
// u = t / f, where f = t + z (1 - t). So with r the left child's share of the weight, the walk goes
// left with the chance r + u d, where d = (1 if the row goes left) - r. If the row has left the
// path at an ancestor with this feature, then the feature is absent, and d = 0.
//
// Going down, these chances multiply into each node's `reach`; going up, they give each subtree's
// expected prediction. The node adds to its feature d z / f^2 times its reach times the difference
// between its children's expectations. Every factor is a probability or is bounded, at any depth.

#include <algorithm>

#include "base/simd.hpp"
#include "data/cells.hpp"
#include "explain/shap_tree.hpp"
#include "model/split_condition.hpp"

BAGWOOD_KERNEL_BEGIN
namespace {

constexpr int kWidth = kLanes / 2;  // Of Doubles.

BAGWOOD_INLINE Doubles at(const double* values, std::ptrdiff_t vector) {
  return load_vector<kWidth>(values + vector * kWidth);
}

/// Takes `Vectors` vectors of rows through the tree at a time.
template <int Vectors>
class Explainer {
 public:
  static constexpr int kRows = Vectors * kWidth;

  Explainer(const ShapTree& tree, const Quadrature& quadrature, ShapRows& rows)
      : tree_(tree),
        quadrature_(quadrature),
        rows_(rows),
        points_(quadrature.points.size()),
        width_(rows.shape.width()),
        levels_(tree.depth),
        memory_(tree.depth * points_ * (kRows + 2)) {
    double* next = memory_.data();
    for (Level& level : levels_) {
      level.reach = std::exchange(next, next + points_ * kRows);
      level.presence = std::exchange(next, next + points_);
      level.factor = std::exchange(next, next + points_);
    }
    std::fill_n(levels_[0].reach, points_ * kRows, 1.0);
  }

  void run(std::size_t first, Worker& worker) {
    first_ = first;
    const std::size_t group = first / ShapRows::kRows * rows_.shape.features * ShapRows::kRows;
    cells_ = &rows_.cells[group + first % ShapRows::kRows];
    totals_ = &rows_.totals[group * width_ + first % ShapRows::kRows];
    for (const ShapNode& node : tree_.nodes) {
      if (!node.is_leaf) {
        open(node);
        continue;
      }
      for (std::uint32_t i = node.first_share; i < node.end_share; ++i) {
        *terms_.extend(1) = {tree_.shares[i].column, nullptr, tree_.shares[i].probability};
      }
      std::size_t depth = node.depth;
      while (depth > 0 && levels_[depth - 1].is_on_right) close(levels_[--depth]);
      if (depth > 0) turn_right(levels_[depth - 1]);
      work_ += points_;
      if (work_ >> 18 != 0) {
        work_ = 0;
        worker.check();
      }
    }
    for (const Term& term : terms_.span()) release(term.values);
    terms_.clear();
  }

 private:
  /// An inner node on the path.
  struct Level {
    double shift[kRows];     ///< d.
    double followed[kRows];  ///< 1 where the row has followed this feature, to the side in hand.
    double followed_right[kRows];
    const ShapNode* node;
    double* reach;     ///< Points by rows.
    double* presence;  ///< u, by point.
    double* factor;    ///< z / f^2 times the point's weight.
    std::size_t left_terms;
    std::size_t right_terms;
    bool is_on_right;
  };

  /// A subtree's expectation in one column, for each point and row. A leaf's is a constant.
  struct Term {
    std::uint32_t column;
    double* values;
    double constant;
  };

  /// Writes 1 for the rows that go left, and 0 for the others.
  BAGWOOD_INLINE void ask(const SplitCondition& condition, double* goes_left) const {
    const double* cells = cells_ + condition.feature * ShapRows::kRows;
    if (condition.kind != SplitCondition::Kind::value || !rows_.are_exact)
      return ask_each(condition, cells, goes_left);
    const double high = condition.threshold.high;
    const double threshold = condition.threshold.low < 0 ? std::nextafter(high, -kInfinity) : high;
    const Longs missing_left = Longs{} - condition.missing_left;
    for (int v = 0; v < Vectors; ++v) {
      const Doubles cell = at(cells, v);
      const Longs left = (cell <= threshold) | (~(cell > threshold) & missing_left);
      store(goes_left + v * kWidth, Doubles(left & Longs(1.0 - Doubles{})));
    }
  }

  BAGWOOD_NOINLINE void ask_each(const SplitCondition& condition, const double* cells,
                                 double* goes_left) const {
    const CategoricalFeature* feature = categorical(rows_.shape, condition.feature);
    for (std::size_t i = 0; i < kRows; ++i) {
      const std::size_t row = std::min(first_ + i, rows_.count - 1);
      const bool right =
          feature != nullptr
              ? category_goes_right(tree_.tree, *feature, condition,
                                    static_cast<std::uint32_t>(cells[i]))
              : goes_right(tree_.tree, rows_.shape, condition,
                           number_at(rows_.table, rows_.first + row, condition.feature));
      goes_left[i] = static_cast<int>(!right);
    }
  }

  BAGWOOD_INLINE void open(const ShapNode& node) {
    Level& level = levels_[node.depth];
    level.node = &node;
    level.is_on_right = false;
    level.left_terms = terms_.size();
    if (node.depth > 0) pass_reach(levels_[node.depth - 1], level.reach);

    ask(node.condition, level.followed);
    const double* earlier =
        node.earlier == ShapNode::kNone ? nullptr : levels_[node.earlier].followed;
    for (int v = 0; v < Vectors; ++v) {
      const Doubles so_far = earlier != nullptr ? at(earlier, v) : 1.0 - Doubles{};
      const Doubles left = at(level.followed, v);
      store(level.shift + v * kWidth, so_far * (left - node.left_share));
      store(level.followed + v * kWidth, so_far * left);
      store(level.followed_right + v * kWidth, so_far - so_far * left);
    }
    for (std::size_t point = 0; point < points_; ++point) {
      const double t = quadrature_.points[point];
      const double inverse = 1 / (t + node.cover * (1 - t));
      level.presence[point] = t * inverse;
      level.factor[point] = quadrature_.weights[point] * node.cover * inverse * inverse;
    }
  }

  BAGWOOD_INLINE void pass_reach(const Level& parent, double* reach) const {
    const double share = parent.is_on_right ? 1 - parent.node->left_share : parent.node->left_share;
    const double sign = parent.is_on_right ? -1 : 1;
    Doubles shift[Vectors];
    for (int v = 0; v < Vectors; ++v) shift[v] = at(parent.shift, v) * sign;
    const double* from = parent.reach;
    for (std::size_t point = 0, end = points_; point < end;
         ++point, from += kRows, reach += kRows) {
      const double presence = parent.presence[point];
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) {
        store(reach + v * kWidth, at(from, v) * (share + shift[v] * presence));
      }
    }
  }

  BAGWOOD_INLINE void turn_right(Level& level) {
    level.is_on_right = true;
    level.right_terms = terms_.size();
    std::copy_n(level.followed_right, kRows, level.followed);
  }

  /// Replaces the children's terms by the node's. A column that a child lacks is 0 there.
  BAGWOOD_INLINE void close(const Level& level) {
    const std::size_t end = terms_.size();
    for (std::size_t left = level.left_terms, right = level.right_terms;
         left < level.right_terms || right < end;) {
      const std::uint32_t left_column = left < level.right_terms ? terms_[left].column : ~0U;
      const std::uint32_t right_column = right < end ? terms_[right].column : ~0U;
      const Term absent{std::min(left_column, right_column), nullptr, 0};
      const Term first = left_column == absent.column ? terms_[left++] : absent;
      const Term second = right_column == absent.column ? terms_[right++] : absent;
      *terms_.extend(1) = {absent.column, combine(level, first, second), 0};
    }
    const std::size_t made = terms_.size() - end;
    for (std::size_t i = 0; i < made; ++i) terms_[level.left_terms + i] = terms_[end + i];
    terms_.end_at(terms_.span().data + level.left_terms + made);
  }

  BAGWOOD_INLINE double* combine(const Level& level, const Term& left, const Term& right) {
    if (left.values == nullptr && right.values == nullptr) {
      return combine<false, false>(level, left, right, acquire());
    }
    if (left.values == nullptr) return combine<false, true>(level, left, right, right.values);
    if (right.values == nullptr) return combine<true, false>(level, left, right, left.values);
    release(right.values);
    return combine<true, true>(level, left, right, left.values);
  }

  template <bool LeftVaries, bool RightVaries>
  BAGWOOD_INLINE double* combine(const Level& level, const Term left, const Term right,
                                 double* result) {
    const double share = level.node->left_share;
    const double* reach = level.reach;
    Doubles sums[Vectors]{};
    for (std::size_t point = 0, end = points_; point < end; ++point) {
      const double presence = level.presence[point];
      const double factor = level.factor[point];
#pragma GCC unroll 8
      for (int v = 0; v < Vectors; ++v) {
        const auto index = static_cast<std::ptrdiff_t>(point * Vectors + v);
        const Doubles on_left = LeftVaries ? at(left.values, index) : left.constant - Doubles{};
        const Doubles on_right = RightVaries ? at(right.values, index) : right.constant - Doubles{};
        const Doubles difference = on_left - on_right;
        sums[v] += at(reach, index) * (difference * factor);
        store(result + index * kWidth,
              on_right + (share + at(level.shift, v) * presence) * difference);
      }
    }
    double* totals =
        totals_ + (level.node->condition.feature * width_ + left.column) * ShapRows::kRows;
#pragma GCC unroll 8
    for (int v = 0; v < Vectors; ++v)
      store(totals + v * kWidth, at(totals, v) + at(level.shift, v) * sums[v]);
    return result;
  }

  BAGWOOD_INLINE double* acquire() {
    return spare_.size() > 0 ? spare_.pop() : arrays_.take(points_ * kRows);
  }

  BAGWOOD_INLINE void release(double* values) {
    if (values != nullptr) *spare_.extend(1) = values;
  }

  const ShapTree& tree_;
  const Quadrature& quadrature_;
  ShapRows& rows_;
  std::size_t points_;
  std::size_t width_;
  std::vector<Level> levels_;
  Buffer<double> memory_;
  List<Term> terms_;  ///< Those of finished subtrees whose parents are open, by ascending column.
  Stack<double> arrays_;
  List<double*> spare_;

  std::size_t first_ = 0;
  std::size_t work_ = 0;
  const double* cells_ = nullptr;
  double* totals_ = nullptr;
};

/// Takes rows from `first` while more than `fewest` are left, and returns where it stopped.
template <int Vectors>
std::size_t explain_rows(const ShapTree& tree, const Quadrature& quadrature, ShapRows& rows,
                         std::size_t first, std::size_t fewest, Worker& worker) {
  if (first + fewest >= rows.count) return first;
  Explainer<Vectors> explainer(tree, quadrature, rows);
  for (; first + fewest < rows.count; first += Explainer<Vectors>::kRows)
    explainer.run(first, worker);
  return first;
}

}  // namespace

void add_shap_values(const ShapTree& tree, const Quadrature& quadrature, ShapRows& rows,
                     Worker& worker) {
  worker.check();
  if (tree.depth == 0) return;
  const bool is_huge = tree.depth * quadrature.points.size() > 1 << 18;
  const std::size_t done =
      is_huge ? 0 : explain_rows<8>(tree, quadrature, rows, 0, 2 * kWidth, worker);
  explain_rows<1>(tree, quadrature, rows, done, 0, worker);
}

BAGWOOD_KERNEL_END
