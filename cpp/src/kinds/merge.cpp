// Forests made from other forests.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "bagwood/error.hpp"
#include "bagwood/forest.hpp"
#include "bagwood/inspect.hpp"
#include "base/check.hpp"
#include "model/categories.hpp"
#include "model/derived_pool.hpp"
#include "model/rewrite.hpp"
#include "score/kind.hpp"

namespace bagwood {
namespace {

void unite(std::vector<double>& all, const std::vector<double>& more) {
  std::vector<double> united;
  std::set_union(all.begin(), all.end(), more.begin(), more.end(), std::back_inserter(united));
  all = std::move(united);
}

/// Those that every one of the forests set aside.
std::vector<std::uint32_t> common_ids(const std::vector<Forest>& forests) {
  std::vector<std::uint32_t> ids = forests.front().shape().id_columns;
  for (const Forest& forest : forests) {
    const std::vector<std::uint32_t>& own = forest.shape().id_columns;
    const auto is_used = [&](std::uint32_t id) {
      return !std::binary_search(own.begin(), own.end(), id);
    };
    ids.erase(std::remove_if(ids.begin(), ids.end(), is_used), ids.end());
  }
  return ids;
}

/// For each of the shape's split features, its index beside the pool's derived features.
std::vector<std::uint32_t> pooled_indices(const Shape& shape, DerivedPool& pool) {
  std::vector<std::uint32_t> indices(shape.features);
  std::iota(indices.begin(), indices.end(), 0);
  for (const DerivedFeature& feature : shape.derived_features()) {
    indices.push_back(static_cast<std::uint32_t>(shape.features) + pool.add(feature));
  }
  return indices;
}

/// Whether trees of the first shape can serve in the second as they are.
bool keeps_trees(const Shape& own, const Shape& shape, const std::vector<std::uint32_t>& indices) {
  for (std::size_t feature = own.features; feature < indices.size(); ++feature) {
    if (indices[feature] != feature) return false;
  }
  return own.rounds_to_float == shape.rounds_to_float && offset_shift(own) == offset_shift(shape) &&
         (own.categories == shape.categories || own.category_values() == shape.category_values());
}

Shape common_shape(const std::vector<Forest>& forests, DerivedPool& pool) {
  Shape shape = forests.front().shape();
  CategoryValues values;
  bool categories_differ = false;
  for (const Forest& forest : forests) {
    const Shape& other = forest.shape();
    require<InvalidData>(other.features == shape.features, "Cannot merge models of ",
                         shape.features, " and ", other.features, " features");
    require<InvalidData>(other.outputs == shape.outputs && other.classes == shape.classes,
                         "Cannot merge models with different outputs or classes");
    shape.rounds_to_float = shape.rounds_to_float && other.rounds_to_float;
    for (const DerivedFeature& feature : other.derived_features()) pool.add(feature);
    if (other.categories == shape.categories) continue;
    if (!std::exchange(categories_differ, true)) values = shape.category_values();
    for (const auto& [feature, more] : other.category_values()) unite(values[feature], more);
  }
  if (categories_differ) shape.set_category_values(std::move(values));
  if (!pool.features().empty()) shape.set_derived_features(pool.features());
  shape.id_columns = common_ids(forests);
  return shape;
}

/// Gives `to` the derived features whose columns it has. Returns each split feature's new index,
/// which is past the last for those that it lacks.
std::vector<std::uint32_t> move_derived(const Shape& from, std::vector<std::uint32_t> columns,
                                        Shape& to) {
  constexpr std::uint32_t kNowhere = ~0U;
  for (std::uint32_t& column : columns) column = column < to.features ? column : kNowhere;
  DerivedPool pool;
  for (DerivedFeature feature : from.derived_features()) {
    bool is_kept = true;
    for (DerivedFeature::Term& term : feature.terms) {
      term.column = columns[term.column];
      is_kept = is_kept && term.column != kNowhere;
    }
    columns.push_back(is_kept ? static_cast<std::uint32_t>(to.features) + pool.add(feature)
                              : kNowhere);
  }
  to.set_derived_features(pool.features());
  return columns;
}

}  // namespace

Forest Forest::merge(const std::vector<Forest>& forests) {
  require<InvalidData>(!forests.empty(), "There are no forests to merge");
  DerivedPool pool;
  const Shape shape = common_shape(forests, pool);
  std::vector<std::shared_ptr<const Tree>> trees;
  std::vector<std::uint32_t> indices;
  for (const Forest& forest : forests) {
    const Shape& own = forest.shape_;
    if (own.derived || indices.empty()) indices = pooled_indices(own, pool);
    indices.resize(own.split_features());
    if (keeps_trees(own, shape, indices)) {
      trees.insert(trees.end(), forest.trees_.begin(), forest.trees_.end());
      continue;
    }
    for (const auto& tree : forest.trees_) trees.push_back(rewrite(*tree, own, shape, indices));
  }
  return Forest(shape, std::move(trees)).with_kind(kind_of(forests.front()).merged(forests));
}

Forest Forest::with_category_values(const CategoryValues& values) const {
  CategoryValues all = shape_.category_values();
  bool keeps_order = true;
  for (const auto& [feature, own] : values) {
    require<InvalidData>(all.count(feature) > 0 && all[feature].size() == own.size(),
                         "Expected a value for each category of column ", feature);
    std::vector<double>& sorted = all[feature] = own;
    require<InvalidData>(
        std::none_of(own.begin(), own.end(), [](double value) { return std::isnan(value); }),
        "A category of column ", feature, " is NaN");
    std::sort(sorted.begin(), sorted.end());
    keeps_order = keeps_order && sorted == own;
  }
  Shape shape = shape_;
  shape.set_category_values(std::move(all));
  std::vector<std::shared_ptr<const Tree>> trees = trees_;
  if (!keeps_order) {
    std::vector<std::uint32_t> indices(shape.split_features());
    std::iota(indices.begin(), indices.end(), 0);
    for (auto& tree : trees) tree = rewrite(*tree, shape_, shape, indices, values);
  }
  return Forest(std::move(shape), std::move(trees)).with_kind(kind_);
}

Forest move_features(const Forest& forest, const std::vector<std::uint32_t>& columns,
                     std::size_t features) {
  require<InvalidData>(columns.size() == forest.shape().features, "Expected an index for each of ",
                       forest.shape().features, " features, got ", columns.size());
  CategoryValues values;
  for (const auto& [feature, own] : forest.shape().category_values()) {
    if (columns[feature] < features) unite(values[columns[feature]], own);
  }
  const Shape& old = forest.shape();
  Shape shape{features, old.outputs, old.classes, old.rounds_to_float};
  const std::vector<std::uint32_t> indices = move_derived(old, columns, shape);
  shape.set_category_values(std::move(values));
  std::set<std::uint32_t> ids;
  for (const std::uint32_t id : old.id_columns) ids.insert(columns[id]);
  shape.id_columns.assign(ids.begin(), ids.lower_bound(static_cast<std::uint32_t>(features)));
  std::vector<std::shared_ptr<const Tree>> trees(forest.size());
  for (std::size_t index = 0; index < forest.size(); ++index) {
    trees[index] = rewrite(forest.tree(index), old, shape, indices);
  }
  return Forest(shape, std::move(trees)).with_kind(forest.kind());
}

}  // namespace bagwood
