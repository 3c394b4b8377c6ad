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
        has_large_leaves_(targets.typical_size >= LeafTargets::kLargeLeaf),
        by_level_(levels.size()),
        bars_(levels.size()),
        ranks_(levels.size()),
        scratch_(targets.matrix ? 2 * targets.matrix->width : 0),
        masses_(targets.values.size()),
        bisection_(targets, masses_) {
    std::iota(by_level_.begin(), by_level_.end(), 0);
    std::sort(by_level_.begin(), by_level_.end(),
              [&](std::size_t a, std::size_t b) { return levels[a] < levels[b]; });
  }

  void begin(Block block) override {
    rows_ = block.count;
    codes_.assign(rows_ * trees_, kNoVote);
    if (!has_large_leaves_) return;
    order_.resize(2 * rows_);
    for (std::uint32_t row = 0; row < rows_; ++row) order_[row] = {0, row};
  }

  void arrive(const Arrivals& arrivals) override {
    const TreeTargets& tree = targets_.trees[arrivals.first_tree];
    const std::uint32_t* by_leaf = tree.codes().data();
    std::uint32_t* codes = &codes_[arrivals.first_tree * rows_];
    if (!has_large_leaves_) {
      for (std::size_t i = 0; i < arrivals.rows.size; ++i) {
        codes[arrivals.rows[i]] = by_leaf[arrivals.leaves[i]->payload];
      }
      return;
    }
    const std::uint32_t* middles = tree.middle_ranks().data();
    Keyed<std::uint64_t>* order = order_.data();
    for (std::size_t i = 0, end = arrivals.rows.size; i < end; ++i) {
      const std::uint32_t row = arrivals.rows[i];
      const std::uint32_t number = codes[row] = arrivals.leaves[i]->payload;
      order[row].key += middles[number];
    }
  }

  void end(Block block, Worker& worker) override {
    const std::size_t width = levels_.size();
    double* const quantiles = quantiles_ + block.first * width;
    if (has_large_leaves_) return write_in_order(quantiles, worker);
    for (std::size_t row = 0; row < rows_; ++row) {
      if (row % 16 == 0) worker.check();
      write_from_all_entries(&codes_[row], rows_, quantiles + row * width);
    }
  }

 private:
  static constexpr std::uint32_t kNoVote = ~0U;

  /// With more levels than this, adding up all the entries once is quicker than the matrix.
  static constexpr double kLevelsToAnEntry = 0.5;

  /// A level that the exact sum reaches is reached, and level 0 is reached by any mass.
  static double bar_for(double level, std::size_t votes) {
    return std::max(level * (static_cast<double>(votes) * (1 - 1e-12)),
                    std::numeric_limits<double>::min());
  }

  /// Rows are taken in the order of their leaves' middle targets. Neighbours then read the same
  /// memory, and where columns have few values, they often reach the very same leaves.
  void write_in_order(double* quantiles, Worker& worker) {
    constexpr std::size_t kRowsAtOnce = 16;
    by_row_.resize(codes_.size());
    for (std::size_t first = 0; first < rows_; first += kRowsAtOnce) {
      const std::size_t count = std::min(kRowsAtOnce, rows_ - first);
      for (std::size_t tree = 0; tree < trees_; ++tree) {
        const std::uint32_t* from = &codes_[tree * rows_ + first];
        std::uint32_t* to = &by_row_[first * trees_ + tree];
#pragma GCC unroll 4
        for (std::size_t row = 0; row < count; ++row) to[row * trees_] = from[row];
      }
    }
    const auto* sorted = radix_sort(order_.data(), order_.data() + rows_, rows_);
    const std::size_t width = levels_.size();
    for (std::size_t i = 0; i < rows_; ++i) {
      if (i % 16 == 0) worker.check();
      const std::size_t row = sorted[i].index;
      const std::size_t before = i > 0 ? sorted[i - 1].index : row;
      const std::uint32_t* numbers = &by_row_[row * trees_];
      const std::uint32_t* later = &by_row_[sorted[std::min(i + 2, rows_ - 1)].index * trees_];
      for (std::size_t tree = 0; tree < trees_; tree += 16) __builtin_prefetch(later + tree);
      if (i > 0 && std::equal(numbers, numbers + trees_, &by_row_[before * trees_])) {
        std::copy_n(quantiles + before * width, width, quantiles + row * width);
      } else {
        write_from_large_leaves(numbers, quantiles + row * width);
      }
    }
  }

  /// The matrix answers what it can. `numbers` are those of the row's leaves.
  void write_from_large_leaves(const std::uint32_t* numbers, double* quantiles) {
    const std::size_t width = levels_.size();
    const std::size_t votes = trees_ - std::count(numbers, numbers + trees_, kNoVote);
    for (std::size_t i = 0; i < width; ++i) bars_[i] = bar_for(levels_[i], votes);
    std::fill(ranks_.begin(), ranks_.end(), LeafMatrix::kUncertain);
    if (targets_.matrix && kLevelsToAnEntry * targets_.typical_size > static_cast<double>(width)) {
      search_matrix_(*targets_.matrix, {numbers, bars_.data(), width, scratch_.data()},
                     ranks_.data());
    }
    const std::size_t open = std::count(ranks_.begin(), ranks_.end(), LeafMatrix::kUncertain);
    if (open > 0 && collect_leaves(numbers) <= LeafTargets::kLargeLeaf * votes * open) {
      return write_from_all_entries(row_codes_.data(), 1, quantiles);
    }
    for (std::size_t i = 0; i < width; ++i) {
      const bool is_open = ranks_[i] == LeafMatrix::kUncertain;
      quantiles[i] = targets_.values[is_open ? bisection_.rank_at(leaves_, bars_[i]) : ranks_[i]];
    }
  }

  /// Fills `row_codes_` and `leaves_`, and returns how many entries the leaves have.
  std::size_t collect_leaves(const std::uint32_t* numbers) {
    leaves_.clear();
    row_codes_.assign(trees_, kNoVote);
    std::size_t entries = 0;
    for (std::size_t tree = 0; tree < trees_; ++tree) {
      if (numbers[tree] == kNoVote) continue;
      const TreeTargets& own = targets_.trees[tree];
      row_codes_[tree] = own.codes()[numbers[tree]];
      entries += leaves_.emplace_back(own.leaf(row_codes_[tree])).size;
    }
    return entries;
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
  bool has_large_leaves_;
  std::vector<std::size_t> by_level_;

  std::size_t rows_ = 0;               ///< In the block.
  std::vector<std::uint32_t> codes_;   ///< Trees by rows. For large leaves, it has their numbers.
  std::vector<std::uint32_t> by_row_;  ///< The same, as rows by trees.
  std::vector<Keyed<std::uint64_t>> order_;

  std::vector<double> bars_;          ///< By level.
  std::vector<std::uint32_t> ranks_;  ///< By level.
  std::vector<std::int32_t> scratch_;
  decltype(&baseline::search_matrix) search_matrix_ = BAGWOOD_KERNEL(search_matrix);

  std::vector<std::uint32_t> row_codes_;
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
