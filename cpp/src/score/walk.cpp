#include "score/walk.hpp"

#include <algorithm>
#include <cmath>

#include "base/simd.hpp"
#include "data/derive.hpp"
#include "model/split_condition.hpp"

BAGWOOD_KERNEL_BEGIN
namespace {

/// One row on its way down one tree.
struct Walker {
  const Node* node;
  std::uint32_t row_offset;  ///< Into the encoded keys.
  std::uint32_t result;
};

/// Walking one row waits on each load and mispredicts every other branch. So a pool of walkers all
/// take a few steps, with no branch and with many loads in flight; then those that have stopped
/// leave, and new ones take their places.
template <SlotForm Form>
class Pool {
 public:
  Pool(const Walk& walk, const Node** leaves)
      : walk_(walk),
        encoded_(walk.encoder.rows()),
        leaves_(leaves),
        shift_(offset_shift(walk.forest.shape())),
        is_beyond_cache_(encoded_.count * encoded_.stride * 4 > 1 << 20) {}

  void run() {
    // Longer rounds waste more steps on walkers that have stopped, and shorter ones retire more
    // often.
    const std::uint32_t depth = walk_.forest.tree(walk_.first_tree).header().depth;
    const int shallow_steps = walk_.top_nodes != nullptr ? 4 : std::max<int>(depth, 1);
    const int steps = depth > 32 ? 8 : (depth > 12 ? 6 : shallow_steps);
    for (;;) {
      top_up();
      if (size_ == 0) return;
      advance(steps);
      retire();
      prefetch_next_tree();
    }
  }

 private:
  static constexpr std::size_t kTile = RowEncoder::kTileRows;
  static constexpr std::size_t kCapacity = 64;
  static constexpr std::size_t kGroup = 4;
  static constexpr std::size_t kRoom = kCapacity + kTile + kGroup;

  void top_up() {
    while (size_ < kCapacity && next_tree_ < walk_.trees) {
      if (walk_.top_nodes != nullptr && walk_.rows.size - next_row_ > 2 * kPad) {
        add_from_top_nodes<kTile>();
      } else if (walk_.top_nodes != nullptr) {
        add_from_top_nodes<kPad>();
      } else {
        add_from_root(std::min(kCapacity - size_, walk_.rows.size - next_row_));
      }
      if (next_row_ == walk_.rows.size) {
        next_row_ = 0;
        ++next_tree_;
      }
    }
  }

  void add_from_root(std::size_t count) {
    const Node* root = walk_.forest.tree(walk_.first_tree + next_tree_).nodes.data;
    const auto result = static_cast<std::uint32_t>(next_tree_ * walk_.rows.size + next_row_);
    const auto stride = static_cast<std::uint32_t>(encoded_.stride);
    const std::uint32_t* rows = walk_.rows.data + next_row_;
    Walker* walkers = walkers_ + size_;
    for (std::uint32_t i = 0; i < count; ++i) walkers[i] = {root, rows[i] * stride, result + i};
    size_ += count;
    next_row_ += count;
  }

