#include "kinds/leaf_targets.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"

namespace bagwood {
namespace {

using Entry = LeafTargets::Entry;

/// Weights by rank, which are read back in order in time for those that were touched.
class Distribution {
 public:
  explicit Distribution(std::size_t ranks)
      : masses_(ranks), words_(ranks / 64 + 1), groups_(ranks / 4096 + 1) {}

  void add(std::uint32_t rank, double mass) {
    masses_[rank] += mass;
    words_[rank / 64] |= std::uint64_t{1} << rank % 64;
    groups_[rank / 4096] |= std::uint64_t{1} << rank / 64 % 64;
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

class QuantileWriter final : public Visitor {
 public:
  QuantileWriter(const LeafTargets& leaves, const std::vector<double>& levels, double* quantiles)
      : leaves_(leaves),
        levels_(levels),
        quantiles_(quantiles),
        trees_(leaves.trees.size()),
        by_level_(levels.size()),
        distribution_(leaves.targets.size()) {
    std::iota(by_level_.begin(), by_level_.end(), 0);
    std::sort(by_level_.begin(), by_level_.end(),
              [&](std::size_t a, std::size_t b) { return levels[a] < levels[b]; });
  }

  void begin(Block block) override { briefs_.assign(block.count * trees_, kNoVote); }

  void arrive(const Arrivals& arrivals) override {
    const std::uint32_t* by_leaf = leaves_.trees[arrivals.first_tree].briefs.data();
    std::uint32_t* briefs = &briefs_[arrivals.first_tree * arrivals.block.count];
    for (std::size_t i = 0; i < arrivals.rows.size; ++i)
      briefs[arrivals.rows[i]] = by_leaf[arrivals.leaves[i]->payload];
  }

  void end(Block block, Worker& worker) override {
    for (std::size_t row = 0; row < block.count; ++row) {
      std::size_t votes = trees_;
      for (std::size_t tree = 0; tree < trees_; ++tree) {
        const std::uint32_t brief = briefs_[tree * block.count + row];
        if (brief < LeafTargets::kSeveral) {
          distribution_.add(brief, 1);
        } else if (brief == kNoVote) {
          --votes;
        } else {
          const std::uint32_t* start = &leaves_.trees[tree].starts[brief - LeafTargets::kSeveral];
          add_leaf({&leaves_.trees[tree].entries[start[0]], start[1] - start[0]});
        }
      }
      write_row(static_cast<double>(votes), quantiles_ + (block.first + row) * levels_.size());
      if (row % 16 == 0) worker.check();
    }
  }

 private:
  static constexpr std::uint32_t kNoVote = ~0U;

  void add_leaf(Span<Entry> entries) {
    const double* weights = leaves_.weights.empty() ? nullptr : leaves_.weights.data();
    const auto weight = [=](Entry entry) {
      return entry.count * (weights != nullptr ? weights[entry.rank] : 1);
    };
    double total = 0;
    for (const Entry entry : entries) total += weight(entry);
    for (const Entry entry : entries) distribution_.add(entry.rank, weight(entry) / total);
  }

  void write_row(double votes, double* quantiles) {
    const double total = votes * (1 - 1e-12);  // A level that the exact sum reaches is reached.
    double so_far = 0;
    std::size_t last = 0;
    auto next = by_level_.begin();
    const auto next_bar = [&] {
      return next != by_level_.end() ? levels_[*next] * total : std::nan("");
    };
    double bar = next_bar();
    distribution_.drain([&](std::size_t rank, double mass) {
      so_far += mass;
      last = rank;
      while (so_far >= bar) {
        quantiles[*next++] = leaves_.targets[rank];
        bar = next_bar();
      }
    });
    while (next != by_level_.end())
      quantiles[*next++] = votes > 0 ? leaves_.targets[last] : std::nan("");
  }

  const LeafTargets& leaves_;
  const std::vector<double>& levels_;
  double* quantiles_;
  std::size_t trees_;
  std::vector<std::size_t> by_level_;
  std::vector<std::uint32_t> briefs_;  ///< Trees by rows.
  Distribution distribution_;
};

}  // namespace

void LeafTargets::OfTree::write_briefs(const std::vector<double>& sorted_targets) {
  briefs.resize(starts.size() - 1);
  for (std::uint32_t leaf = 0; leaf < briefs.size(); ++leaf) {
    const Entry* first = &entries[starts[leaf]];
    const auto differs = [&](Entry entry) {
      return sorted_targets[entry.rank] != sorted_targets[first->rank];
    };
    const Entry* end = first + (starts[leaf + 1] - starts[leaf]);
    briefs[leaf] = std::any_of(first + 1, end, differs) ? kSeveral + leaf : first->rank;
  }
}

void find_quantiles(const LeafTargets& leaves, Batch batch, const std::vector<double>& levels,
                    double* quantiles, const Execution& execution) {
  batch.most_rows = std::max<std::size_t>((std::size_t{1} << 20) / batch.forest.size(), 32);
  walk_batch<QuantileWriter>(batch, execution, leaves, levels, quantiles);
}

}  // namespace bagwood
