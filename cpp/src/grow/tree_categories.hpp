// One tree's handling of categorical features, from its orders to the conditions in its nodes.
//
// A feature with many categories is put in one order for the whole tree, from the tree's own
// sample, in which untrusted categories count as missing. One with few is ordered afresh in each
// large node, and keeps its natural order in small ones, where the best subset would be mostly
// luck.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/parallel.hpp"
#include "model/category_tables.hpp"
#include "split/category_order.hpp"
#include "split/in_bag_sample.hpp"

namespace bagwood {

/// The fewest rows in a node that orders categories, in a tree of `rows`.
inline int rows_to_order_categories(int rows) { return std::min(256, rows / 16); }

class TreeCategories {
 public:
  /// Gives the loaded InBagSample its orders, and takes the features with nothing to tell out of
  /// `features`. Those that are a last resort move to the end, and the number of the others is
  /// returned.
  std::size_t start_tree(InBagSample& data, CategoryOrderer& orderer, std::uint64_t key,
                         std::vector<std::uint32_t>& features, Worker& worker);

  const CategoryTables& tables() const { return tables_; }

  /// Turns a condition on ranks into one on categories. `ranks` are the node's own, or null.
  void finish_condition(const CategoricalFeature& feature, const std::int32_t* ranks,
                        SplitCondition& condition);

 private:
  /// `last` is for a node in which all other features are constant.
  enum class Use : std::uint8_t { freely, last, never };

  /// For a feature that has a census.
  Use prepare(InBagSample& data, CategoryOrderer& orderer, std::uint64_t key,
              std::uint32_t feature);

  CategoryTables tables_;
  std::vector<std::int32_t> codes_;
  std::vector<std::int32_t> ranks_;
};

}  // namespace bagwood
