#include "train/tree_features.hpp"

#include <algorithm>
#include <cmath>

#include "model/derived.hpp"

namespace bagwood {
namespace {

bool is_id(const Shape& shape, std::uint32_t feature) {
  return std::binary_search(shape.id_columns.begin(), shape.id_columns.end(), feature);
}

bool is_sum(const Shape& shape, std::uint32_t feature) {
  const DerivedFeature* own = derived(shape, feature);
  return own != nullptr && own->kind == DerivedFeature::Kind::sum;
}

/// One prepared set serves forests with and without calendar parts or sums.
bool is_allowed(const DerivedFeature& feature, const ForestOptions& options) {
  if (feature.is_calendar_part()) return options.date_parts;
  return options.oblique || feature.kind != DerivedFeature::Kind::sum;
}

}  // namespace

std::vector<std::uint32_t> tree_features(const ForestOptions& options, const Shape& shape,
                                         std::uint64_t member) {
  std::vector<std::uint32_t> features = member_features(
      shape.features, options.features_per_tree, options.replace_features, options.seed, member);
  if (!shape.derived) return features;
  std::vector<bool> is_seen(shape.features);
  for (const std::uint32_t column : features) is_seen[column] = true;
  const auto reads_seen = [&](const DerivedFeature::Term& term) { return is_seen[term.column]; };
  for (auto index = static_cast<std::uint32_t>(shape.features); index < shape.split_features();
       ++index) {
    const DerivedFeature& own = *derived(shape, index);
    if (is_allowed(own, options) && std::all_of(own.terms.begin(), own.terms.end(), reads_seen)) {
      features.push_back(index);
    }
  }
  return features;
}

/// Members that see different columns get one number, which allows for every derived feature.
std::size_t count_tree_features(const ForestOptions& options, const Shape& shape) {
  const std::size_t columns = member_features(shape.features, options.features_per_tree,
                                              options.replace_features, options.seed, 0)
                                  .size();
  const std::vector<DerivedFeature>& all = shape.derived_features();
  const auto allowed = std::count_if(all.begin(), all.end(), [&](const DerivedFeature& feature) {
    return is_allowed(feature, options);
  });
  return std::max<std::size_t>(
      1, std::min(columns, shape.features - shape.id_columns.size()) + allowed);
}

/// With sqrt features, a feature's chance falls as the square root of the length of the list.
void keep_share_of_unsummed(std::vector<std::uint32_t>& features, const Shape& shape,
                            std::size_t max_features) {
  if (!shape.is_oblique() || max_features + shape.id_columns.size() >= features.size()) return;
  std::vector<bool> is_summed(shape.split_features());
  std::size_t sums = 0;
  for (const std::uint32_t feature : features) {
    if (!is_sum(shape, feature)) continue;
    ++sums;
    is_summed[feature] = true;
    for (const std::uint32_t column : columns_of(shape, feature)) is_summed[column] = true;
  }
  const std::size_t plain = features.size() - sums;
  const auto copies = static_cast<std::size_t>(
      std::sqrt(static_cast<double>(features.size()) / static_cast<double>(plain)));
  for (std::size_t i = 0, end = features.size(); i < end; ++i) {
    const std::uint32_t feature = features[i];
    if (!is_summed[feature] && !is_id(shape, feature)) {
      features.insert(features.end(), copies - 1, feature);
    }
  }
}

}  // namespace bagwood
