#include "grow/tree_categories.hpp"

#include <algorithm>

#include "split/run.hpp"

namespace bagwood {

std::size_t TreeCategories::start_tree(InBagSample& data, CategoryOrderer& orderer,
                                       std::uint64_t key, std::vector<std::uint32_t>& features,
                                       Worker& worker) {
  const Shape& shape = data.shape();
  if (!shape.categories || !shape.categories->any_ranked) return features.size();
  tables_.orders.clear();
  codes_.resize(data.size());
  std::vector<bool> is_like_id(shape.features);
  for (const std::uint32_t feature : features) {
    const CategoricalFeature* own = categorical(shape, feature);
    if (own == nullptr || own->is_masked() || tables_.orders.count(feature) > 0) continue;
    const Codes source = data.source_column(feature).codes;
    std::transform(data.rows(), data.rows() + data.size(), codes_.begin(),
                   [source](std::int32_t row) { return source[row]; });
    ranks_.resize(own->size() + 1);
    is_like_id[feature] = !orderer.rank_by_belief(
        {data.rows(), data.tags(), codes_.data(), data.size(), static_cast<int>(own->size())},
        threshold_key({0, 0, ~key}, feature), ranks_.data());
    data.recode(feature, ranks_.data());

    std::vector<std::uint32_t>& keys = tables_.orders[feature];
    keys.assign(own->size() + 1, kMissingKey);
    for (std::uint32_t code = 0; code < own->size(); ++code) {
      if (ranks_[code] == CategoryOrderer::kAbsent) continue;
      keys[code] = order_key(static_cast<float>(ranks_[code]));
    }
    worker.check();
  }
  return std::stable_partition(features.begin(), features.end(),
                               [&](std::uint32_t feature) { return !is_like_id[feature]; }) -
         features.begin();
}

void TreeCategories::finish_condition(const CategoricalFeature& feature, const std::int32_t* ranks,
                                      SplitCondition& condition) {
  condition.kind = SplitCondition::Kind::rank;
  if (!feature.is_masked()) return;
  const double threshold = condition.threshold.high;
  const bool missing_right = condition.missing_left == 0;
  tables_.make_subset(
      feature,
      [=](std::uint32_t number) {
        if (ranks == nullptr) return number > threshold;
        return ranks[number] == CategoryOrderer::kAbsent ? missing_right
                                                         : ranks[number] > threshold;
      },
      condition);
}

}  // namespace bagwood
