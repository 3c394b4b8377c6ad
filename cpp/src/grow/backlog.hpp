// The part of a tree that is grown but not yet written.
//
// The writer takes nodes in preorder, while small nodes are split in batches, in another order. So
// their subtrees wait here, and so does what comes after them in preorder.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "grow/thresholds.hpp"
#include "model/tree_writer.hpp"

BAGWOOD_KERNEL_BEGIN

class Backlog {
 public:
  /// Where a small node hangs: twice its parent's fork, plus 1 if it is the right child.
  using Link = std::uint32_t;

  Backlog() { clear(); }

  bool is_empty() const { return steps_.size() == 0; }

  /// About how many nodes will be written.
  int rows() const { return rows_; }

  /// A large node's split, whose two subtrees are added next.
  BAGWOOD_INLINE void add_split(const SplitCondition& condition, int rows) {
    *steps_.extend(1) = {Step::Kind::split, 0, rows, 0, condition};
    ++rows_;
  }

  BAGWOOD_INLINE void add_leaf(const Run& run) {
    *steps_.extend(1) = {Step::Kind::leaf, run.begin, run.size, 0, {}};
  }

  /// A small node, which is a leaf until it is split. It hangs from a fork that is never written.
  BAGWOOD_INLINE Link add_subtree(const Run& run) {
    const std::uint32_t holder = new_fork();
    forks_[holder].size = 0;
    *steps_.extend(1) = {Step::Kind::subtree, run.begin, run.size, holder, {}};
    rows_ += run.size;
    return 2 * holder;
  }

  /// Gives the left child's link, which the right one's follows. `depth` is theirs.
  BAGWOOD_INLINE Link split(Link link, const Run& run, const Cut& cut, int depth) {
    const std::uint32_t index = new_fork();
    forks_[link / 2].children[link % 2] = index;
    Fork& fork = forks_[index];
    fork.begin = run.begin;
    fork.size = run.size;
    fork.cut = cut;
    depth_ = std::max(depth_, depth);
    return 2 * index;
  }

  /// Writes every node, with condition_of(cut) and write_leaf(run), and forgets them.
  template <class ConditionOf, class WriteLeaf>
  BAGWOOD_INLINE void write(TreeWriter& writer, Thresholds& thresholds,
                            const ConditionOf& condition_of, const WriteLeaf& write_leaf) {
    thresholds.set_all([&](const auto& visit) BAGWOOD_INLINE_LAMBDA {
      for (Fork *fork = &forks_[0], *end = fork + forks_.size(); ++fork < end;) {
        if (fork->size > 0) visit(fork->begin, fork->cut);
      }
    });
    put_in_preorder();
    const Fork* const forks = &forks_[0];
    std::uint32_t first_split = 0;
    Leaf* leaves = leaves_.data();
    for (const Step& step : steps_.span()) {
      if (step.kind == Step::Kind::split) {
        writer.split(step.condition, step.size);
        continue;
      }
      const std::uint32_t root = forks[step.holder].children[0];
      const std::uint32_t splits = forks[root].leaves - 1;
      if (splits == 0) {
        write_leaf(Run{step.begin, step.size});
        continue;
      }
      const std::uint32_t first_place = 2 * first_split;
      const TreeWriter::Subtree subtree =
          writer.open_subtree(splits, [&](std::uint32_t leaf, TreeWriter::Subtree opened) {
            return opened.children + leaves[leaf].place - first_place;
          });
      const std::uint32_t offset = subtree.children - first_place;
      forks_[root].place = subtree.root - offset;
      for (const std::uint32_t end = first_split + splits; first_split < end; ++first_split) {
        const Fork& fork = forks[preorder_[first_split]];
        writer.split_at(fork.place + offset, 2 * first_split + offset, condition_of(fork.cut),
                        fork.size);
      }
      for (const Leaf* end = leaves + splits + 1; leaves < end; ++leaves) {
        write_leaf(Run{leaves->begin, leaves->size});
      }
    }
    clear();
  }

  /// The deepest level that any small node has reached since the last call.
  int take_depth() { return std::exchange(depth_, 0); }

 private:
  /// A small node that was split. Fork 0 stands for every leaf.
  struct Fork {
    std::uint32_t children[2];
    int begin;
    int size;
    Cut cut;
    std::uint32_t leaves;
    std::uint32_t number;  ///< Among the forks, in preorder.
    std::uint32_t first_leaf;
    std::uint32_t place;  ///< Twice its parent's number, plus 1 if it is the right child.
  };

  struct Leaf {
    int begin;
    int size;
    std::uint32_t place;
  };

  struct Step {
    enum class Kind : std::uint8_t { split, leaf, subtree } kind;
    int begin;
    int size;
    std::uint32_t holder;
    SplitCondition condition;
  };

  BAGWOOD_INLINE std::uint32_t new_fork() {
    Fork& fork = *forks_.extend(1);
    fork.children[0] = fork.children[1] = 0;
    return static_cast<std::uint32_t>(forks_.size() - 1);
  }

  /// A fork comes after its parent, so a pass backwards counts leaves and one forwards numbers.
  void put_in_preorder() {
    Fork* const forks = &forks_[0];
    const auto count = static_cast<std::uint32_t>(forks_.size());
    forks[0].leaves = 1;
    for (std::uint32_t index = count - 1; index > 0; --index) {
      Fork& fork = forks[index];
      fork.leaves = forks[fork.children[0]].leaves + forks[fork.children[1]].leaves;
    }
    std::uint32_t splits = 0;
    std::uint32_t first_leaf = 0;
    for (const Step& step : steps_.span()) {
      Fork& root = forks[forks[step.holder].children[0]];
      root.number = splits;
      root.first_leaf = first_leaf;
      splits += root.leaves - 1;
      first_leaf += root.leaves > 1 ? root.leaves : 0;
    }
    std::uint32_t* const preorder = preorder_.reserve(count);
    Leaf* const leaves = leaves_.reserve(count);
    for (std::uint32_t index = 1; index < count; ++index) {
      const Fork& fork = forks[index];
      if (fork.size == 0) continue;
      const std::uint32_t number = fork.number;
      const std::uint32_t first = fork.first_leaf;
      const int left_size = fork.cut.left_size;
      Fork& left = forks[fork.children[0]];
      Fork& right = forks[fork.children[1]];
      const std::uint32_t skipped = left.leaves;
      preorder[number] = index;
      // Each child is set down both as a leaf, which its own first leaf replaces, and as a fork.
      leaves[first] = {fork.begin, left_size, 2 * number};
      leaves[first + skipped] = {fork.begin + left_size, fork.size - left_size, 2 * number + 1};
      left.number = number + 1;
      left.first_leaf = first;
      left.place = 2 * number;
      right.number = number + skipped;
      right.first_leaf = first + skipped;
      right.place = 2 * number + 1;
    }
  }

  void clear() {
    steps_.clear();
    forks_.clear();
    new_fork();
    rows_ = 0;
  }

  List<Step> steps_;
  List<Fork> forks_;
  Buffer<std::uint32_t> preorder_;
  Buffer<Leaf> leaves_;
  int rows_ = 0;
  int depth_ = 0;
};

BAGWOOD_KERNEL_END
