#include "kinds/quantile_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/parallel.hpp"

namespace bagwood {
namespace {

/// Masses by rank, which are read back in order in time for those that were touched.
class Masses {
 public:
  explicit Masses(std::size_t ranks)
      : masses_(ranks), words_(ranks / 64 + 1), groups_(ranks / 4096 + 1) {}

  void add(std::uint32_t rank, double mass) {
    masses_[rank] += mass;
    words_[rank / 64] |= std::uint64_t{1} << rank % 64;
    groups_[rank / 4096] |= std::uint64_t{1} << rank / 64 % 64;
  }

  /// Adds a leaf's entries from `begin` up to `end`.
  void add(const LeafDistribution& leaf, std::uint32_t begin, std::uint32_t end) {
    double before = leaf.share_before(begin);
    for (std::uint32_t i = begin; i < end; before = leaf.shares[i++]) {
      add(leaf.ranks[i], leaf.shares[i] - before);
    }
  }

  /// Calls visit(rank, mass) for each, and leaves none.
  template <class Visit>
  void drain(const Visit& visit) {
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      for (auto words = std::exchange(groups_[group], 0); words != 0; words &= words - 1) {
        const std::size_t word = group * 64 + __builtin_ctzll(words);
        for (auto bits = std::exchange(words_[word], 0); bits != 0; bits &= bits - 1) {
          const std::size_t rank = word * 64 + __builtin_ctzll(bits);
          visit(rank, std::exchange(masses_[rank], 0));
        }
      }
    }
  }

 private:
  std::vector<double> masses_;
  std::vector<std::uint64_t> words_;
  std::vector<std::uint64_t> groups_;
};

/// Finds where the leaves' total mass reaches a bar, by bisecting first the cells and then the
/// ranks in one cell, until few enough entries are left to add up.
class Bisection {
 public:
  Bisection(const LeafTargets& targets, Masses& masses) : targets_(targets), masses_(masses) {}

  /// The bar is above 0, and no greater than the number of leaves.
  std::size_t rank_at(const std::vector<LeafDistribution>& leaves, double bar) {
    const int shift = targets_.cell_shift;
    const std::uint32_t cell = find_cell(leaves, bar);
    std::uint32_t low = cell << shift;
    std::uint32_t high = (cell + 1) << shift;
    std::size_t entries = 0;
    windows_.resize(leaves.size());
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      const LeafDistribution& leaf = leaves[i];
      const std::uint32_t* below = leaf.entries_below_cell;
      windows_[i] = below != nullptr
                        ? Window{below[cell], 0, below[cell + 1]}
                        : Window{leaf.find(low, 0, leaf.size), 0, leaf.find(high, 0, leaf.size)};
      entries += windows_[i].end - windows_[i].begin;
    }
    while (entries > kFewEntriesToALeaf * leaves.size()) {
      const std::uint32_t middle = low + (high - low) / 2;
      const bool is_below = cut_windows(leaves, middle) >= bar;
      (is_below ? high : low) = middle;
      entries = 0;
      for (Window& window : windows_) {
        (is_below ? window.end : window.begin) = window.cut;
        entries += window.end - window.begin;
      }
    }
    return add_up_windows(leaves, bar);
  }

 private:
  static constexpr std::size_t kFewEntriesToALeaf = 6;

  /// The entries of a leaf that may still be the answer.
  struct Window {
    std::uint32_t begin;
    std::uint32_t cut;
    std::uint32_t end;
  };

