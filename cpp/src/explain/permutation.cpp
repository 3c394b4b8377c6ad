// A shuffled value moves a row only from the first node on its path that answers it differently.
// So each row walks once beside its donor, and then again just from those nodes.

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <type_traits>
#include <utility>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "explain/scales.hpp"
#include "model/leaves.hpp"
#include "model/split_condition.hpp"
#include "score/keys.hpp"
#include "score/lockstep.hpp"

namespace bagwood {
namespace {

/// The features that a tree uses, each with the mean rise in its loss.
using Rises = std::vector<std::pair<std::uint32_t, double>>;

/// keys_of(row)[slot] is as write_keys() gives it.
template <bool Plain, class KeysOf>
class Shuffler {
 public:
  Shuffler(const Forest& forest, const TrainingData& data, const std::vector<Scale>& scales,
           KeysOf keys_of)
      : forest_(forest),
        shape_(forest.shape()),
        width_(shape_.width()),
        data_(data),
        scales_(scales),
        keys_of_(keys_of),
        condition_(shape_),
        slots_(shape_.features + 1) {}

  /// False if the tree left no row out.
  bool measure(std::size_t index, std::size_t repeats, std::uint64_t seed, Rises& rises,
               Worker& worker) {
    count_rows(data_, index, counts_);
    rows_.resize(counts_.size());
    std::uint32_t size = 0;
    for (std::uint32_t row = 0; row < counts_.size(); ++row) {
      rows_[size] = row;
      size += static_cast<std::uint32_t>(is_present(data_, row) && counts_[row] == 0);
    }
    if (size == 0) return false;
    rows_.resize(size);
    read_tree(forest_.tree(index), rises);

    Random random(stream_key(seed, index, Stream::order));
    for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
      // One shuffle serves every feature, since they are changed one at a time.
      donors_ = rows_;
      for (std::uint32_t i = size; i > 1; --i) std::swap(donors_[i - 1], donors_[random.below(i)]);
      for (std::size_t first = 0; first < size; first += kChunk) {
        follow(first, std::min<std::size_t>(kChunk, size - first));
        worker.check();
      }
    }
    for (auto& [feature, rise] : rises) {
      rise = std::exchange(slots_[feature + 1], {}).rise / static_cast<double>(repeats * size);
    }
    return true;
  }

 private:
  static constexpr std::size_t kChunk = 64;  ///< Rows that walk together, with a bit each.

  using Keys = std::invoke_result_t<KeysOf, std::size_t>;

  struct Slot {
    bool is_used = false;
    std::uint64_t exited = 0;  ///< The chunk's rows that already have a walker for it.
    double rise = 0;
  };

  struct Step {
    const Node* node;
    std::uint32_t index;
  };

  /// A row that walks from `start` with one slot's key taken from a donor.
  struct Walker {
    const Node* start;
    std::uint32_t index;  ///< In the chunk.
    std::uint32_t slot;
    std::uint32_t key;
  };

  void read_tree(const Tree& tree, Rises& rises) {
    tree_ = &tree;
    for (const Node node : tree.nodes) {
      const std::uint32_t slot = slot_of(node);
      if (slots_[slot].is_used) continue;
      slots_[slot].is_used = true;
      if (slot > 0) rises.emplace_back(slot - 1, 0);
    }
  }

  void follow(std::size_t first, std::size_t count) {
    const Node* leaves[kMostInLockstep];
    double losses[kChunk];
    const std::uint32_t* rows = &rows_[first];
    walk_with_donors(first, count, leaves);
    for (std::size_t i = 0; i < count; ++i) losses[i] = loss(leaves[i], rows[i]);
    const std::size_t wanted = walkers_.size();
    for (std::size_t done = 0; done < wanted; done += kMostInLockstep) {
      const Walker* some = &walkers_[done];
      const std::size_t size = std::min(kMostInLockstep, wanted - done);
      walk_shuffled(first, some, size, leaves);
      for (std::size_t i = 0; i < size; ++i) {
        Slot& slot = slots_[some[i].slot];
        slot.rise += loss(leaves[i], rows[some[i].index]) - losses[some[i].index];
      }
    }
    for (std::size_t i = 0; i < wanted; ++i) slots_[walkers_[i].slot].exited = 0;
  }

