// Finding a row's quantiles in a LeafMatrix.

#include <algorithm>

#include "base/simd.hpp"
#include "kinds/leaf_matrix.hpp"

BAGWOOD_KERNEL_BEGIN

namespace {

using Line = LeafMatrix::Line;

constexpr int kVectors = LeafMatrix::kBranches / kLanes;
static_assert(kVectors * kLanes == LeafMatrix::kBranches && LeafMatrix::kWidthStep % kLanes == 0);

class RowSearch {
 public:
  BAGWOOD_INLINE RowSearch(const LeafMatrix& matrix, const MatrixQuery& query)
      : matrix_(matrix), offsets_(query.scratch), names_(query.scratch + matrix.width) {
    const std::uint32_t lines = matrix.lines_per_tree;
    const int bits = matrix.mass_bits;
    for (std::uint32_t tree = 0, end = matrix.trees; tree < end; ++tree) {
      const std::uint32_t leaf = std::min(query.leaves[tree], lines - 1);
      offsets_[tree] = static_cast<std::int32_t>(tree * lines + leaf);
      names_[tree] = static_cast<std::int32_t>(leaf << bits);
    }
    root_ = add_lines(matrix.levels[0].data());
  }

  /// Each leaf's rounded mass is short by less than 1. So a slot is the answer if the rounded mass
  /// passes the bar there, and was below it by more than the number of trees before.
  BAGWOOD_INLINE std::uint32_t rank_at(double bar) const {
    const double passed = bar * matrix_.leaf_mass + 2;
    if (passed > root_.masses[LeafMatrix::kBranches - 1]) return LeafMatrix::kUncertain;
    const auto goal = static_cast<std::int32_t>(passed);
    const std::size_t lines = matrix_.trees * matrix_.lines_per_tree;
    std::size_t node = 0;
    std::int32_t before = 0;
    std::int32_t after = 0;
    for (std::size_t level = 0; level < matrix_.levels.size(); ++level) {
      const Line sums = level == 0 ? root_ : add_lines(&matrix_.levels[level][node * lines]);
      int child = 0;
      for (int i = 0; i < LeafMatrix::kBranches; i += kLanes) {
        child += count_lanes(to_bits(load(sums.masses + i) < goal));
      }
      before = child > 0 ? sums.masses[child - 1] : before;
      after = sums.masses[child];
      node = node * LeafMatrix::kBranches + child;
    }
    std::size_t slot = node * matrix_.run;
    if (goal - before < after - goal) {
      for (std::int32_t sum = 0; (sum = before + mass_of(slot)) < goal; ++slot) before = sum;
    } else {
      slot = std::min(slot + matrix_.run, matrix_.ranks.size());
      for (before = after; before >= goal;) before -= mass_of(--slot);
    }
    const bool is_certain = static_cast<std::size_t>(goal - before) > matrix_.trees + 3;
    return is_certain ? matrix_.ranks[slot] : LeafMatrix::kUncertain;
  }

 private:
  BAGWOOD_INLINE Line add_lines(const Line* node) const {
    Ints sums[kVectors]{};
#pragma GCC unroll 4
    for (std::size_t tree = 0, end = matrix_.trees; tree < end; ++tree) {
      const std::int32_t* masses = node[offsets_[tree]].masses;
#pragma GCC unroll 4
      for (int i = 0; i < kVectors; ++i) sums[i] += load(masses + i * kLanes);
    }
    Line line{};
    for (int i = 0; i < kVectors; ++i) store(line.masses + i * kLanes, sums[i]);
    return line;
  }

  /// A word that names the row's leaf is no more than its mass once that name is taken out.
  BAGWOOD_INLINE std::int32_t mass_of(std::size_t slot) const {
    const std::int32_t* words = &matrix_.words[slot * matrix_.width];
    const Ints bound = splat(1 << matrix_.mass_bits);
    Ints sum{};
#pragma GCC unroll 4
    for (std::size_t i = 0, end = matrix_.width; i < end; i += kLanes) {
      const Ints rest = load(words + i) ^ load(names_ + i);
      sum += keep(rest < bound, rest);
    }
    return total(sum);
  }

  const LeafMatrix& matrix_;
  std::int32_t* offsets_;  ///< Of each tree's line in a node.
  std::int32_t* names_;    ///< Each tree's leaf, as a word has it.
  Line root_{};
};

}  // namespace

void search_matrix(const LeafMatrix& matrix, const MatrixQuery& query, std::uint32_t* ranks) {
  const RowSearch search(matrix, query);
  for (std::size_t i = 0; i < query.bar_count; ++i) ranks[i] = search.rank_at(query.bars[i]);
}

BAGWOOD_KERNEL_END
