// SHAP values against a background: sharing out the rows, and gathering the kernel's sums.

#include <algorithm>

#include "bagwood/error.hpp"
#include "bagwood/explain.hpp"
#include "base/check.hpp"
#include "explain/background_walk.hpp"
#include "score/average.hpp"

namespace bagwood {
namespace {

void check_background(const Forest& forest, const Table& background) {
  check_table(forest, background);
  require<InvalidData>(background.rows() > 0, "The background needs at least one row");
}

/// The rows in a block. Their travellers, for every level of a tree, and their sums must fit.
std::size_t block_rows(const ShapGame& game, std::size_t depth, std::size_t rows,
                       std::size_t threads) {
  const std::size_t per_row =
      game.width() * BackgroundBlock::stride(game.forest().shape()) + 4 * depth;
  const std::size_t most =
      std::clamp<std::size_t>((std::size_t{1} << 21) / per_row, 1, BackgroundBlock::kMostRows);
  return divide_up(rows, divide_up(divide_up(rows, most), threads) * threads);
}

/// Adds up the leaves of each block of rows.
class LeafSummer final : public Visitor {
 public:
  static constexpr std::size_t kBlockRows = 256;

  LeafSummer(const ShapGame& game, std::vector<double>& by_block)
      : adder_(game.forest(), game.voting()), width_(game.width()), by_block_(by_block) {}

  void arrive(const Arrivals& arrivals) override {
    adder_.add(arrivals, &by_block_[arrivals.block.first / kBlockRows * width_], 0);
  }

 private:
  LeafAdder adder_;
  std::size_t width_;
  std::vector<double>& by_block_;
};

}  // namespace

void shap_values(const Forest& forest, const Table& features, const Table& background,
                 double* values, Voting voting, const Execution& execution) {
  const ShapGame game(forest, voting, "shap_values");
  check_table(forest, features);
  check_background(forest, background);
  const Shape& shape = forest.shape();
  const std::size_t rows = features.rows();
  if (rows == 0) return;
  const std::size_t width = game.width();
  const std::size_t stride = BackgroundBlock::stride(shape);
  const double pairs = static_cast<double>(rows) * static_cast<double>(background.rows());
  const std::size_t threads =
      threads_for(100 * pairs * static_cast<double>(forest.size()), execution);
  const std::size_t depth = checked_depth(forest, execution);
  const std::size_t block = block_rows(game, depth, rows, threads);
  const std::size_t step =
      std::min(BackgroundBlock::kMostBackground, RowSplitter::most_rows(shape));

  const auto add_background_values = BAGWOOD_KERNEL(add_background_values);
  run_parallel(divide_up(rows, block), threads, execution, [&](Worker& worker) {
    RowSplitter own(features, shape);
    RowSplitter others(background, shape);
    std::vector<double> sums;
    for (std::size_t task = 0; worker.next(task);) {
      own.encode(task * block, std::min(block, rows - task * block));
      sums.assign(own.size() * width * stride, 0);
      for (std::size_t first = 0; first < background.rows(); first += step) {
        others.encode(first, std::min(step, background.rows() - first));
        add_background_values(game, {own, others, sums.data(), depth}, worker);
        worker.check();
      }
      double* const start = values + task * block * shape.features * width;
      double* to = start;
      for (std::size_t row = 0; row < own.size(); ++row) {
        for (std::size_t column = 0; column < shape.features; ++column) {
          for (std::size_t i = 0; i < width; ++i) *to++ = sums[(row * width + i) * stride + column];
        }
      }
      game.finish_values(start, own.size() * shape.features, background.rows());
    }
  });
}

std::vector<double> expected_value(const Forest& forest, const Table& background, Voting voting,
                                   const Execution& execution) {
  const ShapGame game(forest, voting, "expected_value");
  check_background(forest, background);
  const std::size_t width = game.width();
  std::vector<double> by_block(divide_up(background.rows(), LeafSummer::kBlockRows) * width);
  walk_batch<LeafSummer>({forest, background, nullptr, LeafSummer::kBlockRows}, execution, game,
                         by_block);
  std::vector<double> sums(width);
  for (std::size_t i = 0; i < by_block.size(); ++i) sums[i % width] += by_block[i];
  return game.finish_expected(std::move(sums), background.rows());
}

}  // namespace bagwood
