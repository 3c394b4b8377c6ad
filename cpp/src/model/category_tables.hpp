// What a tree keeps beside its nodes for features with many categories, while it is being made.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "model/categories.hpp"
#include "model/tree.hpp"

namespace bagwood {

struct CategoryTables {
  /// The words of each Order. It is listed if they are fewer than the categories.
  std::map<std::uint32_t, std::vector<std::uint32_t>> orders;
  std::vector<std::uint32_t> sets;

  /// Makes `condition` send right the categories for which goes_right(number) holds.
  template <class GoesRight>
  void make_subset(const CategoricalFeature& feature, const GoesRight& goes_right,
                   SplitCondition& condition) {
    const std::size_t start = sets.size();
    sets.resize(start + feature.size() / 32 + 1);
    for (std::uint32_t number = 0; number < feature.size(); ++number) {
      sets[start + number / 32] |= static_cast<std::uint32_t>(!goes_right(number)) << number % 32;
    }
    condition.kind = feature.is_masked() ? SplitCondition::Kind::mask : SplitCondition::Kind::set;
    condition.threshold = Number::of(feature.is_masked() ? sets.back() : start);
    if (feature.is_masked()) sets.pop_back();
  }
};

}  // namespace bagwood
