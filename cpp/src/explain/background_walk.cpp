// Shapley values of the game in which a row's absent columns come from a background row.
//
// On the way to a leaf, a row "fails" a column if some split on it would send the row the other
// way. A mix of the two rows reaches the leaf only if no column is failed by both. Let the
// background row fail a columns and the row b, and let C = a! b! / (a + b)!. Then each of the a
// columns gains C / a times the leaf's value, and each of the b loses C / b times it (Lundberg et
// al., 2020).
//
// All the rows go down the tree together. Each carries a bit for every background row with which it
// can still mix, and drops out when none is left. Rows that fail the same columns have the same
// shares of a leaf, so those are found once.

#include "explain/background_walk.hpp"

#include <algorithm>
#include <array>

#include "base/simd.hpp"

BAGWOOD_KERNEL_BEGIN
namespace {

constexpr int kWidth = kLanes / 2;  // Of Doubles.
constexpr std::size_t kMostBackground = BackgroundBlock::kMostBackground;

using Words = Vector<std::uint64_t, kWidth>;
using Pair = Vector<std::uint64_t, 2>;

/// A row on its way down.
struct Traveller {
  Pair partners;  ///< A bit for each background row.
  Pair identity;  ///< A bit for each of the first 64 slots that it fails, and then its number.
};

/// Writes a bit for each row that goes right at the node. Those past the last row mean nothing.
BAGWOOD_INLINE void write_sides(RowSplitter& rows, Node node, std::uint64_t* words) {
  const std::size_t count = rows.size();
  const RowSplitter::Question question = rows.ask(node, count, [](std::size_t i) { return i; });
  for (std::size_t first = 0; first < count; first += 32) {
    std::uint64_t bits = 0;
#pragma GCC unroll 8
    for (int lane = 0; lane < 32; lane += kLanes) {
      const Ints keys = load(question.keys + first + lane) & question.kept;
      bits |= std::uint64_t{to_bits(keys > question.threshold)} << lane;
    }
    words[first / 64] = first % 64 == 0 ? bits : words[first / 64] | bits << 32;
  }
}

/// Each column on the path has a slot. With few columns, every column is its own slot.
class BackgroundWalk {
 public:
  BackgroundWalk(const ShapGame& game, const BackgroundBlock& block, Worker& worker)
      : game_(game),
        shape_(game.forest().shape()),
        block_(block),
        worker_(worker),
        stride_(BackgroundBlock::stride(shape_)),
        is_narrow_(shape_.features <= 16),
        words_(2 + divide_up<std::size_t>(block.rows.size(), 64)),
        slot_of_(shape_.features, kNoSlot),
        weights_(shape_.features + 1) {
    for (std::uint32_t column = 0; is_narrow_ && column < shape_.features; ++column) {
      slot_of_[column] = column;
      column_of_.push_back(column);
    }
    prepare_root();
  }

  void run(const Tree& tree) {
    block_.rows.use(tree);
    block_.background.use(tree);
    tree_ = &tree;
    open(tree.nodes.data, 0, block_.rows.size());
    while (!path_.empty()) {
      if (path_.back().sides_done == 2) {
        close();
      } else {
        descend();
      }
    }
  }

 private:
  static constexpr std::uint32_t kNoSlot = ~0U;
  static constexpr int kMemoBits = 9;

  /// An inner node on the path.
  struct Step {
    const Node* left;
    std::size_t first;  ///< With `end`, its travellers.
    std::size_t end;
    std::uint32_t slot;
    std::uint32_t sides_done;
    bool is_new_slot;
  };

  struct Weights {
    double gain;
    double loss;
  };

  /// Where the shares are for the rows that fail some slots, at one leaf.
  struct Memo {
    std::uint64_t failed;
    std::uint64_t leaf;
  };

