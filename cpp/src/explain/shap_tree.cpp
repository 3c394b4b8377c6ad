#include "explain/shap_tree.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "explain/row_splitter.hpp"
#include "model/unpack.hpp"

namespace bagwood {
namespace {

/// For a first guess, from 0 to pi. The platform's own may differ in its last bit.
double rough_cosine(double angle) {
  double sum = 1;
  for (int term = 30; term > 0; term -= 2) sum = 1 - sum * angle * angle / (term * (term - 1));
  return sum;
}

/// Reads a tree in preorder, and writes its splits and merges.
class ShapTreeWriter {
 public:
  ShapTreeWriter(const ShapGame& game, const Tree& tree, ShapTree& made)
      : game_(game), tree_(tree), shape_(game.forest().shape()), made_(made) {}

  /// Returns the most distinct columns on a path.
  std::size_t run() {
    const std::vector<PlainNode> plain = unpack(tree_, shape_, Predictions::drop).nodes;
    made_.splits.reserve(plain.size() / 2);
    made_.merges.reserve(plain.size() / 2);
    latest_.resize(shape_.features);
    path_.push_back({tree_.nodes.data});
    for (std::size_t index = 0; index < plain.size(); ++index) {
      if (plain[index].is_leaf()) {
        add_leaf(plain[index].payload);
        continue;
      }
      const double left = plain[index + 1].statistics.weight;
      const double share = left / (left + plain[plain[index].right].statistics.weight);
      add_split(share >= 0 && share <= 1 ? share : 0.5);
    }
    return most_columns_;
  }

 private:
  /// An inner node on the path, by level, with the side that is being followed.
  struct Step {
    const Node* child;
    double share = 1;
    double reach = 1;  ///< The product of the shares above it.
    double cover = 1;
    std::uint32_t branch = 0;
    std::uint32_t column = 0;
    std::uint32_t earlier_level = 0;
    std::size_t columns = 0;  ///< Distinct ones, so far.
    std::size_t left_terms = 0;
    std::size_t right_terms = 0;
  };

  /// A finished subtree's expectation in one output.
  struct Term {
    std::uint32_t output;
    std::uint32_t slot;
    double constant;
  };

  void add_split(double left_share) {
    const Step parent = path_.back();
    const auto level = static_cast<std::uint32_t>(path_.size());
    const std::uint32_t column = column_at(tree_, shape_, *parent.child);
    const std::uint32_t earlier_level = std::exchange(latest_[column], level);
    const Step earlier = path_[earlier_level];
    const double cover = earlier.cover * earlier.share;
    made_.splits.push_back(
        {*parent.child, column, parent.branch, earlier.branch, 0, left_share, cover});
    path_.push_back({left_child(tree_, shape_, parent.child), left_share,
                     parent.reach * parent.share, cover, 2 * level, column, earlier_level,
                     parent.columns + (earlier_level == 0 ? 1 : 0), terms_.size()});
    made_.splits.back().end_merge = static_cast<std::uint32_t>(made_.merges.size());
    made_.levels = std::max(made_.levels, path_.size());
    most_columns_ = std::max(most_columns_, path_.back().columns);
  }

  void add_leaf(std::uint32_t payload) {
    const double reach = path_.back().reach * path_.back().share;
    game_.read_leaf(tree_, payload, [&](std::size_t output, double value) {
      made_.expected[output] += reach * value;
      if (game_.is_computed(output))
        terms_.push_back({static_cast<std::uint32_t>(output), 0, value});
    });
    if (made_.splits.empty()) return;
    for (; path_.back().branch % 2 == 1; path_.pop_back()) close(path_.back());
    made_.splits.back().end_merge = static_cast<std::uint32_t>(made_.merges.size());
    Step& turning = path_.back();
    ++turning.child;
    ++turning.branch;
    turning.share = 1 - turning.share;
    turning.right_terms = terms_.size();
  }

