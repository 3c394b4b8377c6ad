// A tree in the terms that another runtime needs to predict with it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "bagwood/forest.hpp"
#include "bagwood/score.hpp"

namespace bagwood {

/// Arrays with an entry for each node, in preorder, so that a node's left child is the next node.
/// Unlike a NodeTable, its size does not grow with classes that a leaf lacks.
///
/// A category's number is its index in Shape::category_values().
struct FlatTree {
  /// What a node does with a row.
  enum Rule : std::uint8_t {
    leaf,
    by_value,   ///< Sends it left if the feature is at most threshold + remainder.
    by_rank,    ///< Sends it left if its category's entry in `ranks` is at most the threshold.
    by_subset,  ///< Sends it the way of a missing value, unless its category is in the subset.
  };

  std::vector<std::uint8_t> rule;
  std::vector<std::int64_t> right;    ///< The right child; 0 at a leaf.
  std::vector<std::int64_t> feature;  ///< A column, or from Shape::features on a derived feature.
  std::vector<double> threshold;
  std::vector<double> remainder;  ///< It is 0 except between integers past 2^53.
  std::vector<std::uint8_t> missing_left;

  /// How many entries each node has in `subsets`, which holds the numbers of categories.
  std::vector<std::int64_t> subset_size;
  std::vector<std::int64_t> subsets;

  /// How many entries each node has in the next two: the numbers in a leaf's prediction that are
  /// not 0, and their indices in it.
  std::vector<std::int64_t> prediction_size;
  std::vector<double> values;
  std::vector<std::int64_t> value_indices;

  /// For each feature that is split by rank: each category's rank, or NaN if it counts as missing.
  std::map<std::size_t, std::vector<float>> ranks;
};

/// Under hard voting, a leaf's prediction is 1 for the class that it votes for.
FlatTree flat_tree(const Forest& forest, std::size_t tree, Voting voting = Voting::soft);

}  // namespace bagwood