  /// Every walk leaves all of this as it found it.
  void prepare_root() {
    const std::size_t levels = block_.depth + 1;
    most_slots_ = is_narrow_ ? stride_ : std::min(round_up<std::size_t>(levels, kPad / 2), stride_);
    failed_.assign(words_ * most_slots_, 0);
    saved_.reserve(levels * 2 * words_);
    std::fill_n(counts_.reserve((levels + 1) * kMostBackground), kMostBackground, 0);
    shares_.reserve(most_slots_ << kMemoBits);
    travellers_.reserve((levels + 1) * block_.rows.size() + 1);
    Pair everyone{};
    for (std::size_t i = 0; i < block_.background.size(); ++i) {
      everyone[i / 64] |= std::uint64_t{1} << i % 64;
    }
    for (std::uint64_t row = 0; row < block_.rows.size(); ++row) {
      travellers_[row] = {everyone, Pair{0, row}};
    }
  }

  /// The first two words are the background's, and the others the rows'.
  BAGWOOD_INLINE std::uint64_t& failed(std::size_t word, std::size_t slot) {
    return failed_[word * most_slots_ + slot];
  }

  /// Saves who goes right at the node, and who had failed its column before it.
  BAGWOOD_INLINE void open(const Node* node, std::size_t first, std::size_t end) {
    const std::uint32_t column = column_at(*tree_, shape_, *node);
    const bool is_new = slot_of_[column] == kNoSlot;
    if (is_new) {
      slot_of_[column] = static_cast<std::uint32_t>(column_of_.size());
      column_of_.push_back(column);
    }
    const std::uint32_t slot = slot_of_[column];
    std::uint64_t* saved = &saved_[path_.size() * 2 * words_];
    saved[1] = 0;
    write_sides(block_.background, *node, saved);
    write_sides(block_.rows, *node, saved + 2);
    for (std::size_t word = 0; word < words_; ++word) saved[words_ + word] = failed(word, slot);
    path_.push_back({left_child(*tree_, shape_, node), first, end, slot, 0, is_new});
    if (++opened_ % 256 == 0) worker_.check();
  }

  BAGWOOD_INLINE void close() {
    const Step step = path_.back();
    path_.pop_back();
    const std::uint64_t* before = &saved_[(path_.size() * 2 + 1) * words_];
    for (std::size_t word = 0; word < words_; ++word) failed(word, step.slot) = before[word];
    if (!step.is_new_slot) return;
    slot_of_[column_of_.back()] = kNoSlot;
    column_of_.pop_back();
  }

  /// Takes the next side of the deepest open node.
  BAGWOOD_INLINE void descend() {
    const Step step = path_.back();
    const Node* child = step.left + path_.back().sides_done++;
    if (child->is_leaf() && !read_leaf(child->payload)) return;

    const std::uint64_t* sides = &saved_[(path_.size() - 1) * 2 * words_];
    const std::uint64_t* before = sides + words_;
    const std::uint64_t flip = std::uint64_t{0} - step.sides_done;
    std::uint64_t now[2 + BackgroundBlock::kMostRows / 64];
    now[0] = now[1] = 0;
    for (std::size_t word = 0; word < words_; ++word) {
      failed(word, step.slot) = now[word] = before[word] | (sides[word] ^ flip);
    }
    Traveller* const first = &travellers_[step.end];
    Traveller* const next = pass_on(&travellers_[step.first], first, now, step.slot);
    if (next == first) return;
    count_failures({now[0] & ~before[0], now[1] & ~before[1]});
    if (child->is_leaf()) return share_leaf(first, next);
    open(child, step.end, step.end + (next - first));
  }