  /// Each pass tries three cells, whose sums do not wait for each other.
  std::uint32_t find_cell(const std::vector<LeafDistribution>& leaves, double bar) const {
    const int shift = targets_.cell_shift;
    std::uint32_t low = 0;
    for (std::uint32_t high = targets_.cells; high - low > 1;) {
      const std::uint32_t span = high - low;
      const std::uint32_t cells[] = {low, low + span / 4, low + span / 2, low + 3 * span / 4, high};
      double masses[3]{};
      for (const LeafDistribution& leaf : leaves) {
        if (const double* below = leaf.share_below_cell) {
#pragma GCC unroll 3
          for (int i = 0; i < 3; ++i) masses[i] += below[cells[i + 1]];
        } else {
#pragma GCC unroll 3
          for (int i = 0; i < 3; ++i) masses[i] += leaf.share_below(cells[i + 1] << shift);
        }
      }
      const int passed = (masses[0] < bar) + (masses[1] < bar) + (masses[2] < bar);
      low = cells[passed];
      high = cells[passed + 1];
    }
    return low;
  }

  /// Returns the mass below the rank.
  double cut_windows(const std::vector<LeafDistribution>& leaves, std::uint32_t rank) {
    double mass = 0;
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      Window& window = windows_[i];
      window.cut = leaves[i].find(rank, window.begin, window.end);
      mass += leaves[i].share_before(window.cut);
    }
    return mass;
  }

  std::size_t add_up_windows(const std::vector<LeafDistribution>& leaves, double bar) {
    double so_far = 0;
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      so_far += leaves[i].share_before(windows_[i].begin);
      masses_.add(leaves[i], windows_[i].begin, windows_[i].end);
    }
    std::size_t found = 0;  // The mass before the windows is below the bar, so this changes.
    masses_.drain([&](std::size_t rank, double mass) {
      found = so_far < bar ? rank : found;
      so_far += mass;
    });
    return found;
  }

  const LeafTargets& targets_;
  Masses& masses_;
  std::vector<Window> windows_;
};

class QuantileWriter final : public Visitor {
 public:
  QuantileWriter(const LeafTargets& targets, const std::vector<double>& levels, double* quantiles)
      : targets_(targets),
        levels_(levels),
        quantiles_(quantiles),
        trees_(targets.trees.size()),
        by_level_(levels.size()),
        masses_(targets.values.size()),
        bisection_(targets, masses_) {
    std::iota(by_level_.begin(), by_level_.end(), 0);
    std::sort(by_level_.begin(), by_level_.end(),
              [&](std::size_t a, std::size_t b) { return levels[a] < levels[b]; });
  }

  void begin(Block block) override {
    rows_ = block.count;
    codes_.assign(rows_ * trees_, kNoVote);
  }

  void arrive(const Arrivals& arrivals) override {
    const std::uint32_t* by_leaf = targets_.trees[arrivals.first_tree].codes().data();
    std::uint32_t* codes = &codes_[arrivals.first_tree * rows_];
    for (std::size_t i = 0; i < arrivals.rows.size; ++i) {
      codes[arrivals.rows[i]] = by_leaf[arrivals.leaves[i]->payload];
    }
  }

  void end(Block block, Worker& worker) override {
    const std::size_t width = levels_.size();
    double* const quantiles = quantiles_ + block.first * width;
    if (targets_.typical_size >= kLargeLeaf) return write_in_order(quantiles, worker);
    for (std::size_t row = 0; row < rows_; ++row) {
      if (row % 16 == 0) worker.check();
      write_from_all_entries(&codes_[row], rows_, quantiles + row * width);
    }
  }

 private:
  static constexpr std::uint32_t kNoVote = ~0U;
  static constexpr std::size_t kLargeLeaf = 12;

  /// A level that the exact sum reaches is reached, and level 0 is reached by any mass.
  static double bar_for(double level, std::size_t votes) {
    return std::max(level * (static_cast<double>(votes) * (1 - 1e-12)),
                    std::numeric_limits<double>::min());
  }