  /// Takes the next tile of rows through the top nodes.
  template <std::size_t Tile>
  BAGWOOD_NOINLINE void add_from_top_nodes() {
    const TopNodes& top = walk_.top_nodes[walk_.first_tree + next_tree_];
    if (next_row_ == 0) {
      for (int i = 0; i < top.size; ++i) {
        asked_[i] = walk_.encoder.column(top.questions[i].selector);
      }
    }
    Unsigneds ruled_out[Tile / kLanes]{};
    const std::size_t first = next_row_;
    for (int i = 0; i < top.size; ++i) {
      const TopNodes::Question& question = top.questions[i];
      const std::int32_t* keys = in_register(asked_[i] + first);
#pragma GCC unroll 8
      for (std::size_t part = 0; part < Tile / kLanes; ++part) {
        const Ints key =
            load(keys + part * kLanes) & (Form == SlotForm::masked ? question.kept : -1);
        ruled_out[part] |= Unsigneds(key > question.threshold) & question.ruled_out;
      }
    }
    std::int32_t exits[Tile];
    std::uint32_t going_on = 0;
#pragma GCC unroll 8
    for (std::size_t part = 0; part < Tile / kLanes; ++part) {
      const Unsigneds first_open = ~ruled_out[part] & (ruled_out[part] + 1);
      going_on |= to_bits((first_open & top.inner_exits) != 0) << part * kLanes;
      store(exits + part * kLanes,
            (Ints(to_floats(Ints(first_open))) >> 23 & 255) - 127);  // Its logarithm.
    }

    const std::size_t count = std::min(Tile, walk_.rows.size - next_row_);
    const auto stride = static_cast<std::uint32_t>(encoded_.stride);
    const std::uint32_t* rows = walk_.rows.data + next_row_;
    const auto result = static_cast<std::uint32_t>(next_tree_ * walk_.rows.size + next_row_);
    const Node* const* nodes = top.exits.data();
    if (count < Tile) going_on &= (1U << count) - 1;
    if (going_on != ~0U >> (32 - Tile)) {
      const Node** leaves = leaves_ + result;
#pragma GCC unroll 8
      for (std::size_t i = 0; i < count; ++i) {
        leaves[i] = nodes[static_cast<std::uint32_t>(exits[i])];
      }
    }
    Walker* next = walkers_ + size_;
    for (; going_on != 0; going_on &= going_on - 1) {
      const std::uint32_t i = __builtin_ctz(going_on);
      *next++ = {nodes[static_cast<std::uint32_t>(exits[i])], rows[i] * stride, result + i};
    }
    size_ = next - walkers_;
    next_row_ += count;
    if (is_beyond_cache_) prefetch_rows(top);
  }

  /// Fetches the start of each row of the next tile, and the columns of the tile after it. Large
  /// forests take from 1.1 to 1.3 times as long without this. GCC would drop it if it were a call.
  BAGWOOD_INLINE void prefetch_rows(const TopNodes& top) const {
    if (next_row_ + 2 * kTile > walk_.rows.size) return;
    for (std::size_t i = next_row_; i < next_row_ + kTile; ++i) {
      const std::uint32_t* keys = encoded_.keys + walk_.rows[i] * encoded_.stride;
      __builtin_prefetch(keys);
      __builtin_prefetch(keys + std::min<std::size_t>(encoded_.stride - 1, 16));
    }
    for (int i = 0; i < top.size; ++i) {
      __builtin_prefetch(asked_[i] + next_row_ + kTile);
      __builtin_prefetch(asked_[i] + next_row_ + kTile + 16);
    }
  }

  BAGWOOD_NOINLINE void advance(int steps) {
    const int shift = shift_;
    constexpr bool kIsPlain = Form == SlotForm::key;
    const std::size_t selector_mask = (1U << shift) - (kIsPlain ? 2 : 1);
    const std::uint32_t* shift_bits =
        Form == SlotForm::masked ? walk_.forest.shape().categories->shift_bits.data() : nullptr;
    const auto step = [=](const Node* node, const char* row) {
      const std::size_t link = node->link;
      const std::size_t selector = link & selector_mask;
      const auto key = read_unaligned<std::uint32_t>(row + selector * (kIsPlain ? 2 : 4));
      std::size_t offset = link >> shift;
      if (is_above(key, node->payload, Form == SlotForm::masked ? shift_bits[selector] : 0))
        ++offset;
      return node + in_register(offset);
    };
    const auto* keys = reinterpret_cast<const char*>(encoded_.keys);
    std::fill_n(walkers_ + size_, kGroup - 1, walkers_[0]);
    Walker* const end = walkers_ + size_;
    for (int round = 0; round < steps; round += 2) {
      for (Walker* group = walkers_; group < end; group += kGroup) {
        const Node* nodes[kGroup];
        const char* rows[kGroup];
#pragma GCC unroll 4
        for (std::size_t i = 0; i < kGroup; ++i) {
          rows[i] = keys + std::size_t{group[i].row_offset} * 4;
          nodes[i] = group[i].node;
        }
#pragma GCC unroll 4
        for (int repeat = 0; repeat < 2; ++repeat) {
#pragma GCC unroll 4
          for (std::size_t i = 0; i < kGroup; ++i) nodes[i] = step(nodes[i], rows[i]);
        }
#pragma GCC unroll 4
        for (std::size_t i = 0; i < kGroup; ++i) {
          group[i].node = nodes[i];
          __builtin_prefetch(nodes[i]);  // Trees beyond the cache are 1.1 times as fast for it.
        }
      }
    }
  }