  /// Copies the travellers that keep a partner to after `end`, and returns where those stop. They
  /// are chosen first, since a store to an address that depends on a comparison delays later loads.
  BAGWOOD_INLINE static Traveller* pass_on(const Traveller* some, Traveller* const end,
                                           const std::uint64_t* failed, std::uint32_t slot) {
    const std::uint64_t passing[] = {~failed[0], ~failed[1]};
    const Pair kept[] = {~Pair{}, Pair{passing[0], passing[1]}};
    const Pair marks[] = {Pair{}, Pair{std::uint64_t{1} << slot % 64, 0}};
    const auto fails = [failed](const Traveller& one) -> std::uint64_t {
      return failed[2 + one.identity[1] / 64] >> one.identity[1] % 64 & 1;
    };
    Traveller* next = end;
    for (std::ptrdiff_t left = end - some; left > 0; left -= 64) {
      const std::ptrdiff_t count = std::min<std::ptrdiff_t>(left, 64);
      std::uint64_t chosen = 0;
      for (const Traveller* one = some + count; one-- != some;) {
        const std::uint64_t partners =
            (one->partners[0] & passing[0]) | (one->partners[1] & passing[1]);
        chosen = 2 * chosen + static_cast<std::uint64_t>(partners >= fails(*one));
      }
      for (; chosen != 0; chosen &= chosen - 1) {
        const Traveller& one = some[__builtin_ctzll(chosen)];
        const std::uint64_t has_failed = fails(one);
        *next++ = {one.partners & kept[has_failed], one.identity | marks[has_failed]};
      }
      some += count;
    }
    return next;
  }

  /// Gives the next level its count of each background row's failed columns.
  BAGWOOD_INLINE void count_failures(std::array<std::uint64_t, 2> fresh) {
    std::int32_t* counts = &counts_[path_.size() * kMostBackground];
    Ints lane_bits{};
    for (int lane = 0; lane < kLanes; ++lane) lane_bits[lane] = 1 << lane;
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kMostBackground; i += kLanes) {
      const Ints bits = splat(static_cast<std::int32_t>(fresh[i / 64] >> i % 64)) & lane_bits;
      store(counts + i, load(counts + i - kMostBackground) - (bits == lane_bits));
    }
  }

  /// False if the leaf adds nothing.
  BAGWOOD_INLINE bool read_leaf(std::uint32_t payload) {
    values_.clear();
    game_.read_leaf(*tree_, payload, [&](std::size_t output, double value) {
      if (game_.is_computed(output)) values_.emplace_back(output * stride_, value);
    });
    return !values_.empty();
  }

  BAGWOOD_NOINLINE void share_leaf(const Traveller* first, const Traveller* end) {
    const std::size_t slots = column_of_.size();
    const std::uint32_t* columns = column_of_.data();
    const std::size_t row_stride = game_.width() * stride_;
    const std::uint64_t leaf = ++leaves_;
    for (const Traveller* one = first; one != end; ++one) {
      const std::uint64_t failed = one->identity[0];
      const std::size_t hash = failed * 0x9e3779b97f4a7c15 >> (64 - kMemoBits);
      double* shares = &shares_[hash * most_slots_];
      Memo& memo = memos_[hash];
      if (((memo.leaf ^ leaf) | (memo.failed ^ failed)) != 0 || slots > 64) {
        memo = {failed, leaf};
        find_shares(*one, shares);
      }
      for (const auto& [offset, value] : values_) {
        double* sums = block_.sums + one->identity[1] * row_stride + offset;
        for (std::size_t slot = 0; is_narrow_ && slot < slots; slot += kWidth) {
          store(sums + slot,
                load_vector<kWidth>(sums + slot) + load_vector<kWidth>(shares + slot) * value);
        }
        for (std::size_t slot = 0; !is_narrow_ && slot < slots; ++slot) {
          sums[columns[slot]] += shares[slot] * value;
        }
      }
    }
  }

  /// Writes each slot's share of the leaf, summed over the traveller's partners.
  BAGWOOD_INLINE void find_shares(const Traveller& one, double* shares) {
    const std::size_t slots = column_of_.size();
    const std::uint64_t row = one.identity[1];
    const std::uint64_t* own = &failed(2 + row / 64, 0);
    std::size_t failures = slots > 64 ? 0 : count_bits(one.identity[0]);
    for (std::size_t slot = 0; slots > 64 && slot < slots; ++slot)
      failures += own[slot] >> row % 64 & 1;
    const Weights* weights = weights_for(failures);
    std::size_t slot = 0;
    for (; slot + 2 * kWidth < slots; slot += 3 * kWidth) sum_shares<3>(one, weights, slot, shares);
    if (slot + kWidth < slots) return sum_shares<2>(one, weights, slot, shares);
    if (slot < slots) sum_shares<1>(one, weights, slot, shares);
  }

