#include "score/batch.hpp"

#include <algorithm>
#include <numeric>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "base/parallel.hpp"
#include "model/unfold.hpp"
#include "score/walk.hpp"

namespace bagwood {
namespace {

/// The leaves that some rows of a block reached in one tree.
struct Arrivals {
  std::size_t tree;
  std::size_t first_row;
  Span<std::uint32_t> rows;  ///< Numbered from first_row.
  const Node* const* leaves;
};

struct Plan {
  std::size_t threads;
  std::size_t block_rows;
};

/// A tree is loaded once a block, and the block is read once a tree. So a block fits the cache,
/// unless the trees are so large that loading them costs more.
Plan plan_blocks(const Forest& forest, const Table& table, const Execution& execution) {
  const std::size_t rows = table.rows();
  const double cells = table.is_sparse() ? 0 : static_cast<double>(table.columns());
  const double per_row = cells + 25.0 * static_cast<double>(forest.size());
  const std::size_t threads = threads_for(per_row * static_cast<double>(rows), execution);
  const std::size_t tree_bytes = forest.tree(0).header().block_size();
  const std::size_t block_bytes =
      std::clamp<std::size_t>((tree_bytes > 256 << 10 ? 16 : 4) * tree_bytes, 128 << 10, 16 << 20);
  const std::size_t row_bytes = 4 * table.columns() + 16;
  const std::size_t tile = row_bytes <= 512 << 10 ? StagedColumns::kTileRows : 4;
  const std::size_t most_rows = std::clamp<std::size_t>(block_bytes / row_bytes, tile, 1 << 16);
  const std::size_t blocks = divide_up(divide_up(rows, most_rows), threads) * threads;
  return {threads, std::min(rows, round_up(divide_up(rows, blocks), tile))};
}

/// None where reading them from the trees would take longer than they save.
std::vector<Crown> make_crowns(const Forest& forest, const Table& table, const Plan& plan) {
  std::vector<Crown> crowns;
  if (table.rows() < 96 || plan.block_rows < StagedColumns::kTileRows) return crowns;
  crowns.reserve(forest.size());
  for (std::size_t tree = 0; tree < forest.size(); ++tree) {
    crowns.emplace_back(forest.tree(tree), forest.shape());
  }
  return crowns;
}

/// Sends every row through every tree, or through those that `voters` names. For each block of
/// rows it calls begin(first, count), then arrive(Arrivals) tree by tree, then end(first, count).
template <class Begin, class Arrive, class End>
void walk_blocks(const Forest& forest, const Table& table, const RowSet* voters,
                 const Execution& execution, const Begin& begin, const Arrive& arrive,
                 const End& end) {
  require<InvalidData>(table.columns() == forest.shape().features, "X has ", table.columns(),
                       " features, but the model is expecting ", forest.shape().features,
                       " features as input");
  require<InvalidData>(table.layout() != Table::Layout::sparse_columns,
                       "Scoring reads a sparse X by rows (CSR)");
  if (table.rows() == 0) return;
  const Plan plan = plan_blocks(forest, table, execution);
  const auto crowns = voters == nullptr ? make_crowns(forest, table, plan) : std::vector<Crown>();
  const auto find_leaves = BAGWOOD_KERNEL(find_leaves);

  run_parallel(
      divide_up(table.rows(), plan.block_rows), plan.threads, execution, [&](Worker& worker) {
        // Few rows go through several trees at once, so that there are always enough walkers.
        const std::size_t group =
            voters != nullptr ? 1
                              : std::clamp<std::size_t>(1024 / plan.block_rows, 1, forest.size());
        Stager stager(table);
        StagedColumns columns;
        std::vector<std::uint32_t> rows(plan.block_rows);
        std::iota(rows.begin(), rows.end(), 0);
        const Buffer<const Node*> leaves(group * plan.block_rows);
        for (std::size_t block = 0; worker.next(block);) {
          const std::size_t first = block * plan.block_rows;
          const std::size_t count = std::min(plan.block_rows, table.rows() - first);
          const StagedRows staged = stager.stage(first, count);
          if (!crowns.empty()) columns.reset(staged);
          begin(first, count);
          for (std::size_t tree = 0; tree < forest.size(); tree += group) {
            std::size_t walking = voters != nullptr ? 0 : count;
            for (std::uint32_t row = 0; voters != nullptr && row < count; ++row) {
              rows[walking] = row;
              walking += static_cast<std::size_t>(voters[tree].contains(first + row));
            }
            const Walk walk{forest,
                            table,
                            staged,
                            {rows.data(), walking},
                            tree,
                            std::min(group, forest.size() - tree),
                            crowns.empty() ? nullptr : crowns.data(),
                            columns};
            find_leaves(walk, leaves.data());
            for (std::size_t i = 0; i < walk.trees; ++i) {
              arrive(Arrivals{tree + i, first, walk.rows, leaves.data() + i * walking});
            }
            worker.check();
          }
          end(first, count);
        }
      });
}

void nothing(std::size_t /*first*/, std::size_t /*count*/) {}

/// Adds each leaf's prediction to its row of `sums`, whose rows are `stride` apart.
void add_leaves(const Forest& forest, const Arrivals& arrivals, double* sums, std::size_t stride) {
  const std::size_t width = forest.shape().width();
  const auto add = [&](const Leaves& leaves) {
    for (std::size_t i = 0; i < arrivals.rows.size; ++i) {
      double* sum = sums + arrivals.rows[i] * stride;
      leaves.read(arrivals.leaves[i]->payload,
                  [&](std::size_t column, double value) { sum[column] += value; });
    }
  };
  // The usual shapes get loops with constant bounds.
  const Tree& tree = forest.tree(arrivals.tree);
  if (!has_dense_leaves(forest.shape())) return add({tree, width, false});
  if (width == 1) return add({tree, 1, true});
  if (width == 2) return add({tree, 2, true});
  add({tree, width, true});
}

/// Adds a vote for each output's most probable class; a tie goes to the first.
void add_votes(const Forest& forest, const Arrivals& arrivals, double* sums) {
  const Shape& shape = forest.shape();
  const std::size_t width = shape.width();
  const Leaves leaves(forest.tree(arrivals.tree), width, has_dense_leaves(shape));
  for (std::size_t i = 0; i < arrivals.rows.size; ++i) {
    double* votes = sums + arrivals.rows[i] * width;
    std::size_t output = 0;
    std::size_t output_end = shape.classes[0];
    std::size_t favourite = 0;
    double greatest = -1;
    leaves.read(arrivals.leaves[i]->payload, [&](std::size_t column, double probability) {
      if (column >= output_end) {
        votes[favourite] += 1;
        greatest = -1;
        while (column >= output_end) output_end += shape.classes[++output];
      }
      if (probability > greatest) favourite = column;
      greatest = std::max(greatest, probability);
    });
    votes[favourite] += 1;
  }
}

}  // namespace

void average_trees(const Forest& forest, const Table& table, const RowSet* voters,
                   double* predictions, Voting voting, const Execution& execution) {
  require<InvalidOption>(voting == Voting::soft || forest.shape().is_classifier(),
                         "The 'voting' parameter can be hard only for a classifier");
  const std::size_t width = forest.shape().width();
  std::vector<std::uint32_t> votes(voters != nullptr ? table.rows() : 0);
  walk_blocks(
      forest, table, voters, execution,
      [&](std::size_t first, std::size_t count) {
        std::fill_n(predictions + first * width, count * width, 0.0);
      },
      [&](const Arrivals& arrivals) {
        double* sums = predictions + arrivals.first_row * width;
        if (voting == Voting::soft) {
          add_leaves(forest, arrivals, sums, width);
        } else {
          add_votes(forest, arrivals, sums);
        }
        if (voters == nullptr) return;
        for (const std::uint32_t row : arrivals.rows) ++votes[arrivals.first_row + row];
      },
      [&](std::size_t first, std::size_t count) {
        for (std::size_t row = first; row < first + count; ++row) {
          const auto trees = static_cast<double>(voters != nullptr ? votes[row] : forest.size());
          for (std::size_t column = 0; column < width; ++column) {
            predictions[row * width + column] /= trees;
          }
        }
      });
}

void predict(const Forest& forest, const Table& features, double* predictions, Voting voting,
             const Execution& execution) {
  average_trees(forest, features, nullptr, predictions, voting, execution);
}

void predict_members(const Forest& forest, const Table& features, double* predictions,
                     const Execution& execution) {
  const std::size_t width = forest.shape().width();
  const std::size_t stride = forest.size() * width;
  walk_blocks(
      forest, features, nullptr, execution,
      [&](std::size_t first, std::size_t count) {
        std::fill_n(predictions + first * stride, count * stride, 0.0);
      },
      [&](const Arrivals& arrivals) {
        add_leaves(forest, arrivals,
                   predictions + arrivals.first_row * stride + arrivals.tree * width, stride);
      },
      nothing);
}

void apply(const Forest& forest, const Table& features, std::int64_t* leaves,
           const Execution& execution) {
  std::vector<std::vector<std::uint32_t>> numbers(forest.size());
  const double nanoseconds = 5.0 * static_cast<double>(forest.size() * forest.tree(0).nodes.size);
  run_parallel(forest.size(), threads_for(nanoseconds, execution), execution, [&](Worker& worker) {
    for (std::size_t tree = 0; worker.next(tree);) {
      numbers[tree] = preorder_numbers(forest.tree(tree), forest.shape());
    }
  });
  walk_blocks(
      forest, features, nullptr, execution, nothing,
      [&](const Arrivals& arrivals) {
        const Node* root = forest.tree(arrivals.tree).nodes.data;
        std::int64_t* column = leaves + arrivals.first_row * forest.size() + arrivals.tree;
        for (std::size_t i = 0; i < arrivals.rows.size; ++i) {
          column[i * forest.size()] = numbers[arrivals.tree][arrivals.leaves[i] - root];
        }
      },
      nothing);
}

}  // namespace bagwood
