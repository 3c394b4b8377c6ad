// Finding the leaves that rows reach when some of their columns come from other rows.
//
// A shuffled value moves a row only from the first node on its path that answers it differently.
// So each row walks once beside its donor, and then again just from those nodes.
#pragma once

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>
#include <vector>

#include "data/derive.hpp"
#include "model/split_condition.hpp"
#include "score/keys.hpp"
#include "score/lockstep.hpp"

namespace bagwood {

/// Sets of columns that do not overlap, by the slots of a row's keys.
struct ShuffledSets {
  std::vector<std::uint32_t> of_slot;  ///< `count` for a slot that is in no set.
  std::uint32_t count = 0;
  bool are_slots = false;  ///< Whether each set is just one slot, the one after its number.
};

/// The slot that a node reads, which is 0 at a leaf.
template <bool Plain>
BAGWOOD_INLINE std::size_t slot_of(const Tree& tree, const KeyCondition<Plain>& condition,
                                   Node node) {
  return node.is_overflow()
             ? tree.overflow_nodes[node.payload - Node::kOverflow].condition.feature + 1
             : condition.slot(node);
}

/// keys_of(row)[slot] is as write_keys() gives it.
template <bool Plain, class KeysOf>
class Shuffler {
 public:
  static constexpr std::size_t kChunk = 64;  ///< Rows that walk together, with a bit each.

  Shuffler(const Shape& shape, const Table& table, const ShuffledSets& sets, KeysOf keys_of)
      : shape_(shape),
        table_(table),
        sets_(sets.of_slot.data()),
        sets_are_slots_(sets.are_slots),
        keys_of_(keys_of),
        condition_(shape),
        exited_(sets.count + 1) {
    exited_.back() = ~std::uint64_t{0};
  }

  /// For up to kChunk rows, calls stay(i, leaf) with the leaf of rows[i]. Then it calls
  /// move(i, set, leaf) wherever the set's values from donors[i] lead the row to another leaf.
  template <class Stay, class Move>
  void follow(const Tree& tree, const std::uint32_t* rows, const std::uint32_t* donors,
              std::size_t count, const Stay& stay, const Move& move) {
    tree_ = &tree;
    rows_ = rows;
    donors_ = donors;
    const Node* leaves[kMostInLockstep];
    walk_with_donors(count, leaves);
    for (std::size_t i = 0; i < count; ++i) stay(i, leaves[i]);
    const std::size_t wanted = walkers_.size();
    for (std::size_t done = 0; done < wanted; done += kMostInLockstep) {
      const Walker* some = &walkers_[done];
      const std::size_t size = std::min(kMostInLockstep, wanted - done);
      walk_shuffled(some, size, leaves);
      for (std::size_t i = 0; i < size; ++i) move(some[i].index, some[i].set, leaves[i]);
    }
    for (std::size_t i = 0; i < wanted; ++i) exited_[walkers_[i].set] = 0;
  }

 private:
  using Keys = std::invoke_result_t<KeysOf, std::size_t>;

  static constexpr std::uint32_t kNoSet = ~0U;

  struct Step {
    const Node* node;
    std::uint32_t index;
  };

  /// A row that walks from `start` with one set's keys taken from its donor.
  struct Walker {
    const Node* start;
    std::uint32_t index;  ///< In the chunk.
    std::uint32_t set;
  };

  /// Finds the rows' own leaves, and the walkers that start where a donor would leave its row's
  /// path.
  BAGWOOD_NOINLINE void walk_with_donors(std::size_t count, const Node** leaves) {
    Keys own[kChunk];
    Keys donors[kChunk];
    for (std::size_t i = 0; i < count; ++i) {
      leaves[i] = tree_->nodes.data;
      own[i] = keys_of_(rows_[i]);
      donors[i] = keys_of_(donors_[i]);
    }
    // Every step is written, since a store to an address that depends on a comparison delays later
    // loads.
    std::size_t steps = 0;
    std::uint64_t exits = 0;
    const auto note = [&](const Node* node, std::uint32_t i, bool is_exit) BAGWOOD_INLINE_LAMBDA {
      trail_[steps] = {node, i};
      exits |= static_cast<std::uint64_t>(is_exit) << steps;
      if (++steps < trail_.size()) return;
      add_walkers(std::exchange(exits, 0));
      steps = 0;
    };
    walkers_.clear();
    walk_in_lockstep(
        shape_, leaves, count, 8,
        [&, condition = condition_](std::uint32_t i, const Node& node) BAGWOOD_INLINE_LAMBDA {
          const std::size_t slot = condition.slot(node);
          const bool is_right = goes_right(node, own[i][slot]);
          note(&node, i, is_right != goes_right(node, donors[i][slot]));
          return is_right;
        },
        [&](std::uint32_t i, const Node* node) BAGWOOD_INLINE_LAMBDA {
          const Node* child = pass(i, kNoSet, node);
          note(node, i, child != pass(i, set_of(*node), node));
          return child;
        });
    add_walkers(exits);
  }

