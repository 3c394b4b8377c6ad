#include <algorithm>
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

namespace bagwood {
namespace {

/// The features that a tree uses, each with the mean rise in its loss.
using Rises = std::vector<std::pair<std::uint32_t, double>>;

/// The distinct features on the way to each node, as linked lists that share their tails. Shuffling
/// a feature can move only the rows that have it on their way.
class PathFeatures {
 public:
  struct Entry {
    std::uint32_t used;  ///< A place in `features`.
    std::uint32_t next;  ///< 0 at the end.
  };

  void read(const Tree& tree, const Shape& shape) {
    places_.resize(shape.features, kUnused);
    for (const std::uint32_t feature : features) places_[feature] = kUnused;
    features.clear();
    entries.resize(1);
    heads.assign(tree.nodes.size, 0);
    // A list is searched only if its filter has the feature's bit, which is exact for up to 64.
    filters_.assign(1, 0);
    for (std::size_t index = 0; index < tree.nodes.size; ++index) {
      if (tree.nodes[index].is_leaf()) continue;
      const Detour split = decode_split(tree.detours, shape, tree.nodes[index]);
      std::uint32_t& used = places_[split.test.feature];
      if (used == kUnused) {
        used = static_cast<std::uint32_t>(features.size());
        features.push_back(split.test.feature);
      }
      std::uint32_t head = heads[index];
      const std::uint64_t bit = std::uint64_t{1} << used % 64;
      if ((filters_[head] & bit) == 0 || (features.size() > 64 && !contains(head, used))) {
        filters_.push_back(filters_[head] | bit);
        entries.push_back({used, head});
        head = static_cast<std::uint32_t>(entries.size() - 1);
      }
      heads[index + split.offset] = heads[index + split.offset + 1] = head;
    }
  }

  std::vector<std::uint32_t> features;
  std::vector<Entry> entries;
  std::vector<std::uint32_t> heads;  ///< By node.

 private:
  static constexpr std::uint32_t kUnused = ~0U;

  bool contains(std::uint32_t head, std::uint32_t used) const {
    while (head != 0 && entries[head].used != used) head = entries[head].next;
    return head != 0;
  }

  std::vector<std::uint32_t> places_;
  std::vector<std::uint64_t> filters_;
};

class Shuffler {
 public:
  Shuffler(const Forest& forest, const TrainingData& data, const std::vector<Scale>& scales,
           Worker& worker)
      : forest_(forest),
        shape_(forest.shape()),
        width_(shape_.width()),
        data_(data),
        scales_(scales),
        worker_(worker),
        walker_(forest, data.features) {}

  /// False if the tree left no row out.
  bool measure(std::size_t index, std::size_t repeats, std::uint64_t seed, Rises& rises) {
    count_rows(data_, index, counts_);
    left_out_.clear();
    for (std::uint32_t row = 0; row < counts_.size(); ++row) {
      if (counts_[row] == 0 && is_present(data_, row)) left_out_.push_back(row);
    }
    if (left_out_.empty()) return false;
    tree_ = &forest_.tree(index);
    paths_.read(*tree_, shape_);
    for (const std::uint32_t feature : paths_.features) rises.emplace_back(feature, 0);
    reached_.resize(std::max(reached_.size(), rises.size()));

    Random random(stream_key(seed, index, Stream::order));
    const auto size = static_cast<std::uint32_t>(left_out_.size());
    for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
      // Any rotation of a random order is a random order, so one shuffle serves every feature.
      shuffled_ = left_out_;
      for (std::uint32_t i = size; i > 1; --i)
        std::swap(shuffled_[i - 1], shuffled_[random.below(i)]);
      const std::uint64_t key = random.next();
      walker_.walk(
          index, left_out_, [&](const Walk& walk, const Node* const* leaves, std::size_t place) {
            sort_by_feature(walk, leaves);
            for (std::size_t used = 0; used < rises.size(); ++used) {
              const std::size_t turn = place + Random(Random::derive(key, used)).below(size);
              rises[used].second += rise_in_loss(walk, used, turn % size);
              worker_.check();
            }
          });
    }
    for (auto& [feature, rise] : rises) rise /= static_cast<double>(repeats * size);
    return true;
  }

