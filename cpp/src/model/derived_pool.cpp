#include "model/derived_pool.hpp"

#include <algorithm>
#include <utility>

namespace bagwood {

std::size_t DerivedPool::share_zone(DerivedFeature& feature) {
  const auto is_same = [&](const auto& zone) { return *zone == *feature.zone; };
  const auto index = static_cast<std::size_t>(std::find_if(zones_.begin(), zones_.end(), is_same) -
                                              zones_.begin());
  if (index == zones_.size()) zones_.push_back(feature.zone);
  feature.zone = zones_[index];
  return index;
}

std::uint32_t DerivedPool::add(DerivedFeature feature) {
  Terms terms;
  for (const auto& [column, centre, scale] : feature.terms)
    terms.emplace_back(column, centre, scale);
  const std::size_t zone = feature.zone ? share_zone(feature) : 0;
  const auto [entry, is_new] = indices_.try_emplace({feature.kind, zone, std::move(terms)},
                                                    static_cast<std::uint32_t>(features_.size()));
  if (is_new) features_.push_back(std::move(feature));
  return entry->second;
}

}  // namespace bagwood
