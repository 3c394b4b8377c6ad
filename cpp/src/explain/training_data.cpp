#include "explain/training_data.hpp"

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "base/parallel.hpp"
#include "model/unpack.hpp"
#include "score/average.hpp"

namespace bagwood {
namespace {

void check_draws(const TrainingData& data) {
  const std::size_t rows = data.features.rows();
  for (const Draw& draw : data.draws) {
    require<InvalidData>(!draw.sampler || draw.sampler->rows() == rows,
                         "The samples were drawn from other rows than the ", rows, " of X");
  }
  for (std::size_t row = 0; data.units != nullptr && row < rows; ++row) {
    require<InvalidData>(static_cast<std::uint32_t>(data.units[row]) < rows, "The unit of row ",
                         row, " is not a number from 0 to ", rows - 1);
  }
}

/// Gives every row a count above 0 if its unit has one.
void spread_over_units(const std::int32_t* units, std::vector<std::uint32_t>& counts,
                       std::vector<std::uint32_t>& by_unit) {
  by_unit.assign(counts.size(), 0);
  for (std::size_t row = 0; row < counts.size(); ++row) by_unit[units[row]] |= counts[row];
  for (std::size_t row = 0; row < counts.size(); ++row) counts[row] = by_unit[units[row]];
}

}  // namespace

void check_shapes(const Forest& forest, const TrainingData& data) {
  check_table(forest, data.features);
  const std::size_t rows = data.features.rows();
  const Targets& targets = data.targets;
  const Shape& shape = forest.shape();
  require<InvalidData>(
      targets.rows == rows && targets.outputs == shape.outputs &&
          targets.classes == shape.classes &&
          (shape.is_classifier() ? targets.labels != nullptr : targets.values != nullptr),
      "y does not have the rows of X and the model's outputs and classes");
  require<InvalidData>(data.draws.size() == forest.size(), "Expected a draw for each of ",
                       forest.size(), " trees, got ", data.draws.size());
  check_draws(data);
}

bool are_unequal(const double* weights, std::size_t rows) {
  if (weights == nullptr) return false;
  const double greatest = *std::max_element(weights, weights + rows);
  return std::any_of(weights, weights + rows,
                     [&](double weight) { return weight != 0 && weight != greatest; });
}

void count_rows(const TrainingData& data, std::size_t tree, std::vector<std::uint32_t>& counts) {
  const Draw& draw = data.draws[tree];
  if (draw.sampler) return draw.sampler->count(draw.member, counts);
  counts.resize(data.features.rows());
  for (std::size_t row = 0; row < counts.size(); ++row) counts[row] = is_present(data, row) ? 1 : 0;
}

std::vector<RowSet> left_out_rows(const TrainingData& data, const Execution& execution,
                                  std::size_t step) {
  check_draws(data);
  const std::size_t rows = data.features.rows();
  std::vector<std::uint8_t> is_wanted(rows);
  for (std::size_t row = 0; row < rows; row += step) is_wanted[row] = is_present(data, row) ? 1 : 0;
  std::vector<RowSet> left_out(data.draws.size());
  const double nanoseconds = 3.0 * static_cast<double>(rows * left_out.size());
  run_parallel(left_out.size(), threads_for(nanoseconds, execution), execution,
               [&](Worker& worker) {
                 std::vector<std::uint32_t> counts;
                 std::vector<std::uint32_t> by_unit;
                 for (std::size_t tree = 0; worker.next(tree);) {
                   count_rows(data, tree, counts);
                   if (data.units != nullptr) spread_over_units(data.units, counts, by_unit);
                   left_out[tree] =
                       RowSet(rows, [&](std::size_t row) { return counts[row] < is_wanted[row]; });
                 }
               });
  return left_out;
}

std::vector<std::uint32_t> first_votes(const std::vector<RowSet>& left_out, std::size_t rows) {
  std::vector<std::uint32_t> first(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    while (first[row] < left_out.size() && !left_out[first[row]].contains(row)) ++first[row];
  }
  return first;
}

void predict_out_of_bag(const Forest& forest, const TrainingData& data, double* predictions,
                        Voting voting, const Execution& execution) {
  require<InvalidData>(data.draws.size() == forest.size(), "Expected a draw for each of ",
                       forest.size(), " trees, got ", data.draws.size());
  const std::vector<RowSet> voters = left_out_rows(data, execution);
  average_trees({forest, data.features, voters.data()}, predictions, voting, execution);
}

TreeByTree::TreeByTree(const Forest& forest, const Table& table)
    : find_leaves_(BAGWOOD_KERNEL(find_leaves)),
      forest_(forest),
      encoder_(table, forest.shape()),
      block_rows_(std::max<std::size_t>((std::size_t{1} << 22) / (table.columns() + 1), 16)) {}

Walk TreeByTree::start_block(std::size_t tree, const std::vector<std::uint32_t>& rows,
                             std::size_t index) {
  const std::size_t first = rows[index] / block_rows_ * block_rows_;
  if (encoder_.rows().count == 0 || encoder_.rows().first != first) {
    encoder_.encode(first, std::min(block_rows_, encoder_.table().rows() - first));
  }
  encoder_.rank_for(forest_.tree(tree));
  in_block_.clear();
  for (; index < rows.size() && rows[index] < first + block_rows_ && in_block_.size() < 1 << 18;
       ++index) {
    in_block_.push_back(static_cast<std::uint32_t>(rows[index] - first));
  }
  leaves_.resize(in_block_.size());
  return {forest_, encoder_, span_of(in_block_), tree};
}

void check_training_data(const Forest& forest, const TrainingData& data,
                         const Execution& execution) {
  check_shapes(forest, data);
  const std::size_t trees = std::min<std::size_t>(forest.size(), 8);
  const double nanoseconds = 50.0 * static_cast<double>(trees * data.features.rows());
  run_parallel(trees, threads_for(nanoseconds, execution), execution, [&](Worker& worker) {
    TreeByTree walker(forest, data.features);
    std::vector<std::uint32_t> counts;
    for (std::size_t task = 0; worker.next(task);) {
      // From the first tree to the last, since merged models and warm starts can mix data.
      const std::size_t index = task * (forest.size() - 1) / std::max<std::size_t>(trees - 1, 1);
      const Tree& tree = forest.tree(index);
      count_rows(data, index, counts);
      std::vector<std::uint32_t> drawn;
      for (std::uint32_t row = 0; row < counts.size(); ++row) {
        if (counts[row] > 0) drawn.push_back(row);
      }
      const std::vector<std::uint32_t> numbers = preorder_numbers(tree, forest.shape());
      std::vector<PlainNode> nodes = unpack(tree, forest.shape(), Predictions::drop).nodes;
      walker.walk(index, drawn, [&](const Walk& walk, const Node* const* leaves, std::size_t) {
        for (std::size_t i = 0; i < walk.rows.size; ++i) {
          --nodes[numbers[leaves[i] - tree.nodes.data]].statistics.rows;
        }
        worker.check();
      });
      const auto differs = [](const PlainNode& node) {
        return node.is_leaf() && node.statistics.rows != 0;
      };
      require<InvalidData>(
          std::none_of(nodes.begin(), nodes.end(), differs),
          "This is not the training data: X, with these weights and groups, does not "
          "fill the leaves of tree ",
          index, " as that did");
    }
  });
}

}  // namespace bagwood
