// Reading the training data again, tree by tree.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "bagwood/explain.hpp"
#include "score/batch.hpp"
#include "score/walk.hpp"

namespace bagwood {

/// Throws InvalidData unless the data has the forest's shape, and a draw for each tree.
void check_shapes(const Forest& forest, const TrainingData& data);

/// `weights` may be null.
inline bool is_present(const double* weights, std::size_t row) {
  return weights == nullptr || weights[row] != 0;
}

inline bool is_present(const TrainingData& data, std::size_t row) {
  return is_present(data.weights, row);
}

/// Whether the rows that are present differ in weight.
bool are_unequal(const double* weights, std::size_t rows);

/// How often the tree drew each row.
void count_rows(const TrainingData& data, std::size_t tree, std::vector<std::uint32_t>& counts);

/// For each tree, the rows that it left out with their whole units, among every `step`-th.
std::vector<RowSet> left_out_rows(const TrainingData& data, const Execution& execution,
                                  std::size_t step = 1);

/// For each row, the first tree that left it out, or else the number of trees.
std::vector<std::uint32_t> first_votes(const std::vector<RowSet>& left_out, std::size_t rows);

/// One thread's means of taking chosen rows through one tree after another.
class TreeByTree {
 public:
  TreeByTree(const Forest& forest, const Table& table);

  /// `rows` ascend. For each block that has some, calls visit(walk, leaves, index), where `index`
  /// is that of the walk's first row in `rows`.
  template <class Visit>
  void walk(std::size_t tree, const std::vector<std::uint32_t>& rows, const Visit& visit) {
    for (std::size_t index = 0; index < rows.size(); index += in_block_.size()) {
      const Walk walk = start_block(tree, rows, index);
      find_leaves_(walk, leaves_.data());
      visit(walk, leaves_.data(), index);
    }
  }

 private:
  Walk start_block(std::size_t tree, const std::vector<std::uint32_t>& rows, std::size_t index);

  decltype(&baseline::find_leaves) find_leaves_;
  const Forest& forest_;
  RowEncoder encoder_;
  std::size_t block_rows_;
  std::vector<std::uint32_t> in_block_;
  std::vector<const Node*> leaves_;
};

}  // namespace bagwood
