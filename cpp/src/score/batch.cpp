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
  std::size_t trees_together = 1;  ///< At least.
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
      std::clamp<std::size_t>((tree_bytes > 256 << 10 ? 16 : 4) * tree_bytes, 128 << 10, 4 << 20);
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
  // Small trees go together, so that each sum is read and written once for them all. That
  // makes trees of depth 6 with 26 classes 1.35 times as fast.
  return {threads, std::min(rows, round_up(share, step)), is_small ? 4U : 1U};
}

/// One thread's way through its blocks.
class BlockWalker {
 public:
  BlockWalker(const Batch& batch, const Plan& plan, Visitor& visitor)
      : batch_(batch),
        plan_(plan),
        visitor_(visitor),
        shortcuts_(Shortcuts::if_ready(batch.forest)),
        encoder_(batch.table, batch.forest.shape()) {}

  void walk(Block block, Worker& worker) {
    const Forest& forest = batch_.forest;
    encoder_.encode(block.first, block.count);
    visitor_.begin(block);
    if (batch_.voters != nullptr) {
      for (std::size_t tree = 0; tree < forest.size(); ++tree) {
        choose_voters(batch_.voters[tree], block);
        walk_trees(block, tree, 1, false, worker);
      }
    } else {
      walk_all_trees(block, worker);
    }
    visitor_.end(block, worker);
  }

 private:
  static constexpr std::size_t kLeastWalkers = 1024;

  void choose_voters(const RowSet& voters, Block block) {
    rows_.resize(block.count);
    std::size_t count = 0;
    for (std::uint32_t row = 0; row < block.count; ++row) {
      rows_[count] = row;
      count += static_cast<std::size_t>(voters.contains(block.first + row));
    }
    rows_.resize(count);
    encoder_.choose(span_of(rows_));
  }

  void walk_all_trees(Block block, Worker& worker) {
    const std::size_t trees = batch_.forest.size();
    rows_.resize(block.count);
    std::iota(rows_.begin(), rows_.end(), 0);
    bool uses_top_nodes = shortcuts_ != nullptr && block.count >= 16;
    for (std::size_t tree = 0; tree < trees;) {
      const std::size_t before = rows_.size();
      const std::size_t end = std::min(visitor_.drop_rows(tree, rows_), trees);
      if (rows_.empty()) return;
      if (rows_.size() < before) {
        encoder_.choose(span_of(rows_));
        // The top nodes need their columns copied anew, which few trees on wide rows do not repay.
        uses_top_nodes &=
            rows_.size() >= 16 && 6 * (trees - tree) > batch_.forest.shape().split_features();
      }
      while (tree < end) {
        const std::size_t count = std::min(trees_together(), end - tree);
        walk_trees(block, tree, count, uses_top_nodes, worker);
        tree += count;
      }
    }
  }

  void walk_trees(Block block, std::size_t first, std::size_t count, bool uses_top_nodes,
                  Worker& worker) {
    encoder_.rank_for(batch_.forest.tree(first));
    const Walk walk{batch_.forest,  encoder_,
                    span_of(rows_), first,
                    count,          uses_top_nodes ? shortcuts_->top_nodes.data() : nullptr};
    find_leaves_(walk, leaves_.reserve(std::max(count * rows_.size(), kLeastWalkers)));
    visitor_.arrive_together({first, count, block, walk.rows, leaves_.data()});
    worker.check();
  }

  /// Few rows go through several trees at once, so that there are always enough walkers.
  std::size_t trees_together() const {
    const Shape& shape = batch_.forest.shape();
    if (shape.categories && shape.categories->any_ranked) return 1;
    const std::size_t least = plan_.trees_together;
    return std::max(least, kLeastWalkers / rows_.size() / least * least);
  }

  const Batch& batch_;
  const Plan& plan_;
  Visitor& visitor_;
  const Shortcuts* shortcuts_;
  RowEncoder encoder_;
  decltype(&baseline::find_leaves) find_leaves_ = BAGWOOD_KERNEL(find_leaves);
  std::vector<std::uint32_t> rows_;  ///< Those that walk, numbered from the block's first.
  Buffer<const Node*> leaves_;
};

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
  check_table(batch.forest, batch.table);
  const std::size_t rows = batch.table.rows();
  if (rows == 0) return;
  const Plan plan = plan_blocks(batch, execution);
  warm_up(batch.forest);
  run_parallel(divide_up(rows, plan.block_rows), plan.threads, execution, [&](Worker& worker) {
    const std::unique_ptr<Visitor> visitor = make_visitor();
    BlockWalker walker(batch, plan, *visitor);
    for (std::size_t index = 0; worker.next(index);) {
      const std::size_t first = index * plan.block_rows;
      walker.walk({first, std::min(plan.block_rows, rows - first)}, worker);
    }
  });
}

}  // namespace bagwood
