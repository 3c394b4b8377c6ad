#include <algorithm>
#include <cmath>
#include <map>

#include "bagwood/explain.hpp"
#include "explain/shap_tree.hpp"
#include "model/leaves.hpp"
#include "model/split_condition.hpp"
#include "model/unpack.hpp"
#include "score/average.hpp"
#include "score/keys.hpp"

namespace bagwood {
namespace {

/// For a first guess, from 0 to pi. The platform's own may differ in its last bit.
double rough_cosine(double angle) {
  double sum = 1;
  for (int term = 30; term > 0; term -= 2) sum = 1 - sum * angle * angle / (term * (term - 1));
  return sum;
}

void read_cells(ShapRows& rows) {
  constexpr std::size_t kRows = ShapRows::kRows;
  const std::size_t features = rows.shape.features;
  rows.cells.assign(round_up(rows.count, kRows) * features, 0);
  rows.totals.assign(rows.cells.size() * rows.shape.width(), 0);
  rows.are_exact = true;
  for (std::size_t row = 0; row < rows.count; ++row) {
    refuse_infinity(rows.table, rows.first + row);
    for (std::size_t feature = 0; feature < features; ++feature) {
      const Number value = number_at(rows.table, rows.first + row, feature);
      double& cell = rows.cells[(row / kRows * features + feature) * kRows + row % kRows];
      cell = rows.shape.rounds_to_float ? static_cast<float>(value.high) : value.high;
      if (const auto* own = categorical(rows.shape, feature)) cell = own->number_of(value);
      rows.are_exact = rows.are_exact && value.low == 0;
    }
  }
}

void write_means(const ShapRows& rows, std::size_t trees, double* values) {
  constexpr std::size_t kRows = ShapRows::kRows;
  const std::size_t size = rows.shape.features * rows.shape.width();
  for (std::size_t row = 0; row < rows.count; ++row) {
    double* own = values + (rows.first + row) * size;
    const double* totals = &rows.totals[row / kRows * size * kRows + row % kRows];
    for (std::size_t i = 0; i < size; ++i) own[i] = totals[i * kRows] / static_cast<double>(trees);
    for (std::size_t i = 0; mirrors_first_class(rows.shape) && i < size; i += 2)
      own[i] = 0 - own[i + 1];
  }
}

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

ShapTree::ShapTree(const Tree& packed, const Shape& shape, Voting voting)
    : tree(packed), expected(shape.width()) {
  struct Step {
    std::size_t node;
    double share;  ///< Of the side being followed.
    double reach;  ///< The product of all the shares above it.
    std::size_t features;
  };
  const std::vector<PlainNode> plain = unpack(tree, shape, Predictions::drop).nodes;
  const Leaves leaves(tree, shape.width());
  std::vector<Step> path;
  std::vector<std::uint32_t> latest(shape.features, ShapNode::kNone);  // As depths on the path.
  nodes.resize(plain.size());
  for (std::size_t index = 0; index < plain.size(); ++index) {
    ShapNode& node = nodes[index];
    node.depth = static_cast<std::uint32_t>(path.size());
    const double reach = path.empty() ? 1 : path.back().reach * path.back().share;
    if (!plain[index].is_leaf()) {
      node.condition = plain[index].condition;
      const double left = plain[index + 1].statistics.weight;
      const double share = left / (left + plain[plain[index].right].statistics.weight);
      node.left_share = share >= 0 && share <= 1 ? share : 0.5;
      node.earlier = std::exchange(latest[node.condition.feature], node.depth);
      const bool is_new = node.earlier == ShapNode::kNone;
      if (!is_new) node.cover = nodes[path[node.earlier].node].cover * path[node.earlier].share;
      path.push_back(
          {index, node.left_share, reach, (path.empty() ? 0 : path.back().features) + is_new});
      most_features = std::max(most_features, path.back().features);
      depth = std::max(depth, path.size());
      continue;
    }
    node.is_leaf = true;
    node.first_share = static_cast<std::uint32_t>(shares.size());
    const auto add = [&](std::size_t column, double value) {
      expected[column] += reach * value;
      if (value != 0 && !(column == 0 && mirrors_first_class(shape))) {
        shares.push_back({static_cast<std::uint32_t>(column), value});
      }
    };
    if (voting == Voting::hard) {
      read_votes(leaves, shape, plain[index].payload, [&](std::size_t column) { add(column, 1); });
    } else {
      leaves.read(plain[index].payload, add);
    }
    node.end_share = static_cast<std::uint32_t>(shares.size());
    for (; !path.empty() && plain[path.back().node].right != index + 1; path.pop_back()) {
      latest[nodes[path.back().node].condition.feature] = nodes[path.back().node].earlier;
    }
    if (!path.empty()) path.back().share = 1 - path.back().share;
  }
}

void shap_values(const Forest& forest, const Table& features, double* values, Voting voting,
                 const Execution& execution) {
  check_table(forest, features);
  check_voting(forest, voting);
  const std::size_t rows = features.rows();
  if (rows == 0) return;
  const Shape& shape = forest.shape();
  const double nodes = static_cast<double>(forest.size() * forest.tree(0).nodes.size);
  const std::size_t threads = threads_for(2 * nodes * static_cast<double>(rows), execution);

  // Each chunk unpacks every tree, so chunks are as large as memory and the threads allow.
  const std::size_t fitting = (std::size_t{1} << 22) / (shape.features * (shape.width() + 1));
  const std::size_t most_rows = std::clamp<std::size_t>(fitting, ShapRows::kRows, 2048);
  const std::size_t even =
      divide_up(rows, divide_up(divide_up(rows, most_rows), threads) * threads);
  const std::size_t chunk =
      round_up<std::size_t>(even, even > ShapRows::kRows ? ShapRows::kRows : 4);
  const auto add_shap_values = BAGWOOD_KERNEL(add_shap_values);
  run_parallel(divide_up(rows, chunk), threads, execution, [&](Worker& worker) {
    ShapRows own{features, shape};
    std::map<std::size_t, Quadrature> quadratures;
    for (std::size_t task = 0; worker.next(task);) {
      own.first = task * chunk;
      own.count = std::min(chunk, rows - own.first);
      read_cells(own);
      for (std::size_t index = 0; index < forest.size(); ++index) {
        const ShapTree tree(forest.tree(index), shape, voting);
        const std::size_t points = divide_up<std::size_t>(tree.most_features, 2);
        add_shap_values(tree, quadratures.try_emplace(points, points).first->second, own, worker);
      }
      write_means(own, forest.size(), values);
    }
  });
}

std::vector<double> expected_value(const Forest& forest, Voting voting,
                                   const Execution& execution) {
  check_voting(forest, voting);
  std::vector<std::vector<double>> by_tree(forest.size());
  const double nodes = static_cast<double>(forest.size() * forest.tree(0).nodes.size);
  run_parallel(forest.size(), threads_for(50 * nodes, execution), execution, [&](Worker& worker) {
    for (std::size_t index = 0; worker.next(index);) {
      by_tree[index] = ShapTree(forest.tree(index), forest.shape(), voting).expected;
    }
  });
  std::vector<double> mean(forest.shape().width());
  for (std::size_t column = 0; column < mean.size(); ++column) {
    for (const std::vector<double>& own : by_tree) mean[column] += own[column];
    mean[column] /= static_cast<double>(forest.size());
  }
  return mean;
}

}  // namespace bagwood
