#include "strategies/leaf_rule.hpp"

#include <numeric>

#include "base/parallel.hpp"
#include "data/sparse_rows.hpp"
#include "explain/training_data.hpp"
#include "model/unpack.hpp"

namespace bagwood {
namespace {

/// One thread's means of sorting rows by leaf.
class LeafSorter {
 public:
  LeafSorter(const Forest& forest, const Table& table, Worker& worker)
      : forest_(forest), walker_(forest, table), worker_(worker) {}

  /// Fills in the rest from `leaves.counts`.
  void sort(std::size_t tree, LeafRows& leaves) {
    chosen_.resize(leaves.counts.size());
    std::size_t size = 0;
    for (std::uint32_t row = 0; row < leaves.counts.size(); ++row) {
      chosen_[size] = row;
      size += static_cast<std::size_t>(leaves.counts[row] > 0);
    }
    chosen_.resize(size);
    payloads_.resize(size);
    walker_.walk(tree, chosen_, [&](const Walk& walk, const Node* const* found, std::size_t first) {
      for (std::size_t i = 0; i < walk.rows.size; ++i) payloads_[first + i] = found[i]->payload;
      worker_.check();
    });

    std::vector<std::uint32_t>& starts = leaves.starts;
    starts.assign(forest_.tree(tree).values.size / forest_.shape().width() + 1, 0);
    for (const std::uint32_t payload : payloads_) ++starts[payload];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    leaves.rows.resize(size);
    for (std::size_t i = size; i-- > 0;) leaves.rows[--starts[payloads_[i]]] = chosen_[i];
  }

 private:
  const Forest& forest_;
  TreeByTree walker_;
  Worker& worker_;
  std::vector<std::uint32_t> chosen_;
  std::vector<std::uint32_t> payloads_;
};

/// Gives each inner node its children's rows, and returns what stands in for each node: itself, or
/// the one descendant under which all its rows are.
std::vector<std::size_t> skip_empty_sides(std::vector<PlainNode>& nodes) {
  std::vector<std::size_t> stand_ins(nodes.size());
  for (std::size_t index = nodes.size(); index-- > 0;) {
    PlainNode& node = nodes[index];
    stand_ins[index] = index;
    if (node.is_leaf()) continue;
    const std::int64_t left = nodes[index + 1].statistics.rows;
    const std::int64_t right = nodes[node.right].statistics.rows;
    node.statistics.rows = left + right;
    if (left == 0 || right == 0) stand_ins[index] = stand_ins[left == 0 ? node.right : index + 1];
  }
  return stand_ins;
}

}  // namespace

Forest fill_leaves(const Forest& forest, const Table& table, LeafRule& rule,
                   const Execution& execution) {
  if (table.layout() == Table::Layout::sparse_columns) {
    return fill_leaves(forest, SparseRows(table).table(), rule, execution);
  }
  check_table(forest, table);
  std::vector<std::shared_ptr<const Tree>> trees = forest.trees();
  const double nanoseconds = 30.0 * static_cast<double>(forest.size() * table.rows());
  run_parallel(forest.size(), threads_for(nanoseconds, execution), execution, [&](Worker& worker) {
    LeafSorter sorter(forest, table, worker);
    LeafRows leaves;
    for (std::size_t tree = 0; worker.next(tree);) {
      rule.choose_rows(tree, leaves.counts);
      sorter.sort(tree, leaves);
      if (auto filled = rule.fill(tree, leaves)) trees[tree] = std::move(filled);
    }
  });
  return {forest.shape(), std::move(trees)};
}

std::shared_ptr<const Tree> rewrite_leaves(const Tree& tree, const Shape& shape,
                                           const std::function<void(const Leaf&)>& change) {
  PlainTree plain = unpack(tree, shape, Predictions::keep);
  std::vector<PlainNode>& nodes = plain.nodes;
  const auto prediction = [&, width = shape.width()](std::size_t index) {
    return &plain.predictions[index * width];
  };
  for (std::size_t index = 0, leaf = 0; index < nodes.size(); ++index) {
    if (nodes[index].is_leaf()) change({leaf++, nodes[index].statistics, prediction(index)});
  }

  const std::vector<std::size_t> stand_ins = skip_empty_sides(nodes);
  TreeWriter writer(shape, tree.header().criterion, false);
  for (std::vector<std::size_t> waiting{0}; !waiting.empty();) {
    const std::size_t index = stand_ins[waiting.back()];
    waiting.pop_back();
    const PlainNode& node = nodes[index];
    if (node.is_leaf()) {
      writer.leaf(prediction(index), node.statistics);
    } else {
      writer.split(node.condition, node.statistics.rows);
      waiting.insert(waiting.end(), {node.right, index + 1});
    }
  }
  return writer.finish(plain.tables);
}

}  // namespace bagwood