  BAGWOOD_NOINLINE void retire() {
    const Node** leaves = leaves_;
    const std::size_t size = size_;
    std::uint8_t goes_on[kRoom];
#pragma GCC unroll 4
    for (std::size_t i = 0; i < size; ++i) {
      const Node* node = walkers_[i].node;
      leaves[walkers_[i].result] = node;
      goes_on[i] = static_cast<std::uint8_t>(!node->is_leaf());
      if (__builtin_expect(node->is_overflow(), 0))
        walkers_[i].node = pass_overflow_nodes(walkers_[i]);
    }
    Walker* kept = walkers_;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < size; ++i) {
      *kept = walkers_[i];
      kept += goes_on[i];
    }
    size_ = kept - walkers_;
  }

  /// Overflow nodes read the exact values from the table.
  BAGWOOD_NOINLINE const Node* pass_overflow_nodes(Walker walker) const {
    const auto rows = static_cast<std::uint32_t>(walk_.rows.size);
    const Tree& tree = walk_.forest.tree(walk_.first_tree + walker.result / rows);
    const std::size_t row = encoded_.first + walk_.rows[walker.result % rows];
    const auto value_of = [&](std::uint32_t feature) {
      return feature_value(walk_.encoder.table(), walk_.forest.shape(), row, feature);
    };
    const Node* node = walker.node;
    while (node->is_overflow()) node = follow_overflow(tree, walk_.forest.shape(), node, value_of);
    return node;
  }

  /// A walk of many rows will touch most of the next tree, so it is fetched as this one goes on.
  /// Fully grown regression forests take 1.7 times as long without this.
  void prefetch_next_tree() {
    const std::size_t next = walk_.first_tree + walk_.trees;
    if (next == walk_.forest.size() || walk_.trees > 1) return;
    const Tree& tree = walk_.forest.tree(next);
    const std::size_t bytes = tree.nodes.size * sizeof(Node) + tree.values.size * sizeof(double);
    if (bytes > walk_.rows.size * 256) return;
    const std::size_t due = next_tree_ > 0 ? bytes : bytes * next_row_ / walk_.rows.size;
    const auto* start = reinterpret_cast<const char*>(tree.nodes.data);
    for (; prefetched_ < due; prefetched_ += 64) __builtin_prefetch(start + prefetched_, 0, 2);
  }

  const Walk& walk_;
  const EncodedRows encoded_;
  const Node** leaves_;
  int shift_;
  bool is_beyond_cache_;  ///< Whether the keys are too many for the second level.
  std::size_t next_tree_ = 0;
  std::size_t next_row_ = 0;
  std::size_t prefetched_ = 0;
  std::size_t size_ = 0;
  Walker walkers_[kRoom];
  const std::int32_t* asked_[kMostTopNodes];  ///< The keys for each top node's question.
};

}  // namespace

void find_leaves(const Walk& walk, const Node** leaves) {
  if (walk.rows.size == 0) return;
  switch (walk.encoder.rows().form) {
    case SlotForm::key:
      return Pool<SlotForm::key>(walk, leaves).run();
    case SlotForm::paired:
      return Pool<SlotForm::paired>(walk, leaves).run();
    case SlotForm::masked:
      return Pool<SlotForm::masked>(walk, leaves).run();
  }
}

BAGWOOD_KERNEL_END