  /// Finds the rows' own leaves, and the walkers that start where a donor would leave its row's
  /// path.
  BAGWOOD_NOINLINE void walk_with_donors(std::size_t first, std::size_t count,
                                         const Node** leaves) {
    const Node* const root = tree_->nodes.data;
    Keys own[kChunk];
    Keys donors[kChunk];
    for (std::size_t i = 0; i < count; ++i) {
      leaves[i] = root;
      own[i] = keys_of_(rows_[first + i]);
      donors[i] = keys_of_(donors_[first + i]);
    }
    // Every step is written, since a store to an address that depends on a comparison delays later
    // loads.
    std::size_t steps = 0;
    std::uint64_t exits = 0;
    const auto note = [&](const Node* node, std::uint32_t i, bool is_exit) BAGWOOD_INLINE_LAMBDA {
      trail_[steps] = {node, i};
      exits |= static_cast<std::uint64_t>(is_exit) << steps;
      if (++steps < trail_.size()) return;
      add_walkers(std::exchange(exits, 0), donors);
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
          const Node* child = pass(first + i, 0, node);
          note(node, i, child != pass(first + i, slot_of(*node), node));
          return child;
        });
    add_walkers(exits, donors);
  }

  /// For the steps of the trail that are exits, unless the row has one higher up for that slot.
  BAGWOOD_NOINLINE void add_walkers(std::uint64_t exits, const Keys* donors) {
    Slot* const slots = slots_.data();
    std::uint64_t firsts = 0;
    for (; exits != 0; exits &= exits - 1) {
      const int step = __builtin_ctzll(exits);
      const auto [node, index] = trail_[step];
      std::uint64_t& exited = slots[slot_of(*node)].exited;
      firsts |= (~exited >> index & 1) << step;
      exited |= std::uint64_t{1} << index;
    }
    Walker* next = walkers_.extend(trail_.size());
    for (; firsts != 0; firsts &= firsts - 1) {
      const auto [node, index] = trail_[__builtin_ctzll(firsts)];
      const std::uint32_t slot = slot_of(*node);
      *next++ = {node, index, slot, donors[index][slot]};
    }
    walkers_.end_at(next);
  }

  BAGWOOD_INLINE std::uint32_t slot_of(Node node) const {
    return node.is_overflow()
               ? tree_->overflow_nodes[node.payload - Node::kOverflow].condition.feature + 1
               : static_cast<std::uint32_t>(condition_.slot(node));
  }

  BAGWOOD_NOINLINE void walk_shuffled(std::size_t first, const Walker* walkers, std::size_t count,
                                      const Node** leaves) const {
    Keys own[kMostInLockstep];
    for (std::size_t i = 0; i < count; ++i) {
      leaves[i] = walkers[i].start;
      own[i] = keys_of_(rows_[first + walkers[i].index]);
    }
    walk_in_lockstep(
        shape_, leaves, count, 6,
        [this, walkers, &own, condition = condition_](std::size_t i, Node node) {
          const std::size_t slot = condition.slot(node);
          const std::uint32_t kept = in_register(own[i][slot]);
          const std::uint32_t donated = in_register(walkers[i].key);
          return goes_right(node, slot == walkers[i].slot ? donated : kept);
        },
        [&](std::size_t i, const Node* node) {
          return pass(first + walkers[i].index, walkers[i].slot, node);
        });
  }

  BAGWOOD_INLINE bool goes_right(Node node, std::uint32_t key) const {
    return condition_.goes_right([&]() -> const Tree& { return *tree_; }, node, key);
  }

  /// An overflow node's child for rows_[index], with its donor's value in `slot`.
  BAGWOOD_NOINLINE const Node* pass(std::size_t index, std::uint32_t slot,
                                    const Node* overflow) const {
    return follow_overflow(*tree_, shape_, overflow, [&](std::uint32_t feature) {
      return number_at(data_.features, (feature + 1 == slot ? donors_ : rows_)[index], feature);
    });
  }

  BAGWOOD_INLINE double loss(const Node* leaf, std::size_t row) const {
    const Targets& targets = data_.targets;
    double sum = 0;
    if (targets.labels == nullptr) {
      Leaves(*tree_, width_, LeafForm::dense)
          .read(leaf->payload, [&](std::size_t output, double value) {
            const double error =
                (value - targets.values[row * width_ + output]) * scales_[output].factor;
            sum += error * error;
          });
      return width_ == 1 ? sum : sum / static_cast<double>(width_);
    }
    const std::int32_t* label = targets.labels + row * targets.outputs;
    if (targets.outputs == 1 && leaf->payload < width_) {
      return in_register(static_cast<int>(static_cast<int>(leaf->payload) != *label));
    }
    const std::uint32_t* classes = targets.classes.data();
    std::size_t first_column = 0;
    read_votes({*tree_, width_}, shape_, leaf->payload, [&](std::size_t column) {
      if (column != first_column + *label++) sum = 1;
      first_column += *classes++;
    });
    return sum;
  }