  /// Rows are taken in the order of their leaves' middle targets. Neighbours then read the same
  /// memory, and where columns have few values, they often reach the very same leaves.
  void write_in_order(double* quantiles, Worker& worker) {
    constexpr std::size_t kRowsAtOnce = 16;
    order_.resize(2 * rows_);
    by_row_.resize(codes_.size());
    for (std::uint32_t row = 0; row < rows_; ++row) order_[row] = {0, row};
    for (std::size_t first = 0; first < rows_; first += kRowsAtOnce) {
      for (std::size_t tree = 0; tree < trees_; ++tree) {
        const TreeTargets& own = targets_.trees[tree];
        for (std::size_t row = first; row < std::min(first + kRowsAtOnce, rows_); ++row) {
          const std::uint32_t code = by_row_[row * trees_ + tree] = codes_[tree * rows_ + row];
          if (code != kNoVote) order_[row].key += own.middle_rank(code);
        }
      }
    }
    const auto* sorted = radix_sort(order_.data(), order_.data() + rows_, rows_);
    const std::size_t width = levels_.size();
    for (std::size_t i = 0; i < rows_; ++i) {
      if (i % 16 == 0) worker.check();
      const std::size_t row = sorted[i].index;
      const std::size_t before = i > 0 ? sorted[i - 1].index : row;
      const std::uint32_t* codes = &by_row_[row * trees_];
      if (i > 0 && std::equal(codes, codes + trees_, &by_row_[before * trees_])) {
        std::copy_n(quantiles + before * width, width, quantiles + row * width);
      } else {
        write_from_large_leaves(codes, quantiles + row * width);
      }
    }
  }

  void write_from_large_leaves(const std::uint32_t* codes, double* quantiles) {
    leaves_.clear();
    std::size_t entries = 0;
    for (std::size_t tree = 0; tree < trees_; ++tree) {
      if (codes[tree] == kNoVote) continue;
      entries += leaves_.emplace_back(targets_.trees[tree].leaf(codes[tree])).size;
    }
    if (entries <= kLargeLeaf * leaves_.size() * levels_.size()) {
      return write_from_all_entries(codes, 1, quantiles);
    }
    for (const double level : levels_) {
      *quantiles++ = targets_.values[bisection_.rank_at(leaves_, bar_for(level, leaves_.size()))];
    }
  }

  void write_from_all_entries(const std::uint32_t* codes, std::size_t stride, double* quantiles) {
    std::size_t votes = trees_;
    for (std::size_t tree = 0; tree < trees_; ++tree) {
      const std::uint32_t& own = codes[tree * stride];
      if (own < TreeTargets::kMixed) {
        masses_.add(own, 1);
      } else if (own == kNoVote) {
        --votes;
      } else {
        const LeafDistribution leaf = targets_.trees[tree].leaf(own);
        masses_.add(leaf, 0, leaf.size);
      }
    }
    double so_far = 0;
    std::size_t last = 0;
    auto next = by_level_.begin();
    const auto next_bar = [&] {
      return next != by_level_.end() ? bar_for(levels_[*next], votes) : std::nan("");
    };
    double bar = next_bar();
    masses_.drain([&](std::size_t rank, double mass) {
      so_far += mass;
      last = rank;
      while (so_far >= bar) {
        quantiles[*next++] = targets_.values[rank];
        bar = next_bar();
      }
    });
    while (next != by_level_.end()) {
      quantiles[*next++] = votes > 0 ? targets_.values[last] : std::nan("");
    }
  }

  const LeafTargets& targets_;
  const std::vector<double>& levels_;
  double* quantiles_;
  std::size_t trees_;
  std::vector<std::size_t> by_level_;

  std::size_t rows_ = 0;               ///< In the block.
  std::vector<std::uint32_t> codes_;   ///< Trees by rows.
  std::vector<std::uint32_t> by_row_;  ///< The same, as rows by trees.
  std::vector<Keyed<std::uint64_t>> order_;

  std::vector<LeafDistribution> leaves_;
  Masses masses_;
  Bisection bisection_;
};

}  // namespace

void find_quantiles(const LeafTargets& leaves, Batch batch, const std::vector<double>& levels,
                    double* quantiles, const Execution& execution) {
  batch.most_rows = std::max<std::size_t>((std::size_t{1} << 20) / batch.forest.size(), 32);
  walk_batch<QuantileWriter>(batch, execution, leaves, levels, quantiles);
}

}  // namespace bagwood
