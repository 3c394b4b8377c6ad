#include "score/row.hpp"

#include <algorithm>

#include "data/derive.hpp"
#include "model/split_condition.hpp"
#include "score/average.hpp"
#include "score/keys.hpp"
#include "score/kind.hpp"
#include "score/lockstep.hpp"

namespace bagwood {
namespace {

/// keys[slot] is as write_keys() gives it.
template <bool Plain, class Keys>
void combine_row(const Forest& forest, const Table& table, std::size_t row, Voting voting,
                 Keys keys, double* prediction) {
  const Shape& shape = forest.shape();
  const ForestKind& kind = kind_of(forest);
  double moments[ForestKind::kMostMoments];
  double* const sums = kind.moments() > 0 ? moments : prediction;
  const std::size_t width = sums == moments ? kind.moments() : shape.width();
  const KeyCondition<Plain> condition(shape);
  const LeafAdder adder(forest, voting);
  std::fill_n(sums, width, 0.0);
  for (std::size_t first = 0; first < forest.size(); first += kMostInLockstep) {
    const std::size_t count = std::min(kMostInLockstep, forest.size() - first);
    const Node* indices[kMostInLockstep];
    for (std::size_t i = 0; i < count; ++i) indices[i] = forest.tree(first + i).nodes.data;
    walk_in_lockstep(
        shape, indices, count, std::clamp<std::uint32_t>(forest.tree(first).header().depth, 1, 8),
        [&forest, first, condition, keys](std::size_t i, Node node) {
          return condition.goes_right([&]() -> const Tree& { return forest.tree(first + i); }, node,
                                      keys[condition.slot(node)]);
        },
        [&](std::size_t i, const Node* node) {
          return follow_overflow(forest.tree(first + i), shape, node, [&](std::size_t feature) {
            return feature_value(table, shape, row, feature);
          });
        });
    const std::uint32_t only_row = 0;
    kind.add(adder, {first, count, {row, 1}, {&only_row, 1}, indices}, sums, width);
  }
  kind.finish({sums, 1, width, forest.size()}, prediction);
}

}  // namespace

void predict_one(const Forest& forest, const Table& table, std::size_t row, Voting voting,
                 double* prediction) {
  constexpr std::size_t kMostSlots = 8192;  // On the stack. Wider rows are read where they lie.
  const Shape& shape = forest.shape();
  if (table.is_sparse() || shape.split_features() >= kMostSlots) {
    refuse_infinity(table, row);
    return combine_row<false>(forest, table, row, voting, KeysInPlace{&table, &shape, row},
                              prediction);
  }
  std::uint32_t keys[kMostSlots];
  if (write_keys(table, shape, row, 1, keys) || shape.categories) {
    return combine_row<false>(forest, table, row, voting, keys, prediction);
  }
  combine_row<true>(forest, table, row, voting, keys, prediction);
}

}  // namespace bagwood
