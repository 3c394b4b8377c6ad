// Giving a regression forest the targets in its leaves, and calibrating its intervals.

#include "bagwood/quantiles.hpp"

#include <algorithm>
#include <cmath>

#include "base/radix_sort.hpp"
#include "explain/training_data.hpp"
#include "kinds/quantiles.hpp"
#include "strategies/leaf_rule.hpp"

namespace bagwood {
namespace {

/// Fills in the targets and weights, and returns each row's rank.
std::vector<std::uint32_t> rank_targets(const TrainingData& data, LeafTargets& leaves) {
  const std::size_t rows = data.features.rows();
  std::vector<Keyed<std::uint64_t>> keyed(2 * rows);
  std::size_t size = 0;
  for (std::uint32_t row = 0; row < rows; ++row) {
    if (is_present(data, row)) keyed[size++] = {order_key(data.targets.values[row]), row};
  }
  const auto* sorted = radix_sort(keyed.data(), keyed.data() + rows, size);
  std::vector<std::uint32_t> ranks(rows);
  for (std::uint32_t rank = 0; rank < size; ++rank) {
    ranks[sorted[rank].index] = rank;
    leaves.targets.push_back(data.targets.values[sorted[rank].index]);
    if (data.weights != nullptr) leaves.weights.push_back(data.weights[sorted[rank].index]);
  }
  const auto is_one = [](double weight) { return weight == 1; };
  if (std::all_of(leaves.weights.begin(), leaves.weights.end(), is_one)) leaves.weights.clear();
  return ranks;
}

/// A leaf keeps the targets of the rows that its tree drew.
class KeepTargets final : public LeafRule {
 public:
  KeepTargets(const TrainingData& data, LeafTargets& targets)
      : data_(data), targets_(targets), ranks_(rank_targets(data, targets)) {
    targets.trees.resize(data.draws.size());
  }

  void choose_rows(std::size_t tree, std::vector<std::uint32_t>& counts) const override {
    count_rows(data_, tree, counts);
  }

  std::shared_ptr<const Tree> fill(std::size_t tree, const LeafRows& leaves) override {
    require<InvalidData>(
        std::adjacent_find(leaves.starts.begin(), leaves.starts.end()) == leaves.starts.end(),
        "This is not the training data: it leaves a leaf of tree ", tree, " empty");
    LeafTargets::OfTree& kept = targets_.trees[tree];
    kept.starts = leaves.starts;
    kept.entries.reserve(leaves.rows.size());
    for (const std::uint32_t row : leaves.rows) {
      kept.entries.push_back({ranks_[row], leaves.counts[row]});
    }
    kept.write_briefs(targets_.targets);
    return nullptr;
  }

 private:
  const TrainingData& data_;
  LeafTargets& targets_;
  std::vector<std::uint32_t> ranks_;
};

/// A conformal calibration, with each row predicted by the trees that left it out.
void calibrate(const Forest& forest, const TrainingData& data, const Execution& execution,
               LeafTargets& leaves) {
  constexpr std::size_t kEnoughRows = 1 << 16;  // They fix a coverage of 90% to within 0.12%.
  const std::size_t rows = data.features.rows();
  const std::vector<RowSet> voters =
      left_out_rows(data, execution, divide_up(rows, kEnoughRows) | 1);
  const std::vector<Anchors> anchors =
      find_anchors(leaves, {forest, data.features, voters.data()}, execution);
  std::vector<std::size_t> voted;
  double errors = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    if (std::isnan(anchors[row].median)) continue;
    voted.push_back(row);
    errors += std::abs(data.targets.values[row] - anchors[row].median);
  }
  if (voted.empty()) return;
  leaves.least_half_width = errors / static_cast<double>(voted.size()) / 4;
  for (const std::size_t row : voted) {
    const auto [low, median, high] = anchors[row];
    const double error = data.targets.values[row] - median;
    const double half_width = (error > 0 ? high - median : median - low) + leaves.least_half_width;
    leaves.stretches.push_back(error == 0 ? 0 : std::abs(error) / half_width);
  }
  std::sort(leaves.stretches.begin(), leaves.stretches.end());
}

}  // namespace

QuantileForest::QuantileForest(Forest forest, const TrainingData& data, const Execution& execution)
    : forest_(std::move(forest)) {
  check_quantile_shape(forest_);
  check_shapes(forest_, data);
  LeafTargets leaves;
  KeepTargets rule(data, leaves);
  fill_leaves(forest_, data.features, rule, execution);
  calibrate(forest_, data, execution, leaves);
  forest_ = forest_.with_kind(std::make_shared<const QuantileKind>(std::move(leaves)));
}

}  // namespace bagwood
