// A shuffled value moves a row only from the first node on its path that answers it differently.
// So each row's path is read once, and the row walks again just from those nodes.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "explain/scales.hpp"
#include "model/leaves.hpp"
#include "model/test.hpp"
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
        test_(shape_),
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
      for (std::size_t first = 0; first < size; first += kMostInLockstep) {
        follow(first, std::min<std::size_t>(kMostInLockstep, size - first));
        worker.check();
      }
    }
    for (auto& [feature, rise] : rises) {
      rise = std::exchange(slots_[feature + 1], {}).rise / static_cast<double>(repeats * size);
    }
    return true;
  }

 private:
  static constexpr std::uint32_t kNoParent = ~0U;

  struct Slot {
    bool is_used = false;
    std::uint64_t last_exit = 0;  ///< The last visit on which its donor left a row's path.
    double rise = 0;
  };

  /// A row that walks from `start` with one slot's key taken from a donor.
  struct Walker {
    std::uint32_t start;
    std::uint32_t place;  ///< In `rows_`.
    std::uint32_t slot;
    std::uint32_t key;
  };

  void read_tree(const Tree& tree, Rises& rises) {
    tree_ = &tree;
    parents_.assign(tree.nodes.size + 2, kNoParent);
    const int shift = offset_shift(shape_);
    for (std::uint32_t index = 0; index < tree.nodes.size; ++index) {
      const Node node = tree.nodes[index];
      std::size_t slot = test_.slot(node);
      std::size_t left = index + (node.link >> shift);
      if (node.is_detour()) {
        const Detour& detour = tree.detours[node.payload - Node::kDetour];
        slot = detour.test.feature + 1;
        left = index + detour.offset;
      }
      // A leaf writes past the end, to spare a branch.
      left += (tree.nodes.size - left) & -static_cast<std::size_t>(node.is_leaf());
      parents_[left] = parents_[left + 1] = index;
      if (slots_[slot].is_used) continue;
      slots_[slot].is_used = true;
      if (slot > 0) rises.emplace_back(slot - 1, 0);
    }
    require<FormatError>(
        std::find(parents_.begin() + 1, parents_.end(), kNoParent) == parents_.end(),
        "The model is damaged: a tree's nodes are out of order");
  }

  void follow(std::size_t first, std::size_t count) {
    Walker own[kMostInLockstep];
    const Node* leaves[kMostInLockstep];
    double losses[kMostInLockstep];
    for (std::size_t i = 0; i < count; ++i)
      own[i] = {0, static_cast<std::uint32_t>(first + i), 0, 0};
    walk(own, count, 8, leaves);
    walkers_.clear();
    are_wanted_.clear();
    for (std::size_t i = 0; i < count; ++i) {
      if constexpr (std::is_pointer_v<decltype(keys_of_(0))>)
        __builtin_prefetch(keys_of_(donors_[std::min(first + i + 4, donors_.size() - 1)]) + 4);
      losses[i] = loss(leaves[i], rows_[first + i]);
      add_walkers(own[i].place, static_cast<std::uint32_t>(leaves[i] - tree_->nodes.data));
    }
    std::size_t wanted = 0;
    for (std::size_t i = 0, end = walkers_.size(); i < end; ++i) {
      walkers_[wanted] = walkers_[i];
      wanted += are_wanted_[i];
    }
    for (std::size_t done = 0; done < wanted; done += kMostInLockstep) {
      const Walker* some = &walkers_[done];
      const std::size_t size = std::min(kMostInLockstep, wanted - done);
      walk(some, size, 4, leaves);
      for (std::size_t i = 0; i < size; ++i) {
        slots_[some[i].slot].rise +=
            loss(leaves[i], rows_[some[i].place]) - losses[some[i].place - first];
      }
    }
  }

  /// Adds a walker for each node on the row's path. It is wanted if its donor leaves the path
  /// there, and has not done so higher up.
  BAGWOOD_NOINLINE void add_walkers(std::uint32_t place, std::uint32_t leaf) {
    path_.clear();
    for (std::uint32_t node = leaf; node != kNoParent; node = parents_[node])
      *path_.extend(1) = node;
    const Node* const nodes = tree_->nodes.data;
    const int shift = offset_shift(shape_);
    const auto donor = keys_of_(donors_[place]);
    const std::uint64_t visit = ++visit_;
    const std::uint32_t* const path = &path_[0];
    Slot* const slots = slots_.data();
    Walker* walker = walkers_.extend(path_.size() - 1);
    std::uint32_t* is_wanted = are_wanted_.extend(path_.size() - 1);
    for (std::size_t step = path_.size() - 1; step > 0; --step, ++walker) {
      const Node node = nodes[path[step]];
      const std::uint32_t slot = node.is_stop()
                                     ? tree_->detours[node.payload - Node::kDetour].test.feature + 1
                                     : test_.slot(node);
      const std::uint32_t key = donor[slot];
      const std::uint32_t start = node.is_stop()
                                      ? pass({0, place, slot, key}, nodes + path[step]) - nodes
                                      : path[step] + (node.link >> shift) + goes_right(node, key);
      const std::uint64_t last_exit = slots[slot].last_exit;
      const bool exits = start != path[step - 1];
      slots[slot].last_exit = std::max(last_exit, visit & -std::uint64_t{exits});
      *is_wanted++ = exits & (last_exit != visit);
      walker->start = start;
      walker->place = place;
      walker->slot = slot;
      walker->key = key;
    }
  }

  BAGWOOD_INLINE void walk(const Walker* walkers, std::size_t count, std::uint32_t first_steps,
                           const Node** leaves) const {
    decltype(keys_of_(0)) rows[kMostInLockstep];
    for (std::size_t i = 0; i < count; ++i) {
      leaves[i] = tree_->nodes.data + walkers[i].start;
      rows[i] = keys_of_(rows_[walkers[i].place]);
    }
    walk_in_lockstep(
        shape_, leaves, count, first_steps,
        [this, walkers, &rows, test = test_](std::size_t i, Node node) {
          const std::size_t slot = test.slot(node);
          const std::uint32_t own = in_register(rows[i][slot]);
          const std::uint32_t donated = in_register(walkers[i].key);
          return goes_right(node, slot == walkers[i].slot ? donated : own);
        },
        [&](std::size_t i, const Node* node) { return pass(walkers[i], node); });
  }

  BAGWOOD_INLINE bool goes_right(Node node, std::uint32_t key) const {
    return test_.goes_right([&]() -> const Tree& { return *tree_; }, node, key);
  }

  BAGWOOD_NOINLINE const Node* pass(const Walker& walker, const Node* detour) const {
    return take_detour(*tree_, shape_, detour, [&](std::uint32_t feature) {
      const bool is_shuffled = feature + 1 == walker.slot;
      const std::size_t row = is_shuffled ? donors_[walker.place] : rows_[walker.place];
      return number_at(data_.features, row, feature);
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
    if (targets.outputs == 1 && leaf->payload < width_)
      return static_cast<int>(leaf->payload) != *label;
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
  KeyTest<Plain> test_;

  const Tree* tree_ = nullptr;
  std::vector<std::uint32_t> parents_;  ///< By node.
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> counts_;
  std::vector<std::uint32_t> rows_;    ///< Those left out.
  std::vector<std::uint32_t> donors_;  ///< The same, shuffled.
  List<std::uint32_t> path_;
  List<std::uint32_t> are_wanted_;
  List<Walker> walkers_;
  std::uint64_t visit_ = 0;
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
