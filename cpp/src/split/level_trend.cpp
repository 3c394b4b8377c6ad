#include "split/level_trend.hpp"

#include <algorithm>
#include <cstddef>

namespace bagwood {
namespace {

/// The levels that a sample has, in order, with running sums for the means of windows.
class Neighbours {
 public:
  explicit Neighbours(const std::vector<LevelSample>& levels) {
    constexpr double kHalfWeight = 4;  // More records than this soon add little to a level's say.
    double total = 0;
    double sum = 0;
    for (std::size_t code = 0; code < levels.size(); ++code) {
      const LevelSample& level = levels[code];
      if (level.weight == 0) continue;
      present.push_back({code, level.records / (level.records + kHalfWeight), level.mean});
      total += present.back().weight;
      sum += present.back().weight * level.mean;
    }
    weights_.push_back(0);
    sums_.push_back(0);
    for (Level& level : present) {
      level.deviation -= sum / total;
      weights_.push_back(weights_.back() + level.weight);
      sums_.push_back(sums_.back() + level.weight * level.deviation);
    }
  }

  /// The mean deviation of up to `reach` levels on each side of one.
  double around(std::size_t index, std::size_t reach) const {
    const std::size_t begin = index - std::min(index, reach);
    const std::size_t end = std::min(index + reach + 1, present.size());
    const Level& own = present[index];
    return (sums_[end] - sums_[begin] - own.weight * own.deviation) /
           (weights_[end] - weights_[begin] - own.weight);
  }

  double total_weight() const { return weights_.back(); }

  struct Level {
    std::size_t code;
    double weight;
    double deviation;  ///< Of its mean from the mean of all.
  };

  std::vector<Level> present;

 private:
  std::vector<double> weights_;
  std::vector<double> sums_;
};

}  // namespace

/// Regresses the levels' means on those of their neighbours, for windows of several widths.
LevelTrend find_trend(const std::vector<LevelSample>& levels) {
  constexpr std::size_t kWidest = 256;
  const Neighbours neighbours(levels);
  const std::size_t count = neighbours.present.size();
  std::size_t best_reach = 0;
  double best_slope = 0;
  double best_gain = 0;
  for (std::size_t reach = 1; reach <= std::min(count / 4, kWidest); reach *= 4) {
    double products = 0;
    double squares = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const double guess = neighbours.around(i, reach);
      products += neighbours.present[i].weight * guess * neighbours.present[i].deviation;
      squares += neighbours.present[i].weight * guess * guess;
    }
    if (!(products > 0 && products * products > best_gain * squares)) continue;
    best_reach = reach;
    best_slope = std::min(products / squares, 1.0);
    best_gain = products * products / squares;
  }
  double total = 0;
  for (const auto& level : neighbours.present) {
    total += level.weight * level.deviation * level.deviation;
  }
  // By chance, the gain is 2 / count of the total, times a squared normal. This is 3.5 sigma.
  if (!(best_gain * static_cast<double>(count) > 2 * 12.25 * total)) return {};
  LevelTrend trend{std::vector<double>(levels.size()), best_gain / neighbours.total_weight()};
  for (std::size_t i = 0; i < count; ++i) {
    trend.offsets[neighbours.present[i].code] = best_slope * neighbours.around(i, best_reach);
  }
  return trend;
}

}  // namespace bagwood
