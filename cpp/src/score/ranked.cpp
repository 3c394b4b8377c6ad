#include "score/ranked.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <utility>

#include "base/parallel.hpp"
#include "data/derive.hpp"
#include "model/split_condition.hpp"
#include "score/lockstep.hpp"

namespace bagwood {
namespace {

constexpr double kRankingACell = 100;  // Nanoseconds.

struct RankedFeature {
  std::uint32_t feature;
  std::vector<Number> thresholds;  ///< Distinct and ascending.
};

/// By feature, how many thresholds that are no floats an average walk meets, from a sample.
std::map<std::uint32_t, double> overflow_nodes_in_a_walk(const Forest& forest, const Table& table) {
  constexpr std::size_t kWalks = 256;
  std::map<std::uint32_t, double> means;
  for (std::size_t walk = 0; walk < kWalks; ++walk) {
    const Tree& tree = forest.tree(walk % forest.size());
    const std::size_t row = walk * table.rows() / kWalks;
    for (const Node* node = tree.nodes.data; !node->is_leaf();) {
      const auto [condition, offset] = decode_split(tree.overflow_nodes, forest.shape(), *node);
      if (condition.kind == SplitCondition::Kind::value && !condition.threshold.is_float()) {
        means[condition.feature] += 1.0 / kWalks;
      }
      node += offset + goes_right(tree, forest.shape(), condition,
                                  feature_value(table, forest.shape(), row, condition.feature));
    }
  }
  return means;
}

/// Those whose overflow nodes would cost more than ranking them. The costs are nanoseconds.
std::vector<RankedFeature> features_to_rank(const Forest& forest, const Table& table) {
  constexpr double kOverflow = 30;
  constexpr double kRankingANode = 50;
  const auto rows = static_cast<double>(table.rows());
  const auto trees = static_cast<double>(forest.size());
  const TreeHeader& typical = forest.tree(0).header();
  const double fixed_cost = 1e6 + kRankingANode * static_cast<double>(typical.nodes) * trees;
  if (typical.overflow_nodes == 0 || kOverflow * 10 * trees * rows < fixed_cost) return {};

  std::vector<RankedFeature> features;
  for (const auto& [feature, overflow_nodes] : overflow_nodes_in_a_walk(forest, table)) {
    if ((kOverflow * overflow_nodes * trees - kRankingACell) * rows > fixed_cost) {
      features.push_back({feature, {}});
    }
  }
  return features;
}

/// How many of the thresholds are below a value.
float rank_of(const std::vector<Number>& thresholds, Number value) {
  const Number* at = thresholds.data();
  for (std::size_t left = thresholds.size(); left > 1; left -= left / 2) {
    at += at[left / 2].high < value.high ? left / 2 : 0;
  }
  while (at != thresholds.data() + thresholds.size() && *at < value) ++at;
  return static_cast<float>(at - thresholds.data());
}

/// Calls visit(node's index, split) for each split on a feature.
template <class Visit>
void for_each_split(const Tree& tree, const Shape& shape, std::uint32_t feature,
                    const Visit& visit) {
  const KeyCondition<true> key_condition(shape);
  for (std::size_t index = 0; index < tree.nodes.size; ++index) {
    const Node node = tree.nodes[index];
    if (!node.is_overflow() && key_condition.slot(node) != feature + 1) continue;
    const OverflowNode split = decode_split(tree.overflow_nodes, shape, node);
    if (split.condition.feature == feature) visit(index, split);
  }
}

std::vector<Number> thresholds_of(const Forest& forest, std::uint32_t feature, Worker& worker) {
  std::vector<Number> all;
  for (std::size_t index = 0; index < forest.size(); ++index) {
    for_each_split(forest.tree(index), forest.shape(), feature,
                   [&](std::size_t, const OverflowNode& split) {
                     const Number threshold = split.condition.threshold;
                     if (!std::isnan(threshold.high + threshold.low)) all.push_back(threshold);
                   });
    worker.check();
  }
  std::uint32_t compared = 0;
  std::sort(all.begin(), all.end(), [&](Number a, Number b) {
    if (++compared % (1U << 20) == 0) worker.check();
    return a < b;
  });
  all.erase(std::unique(all.begin(), all.end(), [](Number a, Number b) { return b <= a; }),
            all.end());
  return all;
}

std::shared_ptr<const Tree> with_ranks(const Tree& tree, const Shape& shape,
                                       const std::vector<RankedFeature>& features, Slab& slab) {
  TreeHeader header = tree.header();
  header.statistics = 0;
  std::shared_ptr<void> block = slab.take(header.block_size());
  std::memcpy(block.get(), tree.block.get(), header.block_size());
  std::memcpy(block.get(), &header, sizeof header);
  auto copy = std::make_shared<const Tree>(std::move(block));
  auto* nodes = const_cast<Node*>(copy->nodes.data);
  auto* overflow_nodes = const_cast<OverflowNode*>(copy->overflow_nodes.data);
  for (const RankedFeature& one : features) {
    for_each_split(tree, shape, one.feature, [&](std::size_t index, OverflowNode split) {
      split.condition.threshold = Number::of(rank_of(one.thresholds, split.condition.threshold));
      if (!pack_split(split, offset_shift(shape), nodes[index])) {
        overflow_nodes[nodes[index].payload - Node::kOverflow] = split;
      }
    });
  }
  return copy;
}

/// Missing values and infinities stay, for the scorer to deal with.
void rank_cells(const Column& cells, std::size_t count, const std::vector<Number>& thresholds,
                float* ranks) {
  visit_type(cells.type, [&](auto type) {
    for (std::size_t row = 0; row < count; ++row) {
      const Number value = Number::of(cell<decltype(type)>(cells, row));
      ranks[row] =
          std::isfinite(value.high) ? rank_of(thresholds, value) : static_cast<float>(value.high);
    }
  });
}

}  // namespace

std::optional<RankedBatch> rank_thresholds(const Forest& forest, const Table& table,
                                           const Execution& execution) {
  constexpr std::size_t kMostThresholds = 1 << 24;  // A float holds each rank.
  constexpr std::size_t kTaskRows = 1 << 14;
  constexpr std::size_t kMostDerived = 64;  // Each takes a column of its own.
  if (table.is_sparse() || forest.shape().rounds_to_float ||
      forest.shape().derived_features().size() > kMostDerived) {
    return std::nullopt;
  }
  std::vector<RankedFeature> features = features_to_rank(forest, table);
  if (features.empty()) return std::nullopt;
  const std::size_t threads =
      threads_for(kRankingACell * static_cast<double>(table.rows()), execution);
  run_parallel(features.size(), threads, execution, [&](Worker& worker) {
    for (std::size_t i = 0; worker.next(i);) {
      features[i].thresholds = thresholds_of(forest, features[i].feature, worker);
    }
  });
  for (const RankedFeature& one : features) {
    if (one.thresholds.empty() || one.thresholds.size() > kMostThresholds) return std::nullopt;
  }

  std::vector<std::shared_ptr<const Tree>> trees(forest.size());
  run_parallel(trees.size(), threads, execution, [&](Worker& worker) {
    Slab slab;
    for (std::size_t i = 0; worker.next(i);) {
      trees[i] = with_ranks(forest.tree(i), forest.shape(), features, slab);
    }
  });

  std::vector<Column> columns;
  columns.reserve(table.columns());
  for (std::size_t i = 0; i < table.columns(); ++i) columns.push_back(table.column(i));
  std::vector<Buffer<float>> all_ranks;
  append_derived_columns(span_of(forest.shape().derived_features()), table, execution, columns,
                         all_ranks);
  for (const RankedFeature& one : features) {
    float* ranks = all_ranks.emplace_back(table.rows()).data();
    const Column cells = std::exchange(columns[one.feature], Column::of(ranks));
    run_parallel(divide_up(table.rows(), kTaskRows), threads, execution, [&](Worker& worker) {
      for (std::size_t task = 0; worker.next(task);) {
        const std::size_t first = task * kTaskRows;
        rank_cells(from_row(cells, first), std::min(kTaskRows, table.rows() - first),
                   one.thresholds, ranks + first);
      }
    });
  }
  const Forest ranked(with_derived_as_columns(forest.shape()), std::move(trees));
  return RankedBatch{ranked.with_kind(forest.kind()),
                     Table::of_columns(std::move(columns), table.rows()), std::move(all_ranks)};
}

}  // namespace bagwood
