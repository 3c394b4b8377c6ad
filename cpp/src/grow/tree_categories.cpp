#include "grow/tree_categories.hpp"

#include <algorithm>
#include <map>

#include "split/run.hpp"

namespace bagwood {

std::size_t TreeCategories::start_tree(InBagSample& data, CategoryOrderer& orderer,
                                       std::uint64_t key, std::vector<std::uint32_t>& features,
                                       Worker& worker) {
  if (!data.shape().categories) return features.size();
  tables_.orders.clear();
  std::map<std::uint32_t, Use> uses;
  for (const std::uint32_t feature : features) {
    if (data.census(feature) == nullptr || uses.count(feature) > 0) continue;
    uses[feature] = prepare(data, orderer, key, feature);
    worker.check();
  }
  const auto use_of = [&](std::uint32_t feature) {
    const auto found = uses.find(feature);
    return found != uses.end() ? found->second : Use::freely;
  };
  const auto is_unused = [&](std::uint32_t feature) { return use_of(feature) == Use::never; };
  const auto is_free = [&](std::uint32_t feature) { return use_of(feature) == Use::freely; };
  features.erase(std::remove_if(features.begin(), features.end(), is_unused), features.end());
  return std::stable_partition(features.begin(), features.end(), is_free) - features.begin();
}

TreeCategories::Use TreeCategories::prepare(InBagSample& data, CategoryOrderer& orderer,
                                            std::uint64_t key, std::uint32_t feature) {
  const LevelCensus& census = *data.census(feature);
  const CategoricalFeature& own = *categorical(data.shape(), feature);
  const Use use = census.names_records ? Use::last : Use::freely;
  const auto is_hidden = [](const LevelCensus::Level& level) { return level.chance_hidden == 1; };
  if (std::all_of(census.levels.begin(), census.levels.end(), is_hidden)) return Use::never;
  if (own.is_masked()) return use;

  const Codes source = data.source_column(feature).codes;
  codes_.resize(data.size());
  std::transform(data.rows(), data.rows() + data.size(), codes_.begin(),
                 [source](std::int32_t row) { return source[row]; });
  const auto missing = static_cast<std::int32_t>(own.size());
  ranks_.resize(own.size() + 1);
  const int least_rows =
      orderer.rank_by_posterior({data.rows(), data.tags(), codes_.data(), data.size(), missing},
                                census, threshold_key({0, 0, ~key}, feature), ranks_.data());
  if (std::count(ranks_.begin(), ranks_.end(), CategoryOrderer::kAbsent) == missing) {
    return Use::never;
  }
  std::replace(ranks_.begin(), ranks_.end(), CategoryOrderer::kAbsent, missing);
  const auto is_missing = [&](std::int32_t code) { return ranks_[code] == missing; };
  data.recode(feature, ranks_.data(), std::any_of(codes_.begin(), codes_.end(), is_missing),
              least_rows);

  std::vector<std::uint32_t>& keys = tables_.orders[feature];
  keys.resize(ranks_.size());
  std::transform(ranks_.begin(), ranks_.end(), keys.begin(), [&](std::int32_t rank) {
    return rank == missing ? kMissingKey : order_key(static_cast<float>(rank));
  });
  return use;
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
