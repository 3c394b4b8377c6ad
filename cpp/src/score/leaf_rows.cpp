#include <algorithm>

#include "base/simd.hpp"
#include "score/shortcuts.hpp"

BAGWOOD_KERNEL_BEGIN
namespace {

constexpr std::size_t kWidth = kLanes / 2;  // Of Doubles.

/// A sum stays in a register while `Trees` leaves are added to it, in order.
template <std::size_t Trees>
BAGWOOD_INLINE void add_some(const Forest& forest, const Shortcuts& shortcuts,
                             const Arrivals& arrivals, std::size_t first, double* sums,
                             std::size_t stride) {
  const std::size_t width = forest.shape().width();
  const std::size_t row_stride = shortcuts.row_stride;
  const std::size_t count = arrivals.rows.size;
  const Node* roots[Trees];
  for (std::size_t t = 0; t < Trees; ++t)
    roots[t] = forest.tree(arrivals.first_tree + first + t).nodes.data;
  const double* const* tables = &shortcuts.leaf_rows[arrivals.first_tree + first];
  const Node* const* leaves = arrivals.leaves + first * count;
  for (std::size_t i = 0; i < count; ++i) {
    const double* rows[Trees];
#pragma GCC unroll 8
    for (std::size_t t = 0; t < Trees; ++t)
      rows[t] = tables[t] + (leaves[t * count + i] - roots[t]) * row_stride;
    double* sum = sums + arrivals.rows[i] * stride;
    const auto add_vector = [&](Doubles total, std::size_t column) BAGWOOD_INLINE_LAMBDA {
#pragma GCC unroll 8
      for (std::size_t t = 0; t < Trees; ++t) total += load_vector<kWidth>(rows[t] + column);
      return total;
    };
    if (width < kWidth) {
      // Leaf rows are padded, so only the sums are taken one by one.
      const auto partial = [&](std::size_t column) { return column < width ? sum[column] : 0; };
      Doubles total{};
#pragma GCC unroll 4
      for (std::size_t column = 0; column + 1 < kWidth; ++column) total[column] = partial(column);
      total = add_vector(total, 0);
#pragma GCC unroll 4
      for (std::size_t column = 0; column + 1 < kWidth; ++column) {
        if (column < width) sum[column] = total[column];
      }
      continue;
    }
    // The last vector overlaps the one before, so it is read first and written last.
    const std::size_t last = width - kWidth;
    const Doubles tail = add_vector(load_vector<kWidth>(sum + last), last);
    for (std::size_t column = 0; column < last; column += kWidth) {
      store(sum + column, add_vector(load_vector<kWidth>(sum + column), column));
    }
    store(sum + last, tail);
  }
}

}  // namespace

void add_leaf_rows(const Forest& forest, const Shortcuts& shortcuts, const Arrivals& arrivals,
                   double* sums, std::size_t stride) {
  std::size_t first = 0;
  for (; first + 4 <= arrivals.trees; first += 4)
    add_some<4>(forest, shortcuts, arrivals, first, sums, stride);
  for (; first < arrivals.trees; ++first)
    add_some<1>(forest, shortcuts, arrivals, first, sums, stride);
}

BAGWOOD_KERNEL_END
