#include "split/level_posterior.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "split/level_trend.hpp"

namespace bagwood {
namespace {

using Size = LevelCensus::Size;

/// What an analysis of variance finds among some levels.
struct Prior {
  double centre = 0;
  double noise = 0;   ///< The variance of one record about its level's true mean.
  double signal = 0;  ///< The variance of the true means.
  double levels = 0;
  bool is_significant = false;

  /// The share of the variance that is signal, with any that a trend has taken out before.
  double explained(double trend = 0) const {
    return signal + noise > 0 ? (signal + trend) / (signal + trend + noise) : 0;
  }
};

/// Sums over the levels that share a prior.
struct LevelSums {
  void add(const LevelSample& level) {
    levels += 1;
    weight += level.weight;
    squared_level_weights += level.weight * level.weight;
    squared_weights += level.squared_weights;
    own_share += level.squared_weights / level.weight;
    repeats += level.records - 1;
    squared_errors += level.squared_errors;
    means += level.weight * level.mean;
    squared_means += level.weight * level.mean * level.mean;
  }

  double levels = 0;
  double weight = 0;
  double squared_level_weights = 0;
  double squared_weights = 0;
  double own_share = 0;
  double repeats = 0;
  double squared_errors = 0;
  double means = 0;  ///< These two are weighted. The targets are centred, so little cancels.
  double squared_means = 0;
};

Prior estimate_prior(const LevelSums& sums, std::size_t dimensions) {
  Prior prior;
  prior.levels = sums.levels;
  if (prior.levels == 0) return prior;
  const double total = sums.weight;
  prior.centre = sums.means / total;
  if (sums.repeats == 0 || prior.levels == 1 || !(total > sums.own_share)) return prior;

  // A direction that was fitted to noise alone stretches it up to the Marchenko-Pastur edge.
  const double stretch = 1 + std::sqrt(static_cast<double>(dimensions - 1) / prior.levels);
  prior.noise = sums.squared_errors / (total - sums.own_share) * (stretch * stretch);
  const double between = sums.squared_means - sums.means * prior.centre;
  const double by_chance = prior.noise * (sums.own_share - sums.squared_weights / total);
  const double signal = (between - by_chance) / (total - sums.squared_level_weights / total);
  const double spread_by_chance = std::sqrt(2 / (prior.levels - 1) + 2 / sums.repeats);
  if (!(between > by_chance * (1 + spread_by_chance) && signal > 0 && std::isfinite(signal))) {
    return prior;
  }
  prior.signal = signal;
  prior.is_significant = between > by_chance * (1 + 3 * spread_by_chance);
  return prior;
}

/// The prior has a heavy tail: a level that lies further out than the furthest would by chance is
/// taken for what it is, however alike the others are.
double signal_for(const LevelSample& level, const Prior& prior) {
  constexpr double kLeastRecords = 5;  // To judge the level's own noise.
  const double own_share = level.squared_weights / level.weight;
  if (level.records < kLeastRecords || !(level.weight > own_share)) return prior.signal;
  const double noise = std::max(prior.noise, level.squared_errors / (level.weight - own_share));
  const double variance = prior.signal + noise * own_share / level.weight;
  const double distance = (level.mean - prior.centre) * (level.mean - prior.centre);
  // About 2 log(levels), which the greatest of that many squared normals seldom passes by 4.
  const double furthest = 4 + 1.4 * bit_width(static_cast<std::uint64_t>(prior.levels));
  return distance > furthest * variance ? distance : prior.signal;
}

/// The targets are scaled to below 1, so the small term only shuffles levels that would tie.
double draw_from_prior(const Prior& prior, Random& random) {
  return prior.centre + (std::sqrt(prior.signal) + 0x1p-30) * bell(random);
}

double draw_mean(const LevelSample& level, const Prior& prior, Random& random) {
  const double signal = signal_for(level, prior);
  const double noise = prior.noise * (level.squared_weights / level.weight / level.weight);
  if (signal == 0) return draw_from_prior(prior, random);
  const double trust = signal / (signal + noise);
  // A quarter of the posterior's variance is enough, since the trees' samples differ as well.
  return prior.centre + trust * (level.mean - prior.centre) +
         std::sqrt(signal * (1 - trust) / 4) * bell(random);
}

}  // namespace

/// Common levels and the others have a prior each, since a column can hold a few real groups among
/// names that mean nothing.
///
/// Where a level all but gives the target away, a tree splits on little else, and would know
/// nothing of unseen levels. So it then hides some rare levels, even if none is single. But a
/// hidden level's own rows are predicted worse, so the less the other columns have to teach about
/// unseen levels, the fewer are hidden.
double draw_level_means(std::vector<LevelSample>& levels, const LevelCensus& census,
                        std::size_t dimensions,
                        const std::function<double(double)>& explained_by_others, Random& random) {
  // Shares of the variance that the other columns explain.
  constexpr double kLeastOthers = 0.02;
  constexpr double kUsefulOthers = 0.1;
  constexpr double kMostOthers = 0.35;
  const LevelTrend trend = find_trend(levels);
  for (std::size_t code = 0; code < trend.offsets.size(); ++code) {
    levels[code].mean -= trend.offsets[code];
  }
  std::array<LevelSums, 2> sums;  // Of the common levels, and of the others.
  for (std::size_t code = 0; code < levels.size(); ++code) {
    if (levels[code].weight == 0) continue;
    sums[census.levels[code].size == Size::common ? 0 : 1].add(levels[code]);
  }
  const Prior common = estimate_prior(sums[0], dimensions);
  const Prior rare = estimate_prior(sums[1], dimensions);
  const bool keeps_scarce = rare.is_significant || trend.variance > 0 || census.is_alone;
  const double squared = rare.explained(trend.variance) * rare.explained(trend.variance);
  const bool weighs_others = keeps_scarce && !census.is_alone && !census.names_records;
  const double others = weighs_others ? explained_by_others(kMostOthers) : 1;
  const double need = std::min(others / kUsefulOthers, 1.0);
  double least_chance = weighs_others ? std::max(others, kLeastOthers) * squared * squared : 0;
  // An id's rows that agree in their targets too are copies, and it has nothing more to tell.
  if (census.is_id && rare.explained() > 0.99) least_chance = 1;
  const double shuffle = random.unit();  // One draw, so that a tree shuffles like levels together.
  for (std::size_t code = 0; code < levels.size(); ++code) {
    LevelSample& level = levels[code];
    if (level.weight == 0) continue;
    const auto [size, chance_hidden, chance_shuffled] = census.levels[code];
    const Prior& prior = size == Size::common ? common : rare;
    const double own_chance = chance_hidden * (need + (1 - need) * chance_hidden * chance_hidden);
    const double chance = size == Size::common ? chance_hidden : std::max(own_chance, least_chance);
    if (shuffle < chance_shuffled) {
      level.mean = draw_from_prior(prior, random);
    } else if ((size != Size::scarce || keeps_scarce) && random.unit() >= chance) {
      level.mean = draw_mean(level, prior, random);
    } else {
      level.weight = 0;
    }
    if (!trend.offsets.empty()) level.mean += trend.offsets[code];
  }
  return std::max(common.explained(trend.variance),
                  keeps_scarce ? rare.explained(trend.variance) : 0);
}

}  // namespace bagwood
