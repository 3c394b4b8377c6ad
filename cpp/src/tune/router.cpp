#include "tune/router.hpp"

#include <algorithm>

#include "base/memory.hpp"
#include "model/split_condition.hpp"

namespace bagwood {
namespace {

/// Keeps the order on each side, and returns the first row of the right one.
template <class GoesRight>
std::int32_t* partition_rows(std::int32_t* begin, const std::int32_t* end,
                             std::int32_t* __restrict spare, GoesRight goes_right) {
  std::int32_t* left = begin;
  std::int32_t* right = spare;
#pragma GCC unroll 4
  for (const std::int32_t* at = begin; at < end; ++at) {
    const std::int32_t row = *at;
    const auto side = static_cast<std::ptrdiff_t>(goes_right(row));
    *left = *right = row;
    left += 1 - side;
    right += side;
  }
  std::copy(spare, right, left);
  return left;
}

/// The same, where goes_right() takes a code of the column.
template <class GoesRight>
std::int32_t* partition_codes(const EncodedColumn& column, std::int32_t* begin,
                              const std::int32_t* end, std::int32_t* spare, GoesRight goes_right) {
  if (column.codes.bytes != nullptr) {
    return partition_rows(begin, end, spare, [codes = column.codes, goes_right](std::int32_t row) {
      return goes_right(codes[row]);
    });
  }
  const std::int32_t* next = column.listed_rows;
  const std::int32_t* last = next + column.listed;
  return partition_rows(begin, end, spare, [&](std::int32_t row) {
    if (next != last && *next < row) next = std::lower_bound(next, last, row);
    const bool is_listed = next != last && *next == row;
    return goes_right(is_listed ? column.listed_codes[next - column.listed_rows]
                                : column.common_code);
  });
}

/// The least code whose value is above the threshold.
std::int32_t first_above(const EncodedColumn& column, Number threshold) {
  std::int32_t low = 0;
  for (std::int32_t size = column.levels + 1; size > 1; size -= size / 2) {
    low += column.value(low + size / 2 - 1) <= threshold ? size / 2 : 0;
  }
  return low;
}

std::int32_t* divide(const TrainingSet& set, const Tree& tree, const SplitCondition& condition,
                     std::int32_t* begin, const std::int32_t* end, std::int32_t* spare) {
  const EncodedColumn& column = set.features.columns[condition.feature];
  const CategoricalFeature* feature = categorical(set.shape, condition.feature);
  if (feature == nullptr) {
    const std::int32_t first = first_above(column, condition.threshold);
    const auto count =
        static_cast<std::uint32_t>(column.levels + 1 - condition.missing_left - first);
    return partition_codes(column, begin, end, spare, [=](std::int32_t code) {
      return static_cast<std::uint32_t>(code - first) < count;
    });
  }
  const auto ask = [&](std::int32_t code) {
    return category_goes_right(tree, *feature, condition, code);
  };
  if (end - begin <= column.levels) return partition_codes(column, begin, end, spare, ask);
  std::vector<std::uint8_t> sides(column.levels + 1);
  for (std::int32_t code = 0; code <= column.levels; ++code) sides[code] = ask(code) ? 1 : 0;
  return partition_codes(column, begin, end, spare,
                         [side = sides.data()](std::int32_t code) { return side[code]; });
}

}  // namespace

std::vector<RoutedNode> route(const TrainingSet& set, const Tree& tree,
                              std::vector<std::int32_t>& rows) {
  struct Waiting {
    const Node* node;
    std::uint32_t parent;
    std::uint32_t begin;
    std::uint32_t end;
  };
  const Buffer<std::int32_t> spare(rows.size() + 1);
  std::vector<RoutedNode> nodes;
  nodes.reserve(tree.nodes.size);
  std::vector<Waiting> waiting{{tree.nodes.data, 0, 0, static_cast<std::uint32_t>(rows.size())}};
  while (!waiting.empty()) {
    auto [node, parent, begin, end] = waiting.back();
    waiting.pop_back();
    if (!nodes.empty()) nodes[parent].right = static_cast<std::uint32_t>(nodes.size());
    while (!node->is_leaf()) {
      const OverflowNode split = decode_split(tree.overflow_nodes, set.shape, *node);
      std::int32_t* all = rows.data();
      const auto middle =
          begin == end
              ? end
              : static_cast<std::uint32_t>(
                    divide(set, tree, split.condition, all + begin, all + end, spare.data()) - all);
      node += split.offset;
      waiting.push_back({node + 1, static_cast<std::uint32_t>(nodes.size()), middle, end});
      nodes.push_back({0, split.condition.feature, begin, end});
      end = middle;
    }
    nodes.push_back({0, node->payload, begin, end});
  }
  return nodes;
}

}  // namespace bagwood
