// Growing one tree at a time.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include "base/kernel.hpp"
#include "base/parallel.hpp"
#include "data/training_set.hpp"
#include "model/tree_writer.hpp"
#include "split/in_bag_sample.hpp"
#include "split/rules.hpp"
#include "split/run.hpp"
#include "strategies/relabeler.hpp"
#include "strategies/summary.hpp"

namespace bagwood {

struct GrowthRules {
  SplitRules split;
  int max_depth = 0;
  int min_split_rows = 2;
  std::int64_t max_leaves = 0;  ///< 0 for no limit.
  double min_gain = 0;
  double ccp_alpha = 0;
  MakeRelabeler relabeler;  ///< Empty to split on the targets as they were given.
};

/// A node that is yet to be split or made a leaf.
struct PendingNode {
  Run run;
  int depth = 0;
};

/// A node of a tree that is not grown in preorder, kept until the tree can be written.
struct DeferredNode {
  PendingNode pending;
  SplitCondition condition;
  const DeferredNode* left = nullptr;  ///< With `right`, null unless it was split.
  const DeferredNode* right = nullptr;
  std::optional<Summary> summary;    ///< Where the tree describes its inner nodes.
  std::optional<TreeParts> subtree;  ///< If it was grown to the end, apart.
};

/// Each thread has its own, which keeps its memory from tree to tree.
class Grower {
 public:
  Grower() = default;
  Grower(const Grower&) = delete;
  Grower& operator=(const Grower&) = delete;
  virtual ~Grower() = default;

  virtual std::shared_ptr<const Tree> grow(const TreeSample& sample) = 0;

  // The same in steps, so that several growers can share a tree. See team.hpp.

  /// Gives the root.
  virtual PendingNode start_tree(const TreeSample& sample) = 0;
  virtual InBagSample& sample() = 0;

  /// Splits the deferred node, if it can be split, and partitions its rows between the two pending
  /// nodes.
  virtual bool fork(DeferredNode& deferred, PendingNode& left, PendingNode& right) = 0;
  virtual void grow_subtree(DeferredNode& deferred) = 0;
  virtual std::shared_ptr<const Tree> assemble(const DeferredNode& root) = 0;
};

BAGWOOD_DECLARE_KERNEL(std::unique_ptr<Grower> make_grower(const TrainingSet& set,
                                                           const GrowthRules& rules,
                                                           Worker& worker))

}  // namespace bagwood
