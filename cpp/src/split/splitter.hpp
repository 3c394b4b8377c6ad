// What the grower asks of the split layer.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/pacer.hpp"
#include "model/categories.hpp"
#include "split/category_order.hpp"
#include "split/node_features.hpp"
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

/// A split of a node, by its codes.
struct Cut {
  std::uint32_t feature;
  int left_size;
  std::int32_t below;  ///< The greatest code that goes left; -1 if only NaN does.
  std::int32_t above;  ///< The least code that goes right.
  bool missing_left;
  Number threshold;  ///< At first only a random splitter's draw, and later what the tree stores.
};

/// Where a node has no NaN, it goes to the larger side.
BAGWOOD_INLINE bool sends_missing_left(bool has_missing, bool missing_left, int left_size,
                                       int size) {
  return (has_missing & missing_left) | (!has_missing & (2 * left_size > size));
}

/// One thread's means of searching.
struct SearchSpace {
  SearchSpace(const TrainingSet& set, const SplitRules& split_rules, Worker& own_worker)
      : rules(split_rules),
        worker(own_worker),
        pacer(own_worker),
        data(set),
        features(data, scratch),
        orderer(data) {}

  /// The ranks that order_categories() last gave a feature's categories.
  std::int32_t* ranks_of(std::uint32_t feature) {
    const Categories& categories = *data.shape().categories;
    category_ranks.resize(categories.features.size());
    return category_ranks[categories.find[feature] - categories.features.data()].data();
  }

  /// Replaces the node's padded codes in a feature that has few categories by their ranks.
  BAGWOOD_NOINLINE void order_categories(const NodeRows& node, std::uint32_t feature,
                                         std::int32_t* codes) {
    std::int32_t* ranks = ranks_of(feature);
    orderer.rank_by_mean({node.rows, node.tags, codes, node.size(), data.column(feature).levels},
                         ~threshold_key(node.run, feature), ranks);
#pragma GCC unroll 8
    for (int i = 0, end = padded(node.size()); i < end; ++i)
      codes[i] = in_register(ranks[codes[i]]);
  }

  /// Whether a search other than the scanner may serve. Those know of no rule but the least rows in
  /// a leaf, and give no gain.
  bool allows_shortcuts() const {
    return rules.scan_method == ScanMethod::automatic && !needs_gain &&
           rules.min_leaf_weight_fraction == 0 && rules.monotonic.empty();
  }

  const SplitRules& rules;
  Worker& worker;
  Pacer pacer;
  InBagSample data;
  Scratch scratch;
  NodeFeatures features;
  List<View> views;
  CategoryOrderer orderer;
  std::vector<std::array<std::int32_t, kMostMasked + 1>> category_ranks;
  bool orders_categories = false;  ///< In the node in hand.
  bool counts_rows = true;         ///< Likewise. See Limits.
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
