// The leaf strategy: what a leaf keeps, and from which rows.
//
// The grower gives each leaf the class shares or the mean target of the rows that it was grown on
// (summary.hpp). A kind that keeps anything else passes a LeafRule to fill_leaves() afterwards.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "bagwood/execution.hpp"
#include "bagwood/table.hpp"
#include "model/statistics.hpp"
#include "model/tree.hpp"

namespace bagwood {

/// The chosen rows in each leaf of one regression tree. Leaves are numbered in preorder, which is
/// also their payload, and rows as in the caller's table.
struct LeafRows {
  std::vector<std::uint32_t> counts;  ///< By row, as LeafRule::choose_rows() wrote them.
  std::vector<std::uint32_t> starts;  ///< Each leaf's first entry in `rows`, and then the end.
  std::vector<std::uint32_t> rows;    ///< Ascending within a leaf.

  std::size_t leaves() const { return starts.size() - 1; }
  Span<std::uint32_t> of(std::size_t leaf) const {
    return {rows.data() + starts[leaf], starts[leaf + 1] - starts[leaf]};
  }
};

/// Several threads call it at once, each for its own trees.
class LeafRule {
 public:
  LeafRule() = default;
  LeafRule(const LeafRule&) = delete;
  LeafRule& operator=(const LeafRule&) = delete;
  virtual ~LeafRule() = default;

  /// Writes how often each row counts in the leaves of a tree. Leaving it empty chooses none.
  virtual void choose_rows(std::size_t tree, std::vector<std::uint32_t>& counts) const = 0;

  /// Keeps what the kind needs of a tree's leaves. Returns a tree from rewrite_leaves() to take its
  /// place, or null.
  virtual std::shared_ptr<const Tree> fill(std::size_t tree, const LeafRows& leaves) = 0;
};

/// Sends the chosen rows of a table of any layout down each tree of a regression forest.
Forest fill_leaves(const Forest& forest, const Table& table, LeafRule& rule,
                   const Execution& execution);

/// A leaf that is being rewritten.
struct Leaf {
  std::size_t number;      ///< In preorder.
  Statistics& statistics;  ///< Setting `rows` to 0 removes the leaf.
  double* prediction;
};

/// The tree after change(leaf) for each leaf, in preorder. The sibling of a removed leaf takes its
/// parent's place, so the others keep their order. At least one must stay.
std::shared_ptr<const Tree> rewrite_leaves(const Tree& tree, const Shape& shape,
                                           const std::function<void(const Leaf&)>& change);

}  // namespace bagwood