  /// For the steps of the trail that are exits, unless the row has one higher up for that set.
  BAGWOOD_NOINLINE void add_walkers(std::uint64_t exits) {
    std::uint64_t* const exited_by_set = exited_.data();
    std::uint64_t firsts = 0;
    for (; exits != 0; exits &= exits - 1) {
      const int step = __builtin_ctzll(exits);
      const auto [node, index] = trail_[step];
      std::uint64_t& exited = exited_by_set[set_of(*node)];
      firsts |= (~exited >> index & 1) << step;
      exited |= std::uint64_t{1} << index;
    }
    Walker* next = walkers_.extend(trail_.size());
    for (; firsts != 0; firsts &= firsts - 1) {
      const auto [node, index] = trail_[__builtin_ctzll(firsts)];
      *next++ = {node, index, set_of(*node)};
    }
    walkers_.end_at(next);
  }

  BAGWOOD_INLINE std::uint32_t set_of(Node node) const {
    return sets_[slot_of(*tree_, condition_, node)];
  }

  BAGWOOD_NOINLINE void walk_shuffled(const Walker* walkers, std::size_t count,
                                      const Node** leaves) const {
    Keys sources[kMostInLockstep][2];
    std::uint32_t slots[kMostInLockstep];
    std::uint32_t donated[kMostInLockstep];
    for (std::size_t i = 0; i < count; ++i) {
      leaves[i] = walkers[i].start;
      sources[i][0] = keys_of_(rows_[walkers[i].index]);
      sources[i][1] = keys_of_(donors_[walkers[i].index]);
      slots[i] = walkers[i].set + 1;
      donated[i] = sets_are_slots_ ? sources[i][1][slots[i]] : 0;
    }
    const auto walk = [&](const auto& key_of) BAGWOOD_INLINE_LAMBDA {
      walk_in_lockstep(
          shape_, leaves, count, 6,
          [this, key_of, condition = condition_](std::size_t i, Node node) {
            return goes_right(node, key_of(i, condition.slot(node)));
          },
          [&](std::size_t i, const Node* node) {
            return pass(walkers[i].index, walkers[i].set, node);
          });
    };
    // Where a set is one slot, the choice of key need not wait for a look-up.
    if (sets_are_slots_) {
      return walk([&](std::size_t i, std::size_t slot) {
        const std::uint32_t kept = in_register(sources[i][0][slot]);
        const std::uint32_t given = in_register(donated[i]);
        return slot == slots[i] ? given : kept;
      });
    }
    walk([&sources, walkers, sets = sets_](std::size_t i, std::size_t slot) {
      return sources[i][sets[slot] == walkers[i].set][slot];
    });
  }

  BAGWOOD_INLINE bool goes_right(Node node, std::uint32_t key) const {
    return condition_.goes_right([&]() -> const Tree& { return *tree_; }, node, key);
  }

  /// An overflow node's child for a row of the chunk, with its donor's values in `set`.
  BAGWOOD_NOINLINE const Node* pass(std::size_t index, std::uint32_t set,
                                    const Node* overflow) const {
    return follow_overflow(*tree_, shape_, overflow, [&](std::uint32_t feature) {
      const std::size_t row = (sets_[feature + 1] == set ? donors_ : rows_)[index];
      return feature_value(table_, shape_, row, feature);
    });
  }

  const Shape& shape_;
  const Table& table_;
  const std::uint32_t* sets_;
  bool sets_are_slots_;
  KeysOf keys_of_;
  KeyCondition<Plain> condition_;

  const Tree* tree_ = nullptr;
  const std::uint32_t* rows_ = nullptr;
  const std::uint32_t* donors_ = nullptr;
  std::vector<std::uint64_t> exited_;  ///< By set, the chunk's rows that have a walker for it.
  std::array<Step, 64> trail_{};       ///< The latest steps, each with a bit in a mask of exits.
  List<Walker> walkers_;
};

}  // namespace bagwood
