// Forests made from other forests.

#include <algorithm>
#include <numeric>
#include <utility>

#include "bagwood/error.hpp"
#include "bagwood/forest.hpp"
#include "bagwood/inspect.hpp"
#include "base/check.hpp"
#include "model/categories.hpp"
#include "model/rewrite.hpp"
#include "score/kind.hpp"

namespace bagwood {
namespace {

void unite(std::vector<double>& all, const std::vector<double>& more) {
  std::vector<double> united;
  std::set_union(all.begin(), all.end(), more.begin(), more.end(), std::back_inserter(united));
  all = std::move(united);
}

Shape common_shape(const std::vector<Forest>& forests) {
  Shape shape = forests.front().shape();
  CategoryValues values;
  bool categories_differ = false;
  for (const Forest& forest : forests) {
    require_combination(forest, Combination::mean, "merge");
    const Shape& other = forest.shape();
    require<InvalidData>(other.features == shape.features, "Cannot merge models of ",
                         shape.features, " and ", other.features, " features");
    require<InvalidData>(other.outputs == shape.outputs && other.classes == shape.classes,
                         "Cannot merge models with different outputs or classes");
    shape.rounds_to_float = shape.rounds_to_float && other.rounds_to_float;
    if (other.categories == shape.categories) continue;
    if (!std::exchange(categories_differ, true)) values = shape.category_values();
    for (const auto& [feature, more] : other.category_values()) unite(values[feature], more);
  }
  if (categories_differ) shape.set_category_values(std::move(values));
  return shape;
}

}  // namespace

Forest Forest::merge(const std::vector<Forest>& forests) {
  require<InvalidData>(!forests.empty(), "There are no forests to merge");
  const Shape shape = common_shape(forests);
  std::vector<std::uint32_t> indices;
  std::vector<std::shared_ptr<const Tree>> trees;
  for (const Forest& forest : forests) {
    const Shape& own = forest.shape_;
    if (own.rounds_to_float == shape.rounds_to_float &&
        (own.categories == shape.categories || own.category_values() == shape.category_values())) {
      trees.insert(trees.end(), forest.trees_.begin(), forest.trees_.end());
      continue;
    }
    indices.resize(shape.features);
    std::iota(indices.begin(), indices.end(), 0);
    for (const auto& tree : forest.trees_) trees.push_back(rewrite(*tree, own, shape, indices));
  }
  return {shape, std::move(trees)};
}

Forest Forest::with_category_values(const CategoryValues& values) const {
  CategoryValues all = shape_.category_values();
  for (const auto& [feature, own] : values) {
    require<InvalidData>(all.count(feature) > 0 && all[feature].size() == own.size(),
                         "Expected a value for each category of column ", feature);
    all[feature] = own;
  }
  Shape shape = shape_;
  shape.set_category_values(std::move(all));
  return Forest(std::move(shape), trees_).with_kind(kind_);
}

Forest move_features(const Forest& forest, const std::vector<std::uint32_t>& columns,
                     std::size_t features) {
  require<InvalidData>(columns.size() == forest.shape().features, "Expected a place for each of ",
                       forest.shape().features, " features, got ", columns.size());
  CategoryValues values;
  for (const auto& [feature, own] : forest.shape().category_values()) {
    if (columns[feature] < features) unite(values[columns[feature]], own);
  }
  Shape shape = forest.shape();
  shape.features = features;
  shape.set_category_values(std::move(values));
  std::vector<std::shared_ptr<const Tree>> trees(forest.size());
  for (std::size_t index = 0; index < forest.size(); ++index) {
    trees[index] = rewrite(forest.tree(index), forest.shape(), shape, columns);
  }
  return Forest(shape, std::move(trees)).with_kind(forest.kind());
}

}  // namespace bagwood
