// Drawing the random cuts of an isolation tree.
//
// There are no targets and nothing is searched. A tree reads only its few sampled rows, straight
// from the caller's table, since even ranking them for the Grower would take longer than this.
//
// A categorical column is cut by its categories' commonness, with some noise that is the tree's
// own. The cut falls below the node's median, so that being common never sets a row apart. Before
// the cut comes a guard: categories that are clearly rarer than any in the node end there, in a
// leaf with no rows, which costs the other rows no path length. An unseen category is the rare one,
// so either it follows the rarest known category or it ends at the column's first guard. In both
// cases its path is no longer, in every tree.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "grow/isolation_columns.hpp"
#include "model/tree_writer.hpp"
#include "sampling/feature_draw.hpp"

namespace bagwood {

/// Each thread has its own, which keeps its memory from tree to tree.
class Isolator {
 public:
  Isolator(const Table& table, const IsolationColumns& columns, Worker& worker);

  /// `rows` are distinct. No path has more than `max_depth` cuts.
  std::shared_ptr<const Tree> grow(std::vector<std::uint32_t> rows,
                                   std::vector<std::uint32_t> columns, int max_depth,
                                   std::uint64_t key);

 private:
  struct NodeRows {
    std::uint32_t* rows;
    std::uint32_t* parted;  ///< Room for as many, where a cut puts them.
    std::size_t size;
    int depth;
  };

  /// A cut, after which the first `left_size` of the node's parted rows are those that go left.
  struct Cut {
    SplitCondition condition;
    std::size_t left_size = 0;
    float commonness = -1;  ///< For categories: those up to this go left.
  };

  /// No category of the column up to this commonness can reach the node.
  struct Floor {
    std::uint32_t column;
    float commonness;
  };

  void mark_listed_columns(const std::vector<std::uint32_t>& rows);
  void grow_node(const NodeRows& node);
  void write_leaf(std::size_t rows, int depth);

  std::optional<Cut> cut_column(const NodeRows& node, std::uint32_t column);
  std::optional<Cut> cut_ordered(const NodeRows& node, std::uint32_t feature);
  template <class Value, class ValueOf>
  std::optional<Cut> cut_values(const NodeRows& node, std::uint32_t feature, Buffer<Value>& buffer,
                                const ValueOf& value_of);

  std::optional<Cut> cut_categories(const NodeRows& node, std::uint32_t column);
  void guard(const NodeRows& node, std::uint32_t column, float limit);
  float noisy_commonness(std::uint32_t column, const CountedCategories& counted,
                         std::uint32_t number) const;
  SplitCondition rarer_go_left(std::uint32_t column, float limit);

  const Table& table_;
  const IsolationColumns& columns_;
  Worker& worker_;
  TreeWriter writer_;
  FeatureDraw draw_;
  Buffer<std::uint32_t> spare_rows_;
  Buffer<double> doubles_;
  Buffer<Number> numbers_;

  // These are the present tree's.
  std::uint64_t key_ = 0;
  Random random_{0};
  int max_depth_ = 0;
  double mean_path_ = 0;
  CategoryTables tables_;
  std::vector<Floor> floors_;    ///< Along the path to the present node.
  std::vector<bool> is_listed_;  ///< By column of a sparse table: whether any row has an entry.
};

}  // namespace bagwood
