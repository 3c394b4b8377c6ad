// The distribution of the training targets in each leaf of a regression forest.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/bytes.hpp"
#include "base/memory.hpp"
#include "base/radix_sort.hpp"
#include "kinds/leaf_matrix.hpp"
#include "model/tree.hpp"

namespace bagwood {

/// A leaf's distinct targets, as ascending ranks in LeafTargets::values, and for each the share of
/// the leaf's weight that is at or below it.
struct LeafDistribution {
  const std::uint32_t* ranks;
  const double* shares;
  std::uint32_t size;

  /// A large leaf has, at the start of each cell of ranks and after the last, how many of its
  /// entries and what share lie below. Otherwise these are null.
  const std::uint32_t* entries_below_cell;
  const double* share_below_cell;

  double share_before(std::uint32_t entry) const { return entry > 0 ? shares[entry - 1] : 0; }

  /// The first entry from `begin` up to `end` that has at least this rank, or else `end`.
  std::uint32_t find(std::uint32_t rank, std::uint32_t begin, std::uint32_t end) const {
    if (begin == end) return end;
    for (std::uint32_t left = end - begin; left > 1; left -= left / 2) {
      begin += ranks[begin + left / 2 - 1] < rank ? left / 2 : 0;
    }
    return begin + static_cast<std::uint32_t>(ranks[begin] < rank);
  }

  double share_below(std::uint32_t rank) const { return share_before(find(rank, 0, size)); }
};

/// The leaves of one tree. Most have one target, and are then no more than its rank.
class TreeTargets {
 public:
  /// A leaf's code is its one rank, or else this plus its number among the mixed leaves.
  static constexpr std::uint32_t kMixed = 1U << 31;

  /// Adds the next leaf. Each of its rows is a rank and an index into `weights`, which ascends.
  void add_leaf(std::vector<Keyed<std::uint32_t>>& rows, const std::vector<double>& weights);

  /// Throws FormatError.
  void read(Reader& reader, std::size_t leaves, std::size_t distinct_targets);
  void write(Writer& writer) const;

  /// Indexes the leaves that have at least a quarter as many targets as there are cells.
  void index_cells(int cell_shift, std::uint32_t cells);

  const std::vector<std::uint32_t>& codes() const { return codes_; }
  const std::vector<std::uint32_t>& starts() const { return starts_; }

  /// By leaf, once index_cells() has been called.
  const std::vector<std::uint32_t>& middle_ranks() const { return middle_ranks_; }

  /// The result may point to `code`.
  LeafDistribution leaf(const std::uint32_t& code) const {
    static constexpr double kWhole = 1;
    if (code < kMixed) return {&code, &kWhole, 1, nullptr, nullptr};
    const std::uint32_t first = starts_[code - kMixed];
    const std::size_t table = tables_.empty() ? kNoTable : tables_[code - kMixed];
    return {&ranks_[first], &shares_[first], starts_[code - kMixed + 1] - first,
            table != kNoTable ? &entries_below_cell_[table] : nullptr,
            table != kNoTable ? &share_below_cell_[table] : nullptr};
  }

 private:
  static constexpr std::size_t kNoTable = ~std::size_t{0};

  std::vector<std::uint32_t> codes_;
  std::vector<std::uint32_t> starts_{0};  ///< Each mixed leaf's first entry, and then the end.
  std::vector<std::uint32_t> ranks_;
  std::vector<double> shares_;

  std::vector<std::uint32_t> middle_ranks_;
  std::vector<std::size_t> tables_;  ///< Where each mixed leaf starts in the next two.
  std::vector<std::uint32_t> entries_below_cell_;
  std::vector<double> share_below_cell_;
};

struct LeafTargets {
  /// From this many distinct targets, a search in a leaf is quicker than adding them all up.
  static constexpr std::size_t kLargeLeaf = 12;

  /// Derives the members after `trees`, once those are complete.
  void index();

  std::vector<double> values;  ///< The distinct targets, ascending.
  std::vector<TreeTargets> trees;

  /// How many distinct targets the mixed leaves have, in the mean over those targets.
  double typical_size = 0;

  int cell_shift = 0;  ///< A rank's cell is the rank shifted right by this.
  std::uint32_t cells = 1;

  std::optional<LeafMatrix> matrix;
};

}  // namespace bagwood
