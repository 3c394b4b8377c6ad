// What the grower asks of the split layer.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/parallel.hpp"
#include "split/features.hpp"
#include "split/rules.hpp"

BAGWOOD_KERNEL_BEGIN

/// A feature with a side for NaN.
struct View {
  std::uint32_t feature = 0;
  bool has_missing = false;  ///< In this node.
  bool missing_left = false;
  const std::int32_t* codes = nullptr;  ///< The node's own codes, if they are still in scratch.
  Number random_threshold;              ///< Where the splitter is random.
};

struct Split {
  View view;
  std::int32_t cut = 0;
  double gain = 0;  ///< The decrease in impurity, times the node's share of the tree's weight.
};

/// One thread's means of searching.
struct SearchSpace {
  SearchSpace(const TrainingSet& set, const SplitRules& split_rules, Worker& own_worker)
      : rules(split_rules), worker(own_worker), data(set), features(data, scratch) {}

  const SplitRules& rules;
  Worker& worker;
  Workset data;
  Scratch scratch;
  Features features;
  List<View> views;
  bool needs_gain = false;
  std::vector<std::int32_t> local_classes;  ///< For several outputs: all -1 between nodes.
};

/// Each finds the best allowed split of an impure node among its drawn features, if there is one.
bool find_gini_split(const NodeRows& node, SearchSpace& space, Split& split);
bool find_entropy_split(const NodeRows& node, SearchSpace& space, Split& split);
bool find_squared_error_split(const NodeRows& node, SearchSpace& space, Split& split);
bool find_poisson_split(const NodeRows& node, SearchSpace& space, Split& split);
bool find_absolute_error_split(const NodeRows& node, SearchSpace& space, Split& split);

BAGWOOD_KERNEL_END