  const Forest& forest_;
  const Shape& shape_;
  std::size_t width_;
  const TrainingData& data_;
  const std::vector<Scale>& scales_;
  KeysOf keys_of_;
  KeyCondition<Plain> condition_;

  const Tree* tree_ = nullptr;
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> counts_;
  std::vector<std::uint32_t> rows_;    ///< Those left out.
  std::vector<std::uint32_t> donors_;  ///< The same, shuffled.
  std::array<Step, 64> trail_{};       ///< The latest steps, each with a bit in a mask of exits.
  List<Walker> walkers_;
};

/// Returns whether any is missing.
bool write_all_keys(const Table& table, const Shape& shape, std::uint32_t* keys,
                    const Execution& execution) {
  const std::size_t slots = shape.features + 1;
  const std::size_t step = divide_up<std::size_t>(1 << 16, slots);
  std::atomic<bool> has_missing{false};
  const std::size_t threads = threads_for(static_cast<double>(table.rows() * slots), execution);
  run_parallel(divide_up(table.rows(), step), threads, execution, [&](Worker& worker) {
    for (std::size_t task = 0; worker.next(task);) {
      const std::size_t first = task * step;
      if (write_keys(table, shape, first, std::min(step, table.rows() - first),
                     keys + first * slots))
        has_missing = true;
    }
  });
  return has_missing;
}

}  // namespace

Importances permutation_importances(const Forest& forest, const TrainingData& data,
                                    std::size_t repeats, std::uint64_t seed,
                                    const Execution& execution) {
  check_shapes(forest, data);
  require<InvalidOption>(repeats >= 1, "The 'n_repeats' parameter must be at least 1");
  const Table& table = data.features;
  const Shape& shape = forest.shape();
  const std::vector<Scale> scales = scales_of(data);
  std::vector<Rises> by_tree(forest.size());
  std::vector<char> has_rows(forest.size());
  const auto measure = [&](auto is_plain, auto keys_of) {
    const double nanoseconds = 100.0 * static_cast<double>(forest.size() * table.rows());
    run_parallel(
        forest.size(), threads_for(nanoseconds, execution), execution, [&](Worker& worker) {
          Shuffler<is_plain, decltype(keys_of)> shuffler(forest, data, scales, keys_of);
          for (std::size_t tree = 0; worker.next(tree);) {
            has_rows[tree] =
                static_cast<char>(shuffler.measure(tree, repeats, seed, by_tree[tree], worker));
          }
        });
  };
  if (table.is_sparse()) {
    for (std::size_t row = 0; row < table.rows(); ++row) refuse_infinity(table, row);
    measure(std::false_type(), [&](std::size_t row) { return KeysInPlace{&table, &shape, row}; });
  } else {
    const Buffer<std::uint32_t> keys(table.rows() * (shape.features + 1));
    const auto keys_of = [all = keys.data(), slots = shape.features + 1](
                             std::size_t row) -> const std::uint32_t* { return all + row * slots; };
    if (write_all_keys(table, shape, keys.data(), execution) || shape.categories) {
      measure(std::false_type(), keys_of);
    } else {
      measure(std::true_type(), keys_of);
    }
  }
  const auto trees = static_cast<double>(std::count(has_rows.begin(), has_rows.end(), 1));
  require<InvalidData>(trees > 0, "No tree left any row out. Fit with bootstrap=True");

  const std::size_t features = forest.shape().features;
  Importances found{std::vector<double>(features), std::vector<double>(features)};
  for (const Rises& rises : by_tree) {
    for (const auto& [feature, rise] : rises) {
      found.means[feature] += rise / trees;
      found.standard_errors[feature] += rise * rise / trees;
    }
  }
  for (std::size_t feature = 0; feature < features; ++feature) {
    double& error = found.standard_errors[feature];
    error =
        std::sqrt(std::max(error - found.means[feature] * found.means[feature], 0.0) / (trees - 1));
  }
  return found;
}

}  // namespace bagwood
