#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "bagwood/error.hpp"
#include "bagwood/forest.hpp"
#include "base/check.hpp"
#include "model/categories.hpp"

namespace bagwood {

std::size_t Shape::width() const {
  return is_classifier() ? std::accumulate(classes.begin(), classes.end(), std::size_t{0})
                         : outputs;
}

CategoryValues Shape::category_values() const {
  CategoryValues values;
  if (!categories) return values;
  for (const CategoricalFeature& one : categories->features) values[one.feature] = one.values;
  return values;
}

void Shape::set_category_values(CategoryValues values) {
  categories.reset();
  if (values.empty()) return;
  require<InvalidData>(features <= kMaxColumnsWithCategories, "X has ", features,
                       " columns; with categories the limit is ", kMaxColumnsWithCategories);
  auto made = std::make_shared<Categories>();
  made->features.reserve(values.size());
  made->find.resize(split_features());
  made->shift_bits.resize(2 * (split_features() + 1));
  made->is_ranked.resize(split_features() + 1);
  for (auto& [feature, own] : values) {
    require<InvalidData>(feature < features, "There is no column ", feature, " to be categorical");
    require<InvalidData>(own.size() <= kMaxCategories, "Column ", feature, " has ", own.size(),
                         " categories; the limit is ", kMaxCategories);
    require<InvalidData>(
        std::all_of(own.begin(), own.end(), [](double value) { return std::isfinite(value); }) &&
            std::adjacent_find(own.begin(), own.end(), std::greater_equal<>()) == own.end(),
        "The categories of column ", feature, " must be finite and ascend");
    made->features.push_back({static_cast<std::uint32_t>(feature), std::move(own)});
    made->find[feature] = &made->features.back();
    if (made->features.back().is_masked()) {
      std::fill_n(&made->shift_bits[2 * (feature + 1)], 2, 31);
      made->any_masked = true;
    } else {
      made->is_ranked[feature + 1] = 1;
      made->any_ranked = true;
    }
  }
  categories = std::move(made);
}

}  // namespace bagwood
