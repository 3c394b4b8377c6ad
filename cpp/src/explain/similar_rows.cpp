// Each tree lists the reference rows in each of its leaves, so a row meets only those that it
// shares a leaf with. Reference rows that have the same leaf in every tree are listed once, as a
// class.

#include <algorithm>
#include <numeric>

#include "bagwood/error.hpp"
#include "bagwood/explain.hpp"
#include "base/check.hpp"
#include "explain/equal_rows.hpp"
#include "score/batch.hpp"

namespace bagwood {
namespace {

/// Writes a block's leaves, as rows by trees indices into Tree::nodes.
void write_leaves(const Forest& forest, const Arrivals& arrivals, std::uint32_t* leaves) {
  const Node* root = forest.tree(arrivals.first_tree).nodes.data;
  for (std::size_t i = 0; i < arrivals.rows.size; ++i) {
    leaves[i * forest.size() + arrivals.first_tree] =
        static_cast<std::uint32_t>(arrivals.leaves[i] - root);
  }
}

class LeafRecorder final : public Visitor {
 public:
  LeafRecorder(const Forest& forest, std::uint32_t* leaves) : forest_(forest), leaves_(leaves) {}

  void arrive(const Arrivals& arrivals) override {
    write_leaves(forest_, arrivals, leaves_ + arrivals.block.first * forest_.size());
  }

 private:
  const Forest& forest_;
  std::uint32_t* leaves_;
};

/// Numbers, sorted stably by a key.
struct Buckets {
  Buckets() = default;

  template <class KeyOf>
  Buckets(std::size_t count, std::size_t keys, const KeyOf& key_of)
      : starts(keys + 2), items(count) {
    for (std::size_t i = 0; i < count; ++i) ++starts[key_of(i) + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (std::uint32_t i = 0; i < count; ++i) items[starts[key_of(i) + 1]++] = i;
  }

  Span<std::uint32_t> operator[](std::size_t key) const {
    return {items.data() + starts[key], std::size_t{starts[key + 1] - starts[key]}};
  }

  std::vector<std::uint32_t> starts;
  std::vector<std::uint32_t> items;
};

struct ReferenceIndex {
  ReferenceIndex(const Forest& forest, const Table& reference, const Execution& execution)
      : by_leaf(forest.size()) {
    const std::size_t rows = reference.rows();
    const std::size_t trees = forest.size();
    require_memory(8 * static_cast<double>(rows * trees), "The index of the reference rows");
    const Buffer<std::uint32_t> leaves(rows * trees);
    walk_batch<LeafRecorder>({forest, reference}, execution, forest, leaves.data());

    std::vector<std::uint64_t> hashes(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t tree = 0; tree < trees; ++tree) {
        hashes[row] = hash_step(hashes[row], leaves[row * trees + tree]);
      }
    }
    classes = find_equal_rows(hashes, [&](std::size_t a, std::size_t b) {
      return std::equal(&leaves[a * trees], &leaves[a * trees] + trees, &leaves[b * trees]);
    });
    const std::size_t count = classes.first_rows.size();
    members = Buckets(rows, count, [&](std::size_t row) { return classes.of_row[row]; });
    const std::size_t threads = threads_for(10 * static_cast<double>(count * trees), execution);
    run_parallel(trees, threads, execution, [&](Worker& worker) {
      for (std::size_t tree = 0; worker.next(tree);) {
        by_leaf[tree] = Buckets(count, forest.tree(tree).nodes.size, [&](std::size_t number) {
          return leaves[classes.first_rows[number] * trees + tree];
        });
      }
    });
  }

  EqualRows classes;
  Buckets members;               ///< The rows of each class.
  std::vector<Buckets> by_leaf;  ///< For each tree, the classes in each node.
};

struct Results {
  std::size_t count;
  std::int64_t* positions;
  double* shares;
};

class NeighbourFinder final : public Visitor {
 public:
  NeighbourFinder(const Forest& forest, const ReferenceIndex& index, Results results)
      : forest_(forest),
        index_(index),
        results_(results),
        votes_(index.classes.first_rows.size()),
        met_(votes_.size() + 1),
        buckets_(forest.size()) {}

  void begin(Block block) override { leaves_.resize(block.count * forest_.size()); }

