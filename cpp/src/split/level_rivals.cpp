#include "split/level_rivals.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <utility>

#include "model/categories.hpp"

namespace bagwood {
namespace {

/// Analyses of variance of one set of targets.
class Variance {
 public:
  static constexpr int kMostBins = 32;
  static_assert(kMostMasked < kMostBins);

  explicit Variance(std::vector<double> targets) : deviations_(std::move(targets)) {
    const double mean = std::accumulate(deviations_.begin(), deviations_.end(), 0.0) / count();
    for (double& deviation : deviations_) {
      deviation -= mean;
      squares_ += deviation * deviation;
    }
  }

  /// The share that lies between the bins, less what chance could give.
  template <class BinOf>
  double explained_by(const BinOf& bin_of) const {
    if (!(squares_ > 0)) return 0;
    std::array<double, kMostBins> sums{};
    std::array<int, kMostBins> sizes{};
    for (std::size_t i = 0; i < deviations_.size(); ++i) {
      const int bin = bin_of(i);
      sums[bin] += deviations_[i];
      ++sizes[bin];
    }
    double between = 0;
    double used = 0;
    for (int bin = 0; bin < kMostBins; ++bin) {
      between += sums[bin] * sums[bin] / std::max(sizes[bin], 1);
      used += std::min(sizes[bin], 1);
    }
    return std::max(between / squares_ - (used + 2 * std::sqrt(2 * used)) / count(), 0.0);
  }

 private:
  double count() const { return static_cast<double>(deviations_.size()); }

  std::vector<double> deviations_;
  double squares_ = 0;
};

}  // namespace

double explained_by_others(const InBagSample& data, const LevelCensus& own,
                           const std::vector<std::int32_t>& rows, std::vector<double> targets,
                           double enough) {
  constexpr std::size_t kMostColumns = 8;
  constexpr double kUnjudged = 0.12;  // For another column with many levels, or too many columns.
  const Variance variance(std::move(targets));
  std::vector<std::vector<std::uint8_t>> quarters;
  double alone = 0;
  for (std::uint32_t feature = 0; feature < data.shape().features && alone < enough; ++feature) {
    const EncodedColumn& column = data.source_column(feature);
    if (const LevelCensus* census = data.census(feature)) {
      alone += census == &own || census->names_records ? 0 : kUnjudged;
      continue;
    }
    if (column.is_constant() || column.codes.bytes == nullptr) continue;
    const bool is_ordered = categorical(data.shape(), feature) == nullptr;
    const double to_eighths = 8 / (column.levels + 1.0);
    std::uint8_t* quarter =
        quarters.size() <= kMostColumns ? quarters.emplace_back(rows.size()).data() : nullptr;
    alone += variance.explained_by([&](std::size_t i) {
      const std::int32_t code = column.codes[rows[i]];
      const int bin = is_ordered ? static_cast<int>(code * to_eighths) : code;
      if (quarter != nullptr) quarter[i] = is_ordered ? bin / 2 : bin % 4;
      return bin;
    });
  }
  if (quarters.size() > kMostColumns) return std::min(alone + kUnjudged, enough);
  double most = alone;
  for (std::size_t first = 0; first < quarters.size(); ++first) {
    for (std::size_t second = 0; second < first && most < enough; ++second) {
      const auto cell = [&](std::size_t i) { return 4 * quarters[first][i] + quarters[second][i]; };
      most = std::max(most, variance.explained_by(cell));
    }
  }
  return std::min(most, enough);
}

}  // namespace bagwood