  /// Replaces the children's terms, which ascend by output, by the node's.
  void close(const Step& step) {
    latest_[step.column] = step.earlier_level;
    const std::size_t end = terms_.size();
    for (std::size_t left = step.left_terms, right = step.right_terms;
         left < step.right_terms || right < end;) {
      const std::uint32_t left_output = left < step.right_terms ? terms_[left].output : ~0U;
      const std::uint32_t right_output = right < end ? terms_[right].output : ~0U;
      const Term absent{std::min(left_output, right_output), 0, 0};
      const Term first = left_output == absent.output ? terms_[left++] : absent;
      const Term second = right_output == absent.output ? terms_[right++] : absent;
      const std::uint32_t result = result_slot(first.slot, second.slot);
      made_.merges.push_back({step.branch / 2, absent.output, first.slot, second.slot, result,
                              first.constant, second.constant});
      terms_.push_back({absent.output, result, 0});
    }
    terms_.erase(terms_.begin() + static_cast<std::ptrdiff_t>(step.left_terms),
                 terms_.begin() + static_cast<std::ptrdiff_t>(end));
  }

  std::uint32_t result_slot(std::uint32_t left, std::uint32_t right) {
    if (left != 0 && right != 0) free_slots_.push_back(right);
    if (left != 0 || right != 0) return left != 0 ? left : right;
    if (free_slots_.empty()) return static_cast<std::uint32_t>(made_.slots++);
    const std::uint32_t slot = free_slots_.back();
    free_slots_.pop_back();
    return slot;
  }

  const ShapGame& game_;
  const Tree& tree_;
  const Shape& shape_;
  ShapTree& made_;
  std::vector<Step> path_;
  std::vector<std::uint32_t> latest_;  ///< By column, the deepest level on the path that reads it.
  std::vector<Term> terms_;
  std::vector<std::uint32_t> free_slots_;
  std::size_t most_columns_ = 0;
};

}  // namespace

/// Newton's method on the Legendre polynomial.
Quadrature::Quadrature(std::size_t size) {
  const auto degree = static_cast<double>(size);
  for (std::size_t index = 0; index < size; ++index) {
    double x =
        rough_cosine(3.141592653589793 * (static_cast<double>(index) + 0.75) / (degree + 0.5));
    double slope = 1;
    for (int step = 0; step < 8; ++step) {
      double value = 1;
      double lower = 0;
      for (std::size_t order = 1; order <= size; ++order) {
        const auto k = static_cast<double>(order);
        lower = std::exchange(value, ((2 * k - 1) * x * value - (k - 1) * lower) / k);
      }
      slope = degree * (x * value - lower) / (x * x - 1);
      x -= value / slope;
    }
    points.push_back((1 - x) / 2);
    weights.push_back(1 / ((1 - x * x) * slope * slope));
  }
}

/// Half of d columns is exact. But the integrand is a mean of leaves under d coin tosses, so at a
/// complex t it is at most (|t| + |1 - t|)^d times the range of the leaves. By Bernstein's ellipse,
/// m points then err by about exp(-2 m^2 / d) of that range, which is 6e-19 once m^2 is 21 d.
std::size_t Quadrature::points_for(std::size_t columns) {
  const double enough = std::ceil(std::sqrt(21 * static_cast<double>(columns)));
  return std::min(divide_up<std::size_t>(columns, 2), static_cast<std::size_t>(enough));
}

ShapTree::ShapTree(const ShapGame& game, std::size_t index) : expected(game.width()) {
  const std::size_t columns = ShapTreeWriter(game, game.forest().tree(index), *this).run();
  quadrature = Quadrature(Quadrature::points_for(columns));
}

std::size_t ShapTree::bytes() const {
  return sizeof(ShapTree) + splits.capacity() * sizeof(ShapSplit) +
         merges.capacity() * sizeof(ShapMerge) +
         (expected.size() + 2 * quadrature.points.capacity()) * sizeof(double);
}

}  // namespace bagwood
