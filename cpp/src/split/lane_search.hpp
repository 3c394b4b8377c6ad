// The search for the smallest nodes, which are most of a tree.
//
// One such node is too little work to keep a CPU busy: each step waits for the last, and every
// loop's end is mispredicted. So nodes of about one size are searched as a batch, with one view of
// one node in each vector lane. A sorting network orders each lane's rows, and one pass over them
// scores every cut. The sums and the arithmetic are the scanner's, so the two find the same splits.
// With the scanner alone, a regression forest takes 1.4 to 1.5 times as long.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/sorting_network.hpp"
#include "split/class_runs.hpp"
#include "split/splitter.hpp"

BAGWOOD_KERNEL_BEGIN

class LaneSearch {
 public:
  static constexpr int kMostRows = kMostBlocks * kBlockSize;
  static constexpr int kMostNodes = 64;

  explicit LaneSearch(SearchSpace& space) : space_(space) {}

  /// Gives the most rows in a node of the loaded tree that it takes, or 0 if it cannot serve it.
  int start_tree();

  /// Starts a batch of nodes with up to `rows` rows, and says how many make a good one. It clears
  /// the scratch memory, and uses it until the next batch.
  int start_batch(int rows);

  /// Whether it also takes this node, if it is small enough. Then it takes its children too.
  BAGWOOD_INLINE bool takes(const Run& run) const {
    return !needs_two_classes_ ||
           has_two_classes(space_.data.tags() + run.begin, run.size, space_.data);
  }

  /// The node must be the one that was last relabelled, if any was.
  BAGWOOD_INLINE void set(int node, const Run& run, ConstantFeatures constant) {
    const InBagSample& data = space_.data;
    runs_[node].begin = run.begin;
    runs_[node].size = run.size;
    runs_[node].key = run.key;
    constant_[node] = constant;
    if (form_ == Form::residuals) {
      ranges_[node] = data.target_range(data.rows() + run.begin, run.size);
    }
  }

  /// Splits and partitions those of the first `nodes` that have a split, and gives their number.
  int search(int nodes);

  /// One of those.
  struct Found {
    int node;  ///< As in set().
    ConstantFeatures constant;
    Cut cut;
  };
  const Found& found(int index) const { return found_[index]; }

 private:
  /// How a row is scored. See lane_scores.hpp.
  enum class Form : std::uint8_t { two_classes, class_pairs, residuals };

  /// A view of a node. It has a slot of keys.
  struct Lane {
    std::uint32_t feature;
    std::uint8_t node;
    std::uint8_t missing_rows;
    bool missing_left;
    bool varies;
  };

  /// A node's padded rows, then their tags, and then the bytes below their codes.
  std::int32_t* copy_of(std::ptrdiff_t node) const { return copies_ + node * 3 * stride_; }
  std::int32_t* keys_of(std::ptrdiff_t slot) const { return keys_ + slot * stride_; }
  const std::int32_t* sorted_keys_of(int lane) const;

  NodeRows rows_of(std::ptrdiff_t node) const {
    return {runs_[node], copy_of(node), copy_of(node) + stride_};
  }

  void make_keys();
  void copy_rows();
  void make_pairs();
  void draw_features();
  void gather_drawn();
  bool gather_with_care(int slot, Lane lane);
  void draw_more(int node);

  void sort_lanes(int first);
  Ints random_positions(int first);
  template <class Scores>
  void score_lanes();
  int partition_winners();

  SearchSpace& space_;
  Form form_ = Form::residuals;
  bool needs_two_classes_ = false;
  std::ptrdiff_t stride_ = 0;  ///< The padded rows of every node in the batch.
  int longest_ = 0;

  int node_count_ = 0;
  Run runs_[kMostNodes];
  ConstantFeatures constant_[kMostNodes];
  TargetRange ranges_[kMostNodes];
  bool has_lane_[kMostNodes];
  const double* pairs_[kMostNodes]{};
  const double* totals_[kMostNodes]{};
  std::int32_t* copies_ = nullptr;
  Found found_[kMostNodes];

  // By slot: each drawn feature has one, and a second view of it another.
  int slot_count_ = 0;
  Lane* views_ = nullptr;
  Codes* columns_ = nullptr;  ///< Null bytes leave the slot to gather_with_care().
  std::int32_t* keys_ = nullptr;

  // By lane: only the views that are not constant have one.
  int lane_count_ = 0;
  std::int32_t* slots_ = nullptr;
  std::int32_t* sorted_keys_ = nullptr;
  double* scores_ = nullptr;           ///< The best, or -1.
  std::int32_t* positions_ = nullptr;  ///< The last sorted row that this best cut sends left.
  Number* thresholds_ = nullptr;       ///< Where the splitter is random.
};

BAGWOOD_KERNEL_END
