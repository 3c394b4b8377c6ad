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

constexpr std::size_t kMostSlots = 8192;  // On the stack. Wider rows are read where they lie.

/// A row whose keys[slot] is as write_keys() gives it. The `Plain` form is from 1.2 to 1.5 times
/// as fast.
template <bool Plain, class Keys>
class SharedKeys {
 public:
  SharedKeys(const Forest& forest, Keys keys)
      : forest_(&forest), condition_(forest.shape()), keys_(keys) {}

  void start_trees(std::size_t first, std::size_t /*count*/) { first_ = first; }

  BAGWOOD_INLINE bool goes_right(std::size_t walker, Node node) const {
    return condition_.goes_right([&]() -> const Tree& { return forest_->tree(first_ + walker); },
                                 node, keys_[condition_.slot(node)]);
  }

 private:
  const Forest* forest_;
  KeyCondition<Plain> condition_;
  Keys keys_;
  std::size_t first_ = 0;
};

/// A row with categories. Whether a node's feature is ranked cannot be predicted, so every tree's
/// ranks are looked up before the walk, which then needs no branch. With SharedKeys, a row of the
/// flights data takes from 1.6 to 2 times as long, and without the RankTables 1.2 times.
class RankedKeys {
 public:
  /// Whether kMostSlots words have room for the keys, two Sources for each, and the trees' ranks.
  static bool fits(const Shape& shape) {
    const std::vector<std::uint8_t>& is_ranked = shape.categories->is_ranked;
    const auto ranked = static_cast<std::size_t>(std::count(is_ranked.begin(), is_ranked.end(), 1));
    return 3 * (shape.split_features() + 1) + ranked * 2 * kMostInLockstep <= kMostSlots;
  }

  /// `words` starts with the row's keys.
  RankedKeys(const Forest& forest, std::uint32_t* words)
      : forest_(&forest),
        words_(words),
        sources_(reinterpret_cast<Source*>(words + forest.shape().split_features() + 1)),
        selector_bits_((1U << offset_shift(forest.shape())) - 1) {
    const Categories& categories = *forest.shape().categories;
    const auto count = static_cast<std::uint16_t>(forest.shape().split_features() + 1);
    auto next_ranks = static_cast<std::uint16_t>(3 * count);
    for (std::uint16_t slot = 0; slot < count; ++slot) {
      Source* const pair = sources_ + 2 * slot;
      if (categories.is_ranked[slot] != 0) {
        for (int side = 0; side < 2; ++side, next_ranks += kMostInLockstep) {
          pair[side] = {next_ranks, kMostInLockstep - 1, 0};
        }
        continue;
      }
      const auto shift = static_cast<std::uint8_t>(~words[slot] & categories.shift_bits[2 * slot]);
      pair[0] = {slot, 0, shift};
      pair[1] = {words[slot] == kMissingKey ? std::uint16_t{0} : slot, 0, shift};
    }
  }

  void start_trees(std::size_t first, std::size_t count) {
    const Shortcuts* shortcuts = Shortcuts::if_ready(*forest_);
    if (shortcuts != nullptr && !shortcuts->rank_tables.empty()) {
      for (const RankTable& table : shortcuts->rank_tables) {
        const std::uint32_t* from = &table.keys[words_[table.slot] * forest_->size() + first];
        std::uint32_t* to = ranks_of(table.slot);
        for (std::size_t walker = 0; walker < count; ++walker) set_rank(to + walker, from[walker]);
      }
      return;
    }
    for (std::size_t walker = 0; walker < count; ++walker) {
      const Tree& tree = forest_->tree(first + walker);
      for (const Order order : tree.orders) {
        const std::size_t slot = order.feature + 1;
        set_rank(ranks_of(slot) + walker, tree.keys_of(order)[words_[slot]]);
      }
    }
  }

  BAGWOOD_INLINE bool goes_right(std::size_t walker, Node node) const {
    const Source& source = sources_[node.link & selector_bits_];
    return words_[source.start + (walker & source.walker_bits)] > node.payload << source.shift;
  }

 private:
  /// Where the key for a link is: one word for all the trees, or a word for each. A missing value
  /// that goes left has the least key, as slot 0 does.
  struct __attribute__((may_alias)) Source {
    std::uint16_t start;
    std::uint8_t walker_bits;
    std::uint8_t shift;  ///< Of the payload, as in is_above().
  };

  std::uint32_t* ranks_of(std::size_t slot) const { return words_ + sources_[2 * slot].start; }

  static void set_rank(std::uint32_t* to, std::uint32_t key) {
    to[0] = key;
    to[kMostInLockstep] = missing_left(key);
  }

  const Forest* forest_;
  std::uint32_t* words_;
  Source* sources_;  ///< By a link without its offset.
  std::uint32_t selector_bits_;
};

template <class Keys>
void combine_row(const Forest& forest, const Table& table, std::size_t row, Voting voting,
                 Keys keys, double* prediction) {
  const Shape& shape = forest.shape();
  const ForestKind& kind = kind_of(forest);
  double moments[ForestKind::kMostMoments];
  double* const sums = kind.moments() > 0 ? moments : prediction;
  const std::size_t width = sums == moments ? kind.moments() : shape.width();
  const LeafAdder adder(forest, voting);
  std::fill_n(sums, width, 0.0);
  for (std::size_t first = 0; first < forest.size(); first += kMostInLockstep) {
    const std::size_t count = std::min(kMostInLockstep, forest.size() - first);
    const Node* indices[kMostInLockstep];
    for (std::size_t i = 0; i < count; ++i) indices[i] = forest.tree(first + i).nodes.data;
    keys.start_trees(first, count);
    walk_in_lockstep(
        shape, indices, count, std::clamp<std::uint32_t>(forest.tree(first).header().depth, 1, 8),
        [keys](std::size_t i, Node node) { return keys.goes_right(i, node); },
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
  const Shape& shape = forest.shape();
  const auto combine = [&](auto keys) {
    combine_row(forest, table, row, voting, keys, prediction);
  };
  if (table.is_sparse() || shape.split_features() >= kMostSlots) {
    refuse_infinity(table, row);
    return combine(SharedKeys<false, KeysInPlace>(forest, {&table, &shape, row}));
  }
  std::uint32_t keys[kMostSlots];
  const bool has_missing = write_keys(table, shape, row, 1, keys);
  if (shape.categories && RankedKeys::fits(shape)) return combine(RankedKeys(forest, keys));
  if (has_missing || shape.categories)
    return combine(SharedKeys<false, const std::uint32_t*>(forest, keys));
  combine(SharedKeys<true, const std::uint32_t*>(forest, keys));
}

}  // namespace bagwood
