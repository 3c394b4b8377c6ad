// Sending blocks of rows through a forest's trees, on several threads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "bagwood/score.hpp"
#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "model/tree.hpp"

namespace bagwood {

/// A bit for each row.
class RowSet {
 public:
  RowSet() = default;

  template <class Contains>
  RowSet(std::size_t rows, const Contains& contains) : words_(rows / 64 + 1) {
    for (std::size_t row = 0; row < rows; ++row) {
      words_[row / 64] |= static_cast<std::uint64_t>(contains(row)) << row % 64;
    }
  }

  bool contains(std::size_t row) const { return (words_[row / 64] >> row % 64 & 1) != 0; }

 private:
  std::vector<std::uint64_t> words_;
};

struct Block {
  std::size_t first = 0;
  std::size_t count = 0;
};

/// The leaves that some rows of a block reached in some neighbouring trees.
struct Arrivals {
  std::size_t first_tree;
  std::size_t trees;
  Block block;
  Span<std::uint32_t> rows;   ///< Numbered from the block's first.
  const Node* const* leaves;  ///< Trees by rows.

  /// Those of the i-th tree alone.
  Arrivals only(std::size_t i) const {
    return {first_tree + i, 1, block, rows, leaves + i * rows.size};
  }
};

/// One thread's handling of its blocks. Trees arrive in order between begin() and end().
class Visitor {
 public:
  Visitor() = default;
  Visitor(const Visitor&) = delete;
  Visitor& operator=(const Visitor&) = delete;
  virtual ~Visitor() = default;

  virtual void begin(Block /*block*/) {}
  virtual void arrive(const Arrivals& one_tree) = 0;
  virtual void arrive_together(const Arrivals& arrivals) {
    for (std::size_t i = 0; i < arrivals.trees; ++i) arrive(arrivals.only(i));
  }

  /// May remove, from the rows that are walking, some that need no more trees. It is called before
  /// the first tree, and again when the number of trees that it returns are done. Not with voters.
  virtual std::size_t drop_rows(std::size_t /*trees_done*/, std::vector<std::uint32_t>& /*rows*/) {
    return SIZE_MAX;
  }

  virtual void end(Block /*block*/, Worker& /*worker*/) {}
};

struct Batch {
  const Forest& forest;
  const Table& table;
  const RowSet* voters = nullptr;   ///< The rows that each tree takes; null for all.
  std::size_t block_rows = 0;       ///< 0 for what is quickest, which depends on the threads.
  std::size_t most_rows = 1 << 16;  ///< In a block, otherwise.
};

/// Throws InvalidData unless the forest can score the table.
void check_table(const Forest& forest, const Table& table);

void walk_batch(const Batch& batch, const Execution& execution,
                const std::function<std::unique_ptr<Visitor>()>& make_visitor);

/// With a new V(arguments...) for each thread.
template <class V, class... Arguments>
void walk_batch(const Batch& batch, const Execution& execution, Arguments&&... arguments) {
  walk_batch(batch, execution, [&] { return std::make_unique<V>(arguments...); });
}

}  // namespace bagwood
