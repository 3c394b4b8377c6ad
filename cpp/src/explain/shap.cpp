// Path-dependent SHAP values: sharing out the rows, and gathering the kernel's sums.

#include <algorithm>
#include <memory>

#include "bagwood/explain.hpp"
#include "explain/shap_cache.hpp"
#include "explain/shap_walk.hpp"
#include "score/batch.hpp"

namespace bagwood {
namespace {

/// The most sums that a thread keeps, unless the narrowest group of rows has more.
constexpr std::size_t kMostSums = std::size_t{1} << 22;

/// Shares each pair's interaction between its two entries, and takes it off the diagonal.
void share_interactions(double* values, std::size_t columns, std::size_t width) {
  for (std::size_t i = 0; i < columns; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      for (std::size_t output = 0; output < width; ++output) {
        const auto entry = [&](std::size_t a, std::size_t b) -> double& {
          return values[(a * columns + b) * width + output];
        };
        const double half = (entry(i, j) + entry(j, i)) / 2;
        entry(i, j) = entry(j, i) = half;
        entry(i, i) -= half;
        entry(j, j) -= half;
      }
    }
  }
}

/// `values` starts at the block's first row.
void write_values(const ShapGame& game, const ShapRows& rows, double* values) {
  const std::size_t size = rows.entries() * rows.width;
  for (std::size_t row = 0; row < rows.splitter.size(); ++row, values += size) {
    const std::size_t in_group = row % rows.group;
    const double* sums = &rows.sums[(row - in_group) * size + in_group];
    for (std::size_t i = 0; i < size; ++i) values[i] = sums[i * rows.group];
    if (rows.has_pairs) share_interactions(values, rows.columns, rows.width);
    game.finish_values(values, rows.entries());
  }
}

void explain_table(const ShapGame& game, const Table& table, bool has_pairs, double* values,
                   const Execution& execution) {
  const Forest& forest = game.forest();
  const Shape& shape = forest.shape();
  check_table(forest, table);
  const std::size_t rows = table.rows();
  if (rows == 0) return;
  const double nodes = static_cast<double>(forest.size() * forest.tree(0).nodes.size);
  const std::size_t threads = threads_for(2 * nodes * static_cast<double>(rows), execution);

  // Each block unpacks every tree, so blocks are as large as memory and the threads allow.
  const std::size_t size = shape.features * (has_pairs ? shape.features : 1) * game.width();
  const std::size_t fitting = std::min(kMostSums / size, RowSplitter::most_rows(shape));
  const std::size_t most_rows = std::clamp<std::size_t>(fitting, ShapRows::kNarrowGroup, 2048);
  const std::size_t even =
      divide_up(rows, divide_up(divide_up(rows, most_rows), threads) * threads);
  const std::size_t group =
      even > 2 * ShapRows::kNarrowGroup ? ShapRows::kWideGroup : ShapRows::kNarrowGroup;
  const std::size_t block = round_up(even, group);

  ShapCache& cache = ShapCache::of(forest);
  const auto add_shap_values = BAGWOOD_KERNEL(add_shap_values);
  run_parallel(divide_up(rows, block), threads, execution, [&](Worker& worker) {
    ShapRows own{{table, shape}, shape.features, game.width(), has_pairs, group};
    std::unique_ptr<const ShapTree> spare;
    for (std::size_t task = 0; worker.next(task);) {
      const std::size_t first = task * block;
      own.splitter.encode(first, std::min(block, rows - first));
      own.sums.assign(block * size, 0);
      for (std::size_t index = 0; index < forest.size(); ++index) {
        own.splitter.use(forest.tree(index));
        add_shap_values(cache.tree(game, index, rows <= ShapRows::kWideGroup, spare), own, worker);
      }
      write_values(game, own, values + first * size);
    }
  });
}

}  // namespace

void shap_values(const Forest& forest, const Table& features, double* values, Voting voting,
                 const Execution& execution) {
  explain_table({forest, voting, "shap_values"}, features, false, values, execution);
}

void shap_interaction_values(const Forest& forest, const Table& features, double* values,
                             Voting voting, const Execution& execution) {
  explain_table({forest, voting, "shap_interaction_values"}, features, true, values, execution);
}

std::vector<double> expected_value(const Forest& forest, Voting voting,
                                   const Execution& execution) {
  const ShapGame game(forest, voting, "expected_value");
  ShapCache& cache = ShapCache::of(forest);
  SetOnce<std::vector<double>>& stored = cache.expected(voting);
  if (stored.get() != nullptr) return *stored.get();

  std::vector<std::vector<double>> by_tree(forest.size());
  const double nodes = static_cast<double>(forest.size() * forest.tree(0).nodes.size);
  run_parallel(forest.size(), threads_for(50 * nodes, execution), execution, [&](Worker& worker) {
    std::unique_ptr<const ShapTree> spare;
    for (std::size_t index = 0; worker.next(index);) {
      by_tree[index] = cache.tree(game, index, false, spare).expected;
    }
  });
  std::vector<double> sums(game.width());
  for (const std::vector<double>& own : by_tree) {
    for (std::size_t output = 0; output < sums.size(); ++output) sums[output] += own[output];
  }
  auto made = std::make_unique<const std::vector<double>>(game.finish_expected(std::move(sums)));
  stored.offer(made);
  return *stored.get();
}

}  // namespace bagwood