  template <int Vectors>
  BAGWOOD_INLINE void sum_shares(const Traveller& one, const Weights* weights, std::size_t slot,
                                 double* shares) {
    const auto where = [&](std::size_t row, std::size_t first_word, int v, double value) {
      const Words words = load_vector<kWidth>(&failed(first_word + row / 64, slot + v * kWidth));
      return Doubles(-(words >> row % 64 & 1) & Words(value - Doubles{}));
    };
    const std::int32_t* counts = &counts_[path_.size() * kMostBackground];
    Doubles gains[Vectors]{};
    double loss = 0;
    std::uint64_t low = one.partners[0];
    std::uint64_t high = one.partners[1];
    do {
      const std::uint64_t in_high = std::uint64_t{0} - static_cast<std::uint64_t>(low == 0);
      const std::size_t partner = (in_high & 64) + __builtin_ctzll(low | (high & in_high));
      high &= high + in_high;
      low &= low - 1;
      const Weights own = weights[counts[partner]];
      loss += own.loss;
      for (int v = 0; v < Vectors; ++v) gains[v] += where(partner, 0, v, own.gain);
    } while ((low | high) != 0);
    for (int v = 0; v < Vectors; ++v) {
      store(shares + slot + v * kWidth, gains[v] - where(one.identity[1], 2, v, loss));
    }
  }

  /// By the number of columns that the background row fails, for a row that fails `b`.
  BAGWOOD_INLINE const Weights* weights_for(std::size_t b) {
    std::vector<Weights>& weights = weights_[b];
    if (weights.size() > most_slots_) return weights.data();
    weights.clear();
    double ratio = 1;
    for (std::size_t a = 0; a <= most_slots_; ++a) {
      if (a > 0) ratio = ratio * static_cast<double>(a) / static_cast<double>(a + b);
      weights.push_back(
          {a > 0 ? ratio / static_cast<double>(a) : 0, b > 0 ? ratio / static_cast<double>(b) : 0});
    }
    return weights.data();
  }

  const ShapGame& game_;
  const Shape& shape_;
  const BackgroundBlock& block_;
  Worker& worker_;
  std::size_t stride_;
  bool is_narrow_;
  std::size_t words_;
  std::vector<std::uint32_t> slot_of_;
  std::vector<std::uint32_t> column_of_;
  std::vector<std::vector<Weights>> weights_;

  const Tree* tree_ = nullptr;
  std::size_t most_slots_ = 0;
  std::vector<Step> path_;
  std::vector<std::uint64_t> failed_;  ///< Words by slots, on the way to the node in hand.
  Buffer<std::uint64_t> saved_;        ///< By level; see open().
  Buffer<std::int32_t> counts_;        ///< Levels by background rows.
  Buffer<Traveller> travellers_;       ///< Each level's follow its parent's.
  std::vector<std::pair<std::size_t, double>> values_;  ///< The leaf's, by offset in a row's sums.
  std::array<Memo, 1 << kMemoBits> memos_{};
  Buffer<double> shares_;  ///< Memos by slots.
  std::uint64_t leaves_ = 0;
  std::size_t opened_ = 0;
};

}  // namespace

void add_background_values(const ShapGame& game, const BackgroundBlock& block, Worker& worker) {
  BackgroundWalk walk(game, block, worker);
  for (std::size_t index = 0; index < game.forest().size(); ++index) {
    const Tree& tree = game.forest().tree(index);
    if (!tree.nodes[0].is_leaf()) walk.run(tree);
  }
}

BAGWOOD_KERNEL_END