 private:
  void sort_by_feature(const Walk& walk, const Node* const* leaves) {
    for (std::size_t used = 0; used < paths_.features.size(); ++used) reached_[used].clear();
    losses_.resize(walk.rows.size);
    for (std::uint32_t i = 0; i < walk.rows.size; ++i) {
      losses_[i] = loss(leaves[i], walk.stager.rows().first + walk.rows[i]);
      for (std::uint32_t at = paths_.heads[leaves[i] - tree_->nodes.data]; at != 0;
           at = paths_.entries[at].next) {
        reached_[paths_.entries[at].used].push_back(i);
      }
    }
  }

  /// Row i of the walk takes the feature from row i + turn of the shuffle.
  double rise_in_loss(const Walk& walk, std::size_t used, std::size_t turn) {
    const std::uint32_t feature = paths_.features[used];
    const StagedRows staged = walk.stager.rows();
    const std::vector<std::uint32_t>& reached = reached_[used];
    for (auto* list : {&places_, &rows_, &donors_, &keys_}) list->resize(reached.size());
    const std::uint32_t* order = tree_->order_of(feature);
    const bool keys_tell_all = tree_->detours.size == 0;
    std::size_t count = 0;
    for (const std::uint32_t i : reached) {
      const std::size_t turned = i + turn;
      const std::uint32_t donor =
          shuffled_[turned - (turned >= shuffled_.size() ? shuffled_.size() : 0)];
      std::uint32_t key = 0;
      if (donor - staged.first < staged.count) {
        key = *staged.slot(donor - staged.first, feature);
      } else {
        key = key_at(data_.features, shape_, donor, feature);
        if (order != nullptr) key = order[key];
      }
      places_[count] = i;
      rows_[count] = walk.rows[i];
      donors_[count] = donor;
      keys_[count] = key;
      count +=
          static_cast<std::size_t>(!keys_tell_all || key != *staged.slot(walk.rows[i], feature));
    }
    const auto swap_keys = [&] {
      for (std::size_t i = 0; i < count; ++i) {
        std::uint32_t* slot = staged.slot(rows_[i], feature);
        staged.write(slot, std::exchange(keys_[i], *slot));
      }
    };
    swap_keys();
    moved_.resize(count);
    walker_.find_leaves({forest_,
                         walk.stager,
                         {rows_.data(), count},
                         walk.first_tree,
                         1,
                         nullptr,
                         {feature, donors_.data()}},
                        moved_.data());
    swap_keys();
    double rise = 0;
    for (std::size_t i = 0; i < count; ++i) {
      rise += loss(moved_[i], staged.first + rows_[i]) - losses_[places_[i]];
    }
    return rise;
  }

  double loss(const Node* leaf, std::size_t row) const {
    const Targets& targets = data_.targets;
    const Leaves leaves(*tree_, width_);
    double sum = 0;
    if (targets.labels == nullptr) {
      leaves.read(leaf->payload, [&](std::size_t output, double value) {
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
    read_votes(leaves, shape_, leaf->payload, [&](std::size_t column) {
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
  Worker& worker_;
  TreeByTree walker_;

  const Tree* tree_ = nullptr;
  PathFeatures paths_;
  std::vector<std::uint32_t> counts_;
  std::vector<std::uint32_t> left_out_;
  std::vector<std::uint32_t> shuffled_;

  std::vector<std::vector<std::uint32_t>> reached_;  ///< By used feature: places in the walk.
  std::vector<double> losses_;                       ///< By place in the walk.

  // For the rows that one feature may move.
  std::vector<std::uint32_t> places_, rows_, donors_, keys_;
  std::vector<const Node*> moved_;
};

}  // namespace

Importances permutation_importances(const Forest& forest, const TrainingData& data,
                                    std::size_t repeats, std::uint64_t seed,
                                    const Execution& execution) {
  check_shapes(forest, data);
  require<InvalidOption>(repeats >= 1, "The 'n_repeats' parameter must be at least 1");
  const std::vector<Scale> scales = scales_of(data);
  std::vector<Rises> by_tree(forest.size());
  std::vector<char> has_rows(forest.size());
  const double nanoseconds = 100.0 * static_cast<double>(forest.size() * data.features.rows());
  run_parallel(forest.size(), threads_for(nanoseconds, execution), execution, [&](Worker& worker) {
    Shuffler shuffler(forest, data, scales, worker);
    for (std::size_t tree = 0; worker.next(tree);) {
      has_rows[tree] = static_cast<char>(shuffler.measure(tree, repeats, seed, by_tree[tree]));
    }
  });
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