  void arrive(const Arrivals& arrivals) override {
    write_leaves(forest_, arrivals, leaves_.data());
  }

  void end(Block block, Worker& worker) override {
    for (std::size_t row = 0; row < block.count; ++row) {
      const std::size_t met = count_votes(&leaves_[row * forest_.size()]);
      choose(met);
      for (std::size_t i = 0; i < met; ++i) votes_[static_cast<std::uint32_t>(met_[i])] = 0;
      const std::size_t first = (block.first + row) * results_.count;
      for (std::size_t i = 0; i < results_.count; ++i) {
        results_.positions[first + i] = static_cast<std::uint32_t>(chosen_[i]);
        results_.shares[first + i] =
            static_cast<std::uint32_t>(~chosen_[i] >> 32) / static_cast<double>(forest_.size());
      }
      worker.check();
    }
  }

 private:
  /// Sorts by falling votes, and then by rising number.
  static std::uint64_t rank(std::uint32_t votes, std::uint32_t number) {
    return std::uint64_t{~votes} << 32 | number;
  }

  /// Returns how many classes have a vote, and puts their rank() in `met_`.
  std::size_t count_votes(const std::uint32_t* leaves) {
    for (std::size_t tree = 0; tree < buckets_.size(); ++tree) {
      buckets_[tree] = index_.by_leaf[tree][leaves[tree]];
      __builtin_prefetch(buckets_[tree].data);
    }
    std::size_t met = 0;
    for (const Span<std::uint32_t> bucket : buckets_) {
      for (const std::uint32_t number : bucket) {
        met_[met] = number;
        met += static_cast<std::size_t>(votes_[number]++ == 0);
      }
    }
    for (std::size_t i = 0; i < met; ++i) {
      met_[i] = rank(votes_[met_[i]], static_cast<std::uint32_t>(met_[i]));
    }
    return met;
  }

  /// Classes are numbered by their first rows, so the best rows are among the best classes.
  void choose(std::size_t met) {
    const std::size_t count = results_.count;
    const std::size_t best = std::min(count, met);
    std::partial_sort(met_.data(), met_.data() + best, met_.data() + met);
    chosen_.clear();
    for (std::size_t i = 0; i < best; ++i) {
      if (chosen_.size() >= count && met_[i] >> 32 != met_[i - 1] >> 32) break;
      const auto number = static_cast<std::uint32_t>(met_[i]);
      const Span<std::uint32_t> rows = index_.members[number];
      for (std::size_t j = 0; j < std::min(rows.size, count); ++j) {
        chosen_.push_back(rank(votes_[number], rows[j]));
      }
    }
    for (std::uint32_t row = 0; chosen_.size() < count; ++row) {
      if (votes_[index_.classes.of_row[row]] == 0) chosen_.push_back(rank(0, row));
    }
    std::partial_sort(chosen_.data(), chosen_.data() + count, chosen_.data() + chosen_.size());
  }

  const Forest& forest_;
  const ReferenceIndex& index_;
  Results results_;
  std::vector<std::uint32_t> leaves_;
  std::vector<std::uint32_t> votes_;  ///< By class.
  std::vector<std::uint64_t> met_;
  std::vector<std::uint64_t> chosen_;  ///< The rank() of rows.
  std::vector<Span<std::uint32_t>> buckets_;
};

}  // namespace

void similar_rows(const Forest& forest, const Table& features, const Table& reference,
                  std::size_t count, std::int64_t* positions, double* shares,
                  const Execution& execution) {
  check_table(forest, features);
  check_table(forest, reference);
  require<InvalidData>(reference.rows() <= kMaxRows, "The reference has ", reference.rows(),
                       " rows; the limit is ", kMaxRows);
  require<InvalidOption>(count >= 1 && count <= reference.rows(),
                         "The 'k' parameter must be from 1 to the reference's ", reference.rows(),
                         " rows, got ", count);
  const ReferenceIndex index(forest, reference, execution);
  const std::size_t most_rows = std::max<std::size_t>((std::size_t{1} << 20) / forest.size(), 32);
  walk_batch<NeighbourFinder>({forest, features, nullptr, 0, most_rows}, execution, forest, index,
                              Results{count, positions, shares});
}

}  // namespace bagwood
