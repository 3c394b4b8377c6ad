#include "score/batch.hpp"

#include <algorithm>
#include <numeric>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "base/parallel.hpp"
#include "model/categories.hpp"
#include "score/shortcuts.hpp"
#include "score/walk.hpp"

namespace bagwood {
namespace {

struct Plan {
  std::size_t threads;
  std::size_t block_rows;
  std::size_t trees_together = 1;
};

/// A tree is loaded once a block, and the block is read once a tree. So a block fits the cache,
/// unless the trees are so large that loading them costs more.
Plan plan_blocks(const Batch& batch, const Execution& execution) {
  const Forest& forest = batch.forest;
  const Table& table = batch.table;
  const std::size_t rows = table.rows();
  const double cells = table.is_sparse() ? 0 : static_cast<double>(table.columns());
  const std::size_t sums = std::min<std::size_t>(forest.shape().width(), 64);
  const double per_tree =
      1 + std::min(forest.tree(0).header().depth, 40U) * 0.75 + static_cast<double>(sums) * 0.2;
  const double per_row = cells + per_tree * static_cast<double>(forest.size());
  const std::size_t threads = threads_for(per_row * static_cast<double>(rows), execution);
  if (batch.block_rows > 0) return {threads, batch.block_rows};
  const std::size_t tree_bytes = forest.tree(0).header().block_size();
  const bool is_small = tree_bytes <= 16 << 10;
  const std::size_t block_bytes =
      std::clamp<std::size_t>((tree_bytes > 256 << 10 ? 16 : 4) * tree_bytes, 128 << 10, 16 << 20);
  const std::size_t row_bytes =
      (forest.shape().categories ? 8 : 4) * forest.shape().split_features() +
      (is_small ? 8 * sums + 8 : 16);
  const std::size_t tile = row_bytes <= 512 << 10 ? RowEncoder::kTileRows : 4;
  const std::size_t least_rows = row_bytes <= 4 << 10 ? 2 * tile : tile;
  const std::size_t most_rows =
      std::min(std::max(block_bytes / row_bytes, least_rows), batch.most_rows);
  const std::size_t blocks = divide_up(divide_up(rows, most_rows), threads) * threads;
  const std::size_t share = divide_up(rows, blocks);
  // Whole tiles would leave the threads of a small batch with uneven shares.
  const std::size_t step =
      blocks == threads && share < 8 * tile ? divide_up<std::size_t>(tile, 4) : tile;
  const std::size_t block_rows = std::min(rows, round_up(share, step));

  // Few rows go through several trees at once, so that there are always enough walkers. Small trees
  // do too, so that each sum is read and written once for them all.
  const std::size_t together = is_small ? 4 : 1;
  return {threads, block_rows, std::max(together, 1024 / block_rows / together * together)};
}

}  // namespace

void check_table(const Forest& forest, const Table& table) {
  require<InvalidData>(table.columns() == forest.shape().features, "X has ", table.columns(),
                       " features, but the model is expecting ", forest.shape().features,
                       " features as input");
  require<InvalidData>(table.layout() != Table::Layout::sparse_columns,
                       "Scoring reads a sparse X by rows (CSR)");
  require<InvalidData>(!table.is_sparse() || !forest.shape().categories,
                       "Categorical features not supported with sparse inputs");
  require<InvalidData>(!table.is_sparse() || !forest.shape().derived,
                       "A forest with calendar parts or oblique splits needs a dense X");
}

void walk_batch(const Batch& batch, const Execution& execution,
                const std::function<std::unique_ptr<Visitor>()>& make_visitor) {
  const Forest& forest = batch.forest;
  const Table& table = batch.table;
  const RowSet* voters = batch.voters;
  check_table(forest, table);
  if (table.rows() == 0) return;
  const Plan plan = plan_blocks(batch, execution);
  const Shortcuts* shortcuts = Shortcuts::of(forest);
  const bool uses_top_nodes = shortcuts != nullptr && voters == nullptr && plan.block_rows >= 16;
  const auto find_leaves = BAGWOOD_KERNEL(find_leaves);

  const bool has_orders = forest.shape().categories && forest.shape().categories->any_ranked;
  const std::size_t group =
      voters != nullptr || has_orders ? 1 : std::min(forest.size(), plan.trees_together);
  const std::size_t blocks = divide_up(table.rows(), plan.block_rows);
  run_parallel(blocks, plan.threads, execution, [&](Worker& worker) {
    const std::unique_ptr<Visitor> visitor = make_visitor();
    RowEncoder encoder(table, forest.shape());
    std::vector<std::uint32_t> rows(plan.block_rows);
    std::iota(rows.begin(), rows.end(), 0);
    const Buffer<const Node*> leaves(group * plan.block_rows);
    for (std::size_t index = 0; worker.next(index);) {
      const std::size_t first = index * plan.block_rows;
      const Block block{first, std::min(plan.block_rows, table.rows() - first)};
      encoder.encode(block.first, block.count);
      visitor->begin(block);
      for (std::size_t tree = 0; tree < forest.size(); tree += group) {
        std::size_t walking = voters != nullptr ? 0 : block.count;
        for (std::uint32_t row = 0; voters != nullptr && row < block.count; ++row) {
          rows[walking] = row;
          walking += static_cast<std::size_t>(voters[tree].contains(first + row));
        }
        encoder.rank_for(forest.tree(tree));
        const Walk walk{forest,
                        encoder,
                        {rows.data(), walking},
                        tree,
                        std::min(group, forest.size() - tree),
                        uses_top_nodes ? shortcuts->top_nodes.data() : nullptr};
        find_leaves(walk, leaves.data());
        visitor->arrive_together({tree, walk.trees, block, walk.rows, leaves.data()});
        worker.check();
      }
      visitor->end(block, worker);
    }
  });
}

}  // namespace bagwood
