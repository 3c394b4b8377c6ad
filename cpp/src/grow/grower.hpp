// Growing one tree at a time.
#pragma once

#include <cstdint>
#include <memory>

#include "base/kernel.hpp"
#include "base/parallel.hpp"
#include "data/training_set.hpp"
#include "model/tree.hpp"
#include "split/rules.hpp"
#include "split/workset.hpp"

namespace bagwood {

struct GrowthRules {
  SplitRules split;
  int max_depth = 0;
  int min_split_rows = 2;
  std::int64_t max_leaves = 0;  ///< 0 for no limit.
  double min_gain = 0;
  double ccp_alpha = 0;
};

/// Each thread has its own, which keeps its memory from tree to tree.
class Grower {
 public:
  Grower() = default;
  Grower(const Grower&) = delete;
  Grower& operator=(const Grower&) = delete;
  virtual ~Grower() = default;

  virtual std::shared_ptr<const Tree> grow(const TreeSample& sample) = 0;
};

BAGWOOD_DECLARE_KERNEL(std::unique_ptr<Grower> make_grower(const TrainingSet& set,
                                                           const GrowthRules& rules,
                                                           Worker& worker))

}  // namespace bagwood
