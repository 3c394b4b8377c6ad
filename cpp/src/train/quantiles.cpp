// Giving a regression forest the targets in its leaves, and calibrating its intervals.

#include "bagwood/quantiles.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "explain/training_data.hpp"
#include "kinds/quantiles.hpp"
#include "kinds/registry.hpp"
#include "strategies/leaf_rule.hpp"

namespace bagwood {
namespace {

/// Fills in the distinct targets, and returns each row's rank among them.
std::vector<std::uint32_t> rank_targets(const TrainingData& data, std::vector<double>& values) {
  const std::size_t rows = data.features.rows();
  std::vector<Keyed<std::uint64_t>> keyed(2 * rows);
  std::size_t size = 0;
  for (std::uint32_t row = 0; row < rows; ++row) {
    if (is_present(data, row)) keyed[size++] = {order_key(data.targets.values[row]), row};
  }
  const auto* sorted = radix_sort(keyed.data(), keyed.data() + rows, size);
  std::vector<std::uint32_t> ranks(rows);
  for (std::size_t i = 0; i < size; ++i) {
    const double value = data.targets.values[sorted[i].index];
    if (values.empty() || values.back() != value) values.push_back(value);
    ranks[sorted[i].index] = static_cast<std::uint32_t>(values.size() - 1);
  }
  return ranks;
}

/// A leaf keeps the targets of the rows that its tree drew.
class KeepTargets final : public LeafRule {
 public:
  KeepTargets(const TrainingData& data, LeafTargets& targets)
      : data_(data),
        targets_(targets),
        ranks_(rank_targets(data, targets.values)),
        row_masses_(data.draws.size()) {
    targets.trees.resize(data.draws.size());
  }

  void choose_rows(std::size_t tree, std::vector<std::uint32_t>& counts) const override {
    count_rows(data_, tree, counts);
  }

  std::shared_ptr<const Tree> fill(std::size_t tree, const LeafRows& leaves) override {
    std::vector<Keyed<std::uint32_t>> rows;
    std::vector<double> weights;
    double masses = 0;
    for (std::size_t leaf = 0; leaf < leaves.leaves(); ++leaf) {
      rows.clear();
      weights.clear();
      for (const std::uint32_t row : leaves.of(leaf)) {
        rows.push_back({ranks_[row], static_cast<std::uint32_t>(rows.size())});
        weights.push_back(leaves.counts[row] * (data_.weights != nullptr ? data_.weights[row] : 1));
      }
      require<InvalidData>(!rows.empty(),
                           "This is not the training data: it leaves a leaf of tree ", tree,
                           " empty");
      masses += 1 / static_cast<double>(count_units(leaves.of(leaf)));
      targets_.trees[tree].add_leaf(rows, weights);
    }
    row_masses_[tree] = masses / static_cast<double>(leaves.leaves());
    return nullptr;
  }

  const std::vector<std::uint32_t>& ranks() const { return ranks_; }

  /// See Calibration::tail_of().
  double row_mass() const {
    return std::accumulate(row_masses_.begin(), row_masses_.end(), 0.0) /
           static_cast<double>(row_masses_.size());
  }

 private:
  /// A leaf whose rows are all copies of one has just that one to offer.
  std::size_t count_units(Span<std::uint32_t> rows) const {
    const auto differs = [&](std::uint32_t row) {
      return data_.units[row] != data_.units[rows[0]];
    };
    return data_.units == nullptr || std::any_of(rows.begin(), rows.end(), differs) ? rows.size : 1;
  }

  const TrainingData& data_;
  LeafTargets& targets_;
  std::vector<std::uint32_t> ranks_;
  std::vector<double> row_masses_;  ///< By tree.
};

/// How much of a row's out-of-bag distribution lies on each side of its own target, with ties.
struct Sides {
  double votes = 0;
  double at_most = 0;
  double at_least = 0;
};

class SideAdder final : public Visitor {
 public:
  SideAdder(const LeafTargets& targets, const std::vector<std::uint32_t>& ranks,
            std::vector<Sides>& sides)
      : targets_(targets), ranks_(ranks), sides_(sides) {}

  void arrive(const Arrivals& arrivals) override {
    const TreeTargets& tree = targets_.trees[arrivals.first_tree];
    for (std::size_t i = 0; i < arrivals.rows.size; ++i) {
      const std::size_t row = arrivals.block.first + arrivals.rows[i];
      const LeafDistribution leaf = tree.leaf(tree.codes()[arrivals.leaves[i]->payload]);
      const std::uint32_t entry = leaf.find(ranks_[row], 0, leaf.size);
      const bool is_tied = entry < leaf.size && leaf.ranks[entry] == ranks_[row];
      sides_[row].votes += 1;
      sides_[row].at_most += leaf.share_before(entry + static_cast<std::uint32_t>(is_tied));
      sides_[row].at_least += 1 - leaf.share_before(entry);
    }
  }

 private:
  const LeafTargets& targets_;
  const std::vector<std::uint32_t>& ranks_;
  std::vector<Sides>& sides_;
};

std::size_t count_units(const TrainingData& data, const std::vector<std::size_t>& rows) {
  if (data.units == nullptr) return rows.size();
  std::vector<char> is_seen(data.features.rows());
  for (const std::size_t row : rows) is_seen[data.units[row]] = 1;
  return static_cast<std::size_t>(std::count(is_seen.begin(), is_seen.end(), 1));
}

/// The training rows that some trees left out, and those trees.
struct OutOfBag {
  const Batch& batch;
  const double* targets;
  std::vector<std::size_t> rows{};
};

/// Whether over a twentieth of the rows have an anchor at their median, as with small counts.
bool often_collapse(const std::vector<Anchors>& anchors, const std::vector<std::size_t>& rows) {
  const auto collapses = [&](std::size_t row) {
    return anchors[row].low == anchors[row].median || anchors[row].high == anchors[row].median;
  };
  return 20 * static_cast<std::size_t>(std::count_if(rows.begin(), rows.end(), collapses)) >
         rows.size();
}

void score_stretches(const OutOfBag& known, const std::vector<Anchors>& anchors,
                     Calibration& calibration) {
  for (const std::size_t row : known.rows) {
    calibration.least_reach += std::abs(known.targets[row] - anchors[row].median);
  }
  calibration.least_reach /= 4 * static_cast<double>(known.rows.size());
  for (const std::size_t row : known.rows) {
    const auto [low, median, high] = anchors[row];
    const double error = known.targets[row] - median;
    const double reach = (error > 0 ? high - median : median - low) + calibration.least_reach;
    calibration.scores.push_back(error == 0 ? 0 : std::abs(error) / reach);
  }
}

/// The least reach is as large as a typical one. Many rows that miss have no reach of their own,
/// and a small one would need so great a push that all other intervals were blown up.
void score_tails(const OutOfBag& known, const LeafTargets& leaves, const KeepTargets& kept,
                 Calibration& calibration, const Execution& execution) {
  const auto count = static_cast<double>(known.rows.size());
  std::vector<Sides> sides(known.batch.table.rows());
  walk_batch<SideAdder>(known.batch, execution, leaves, kept.ranks(), sides);
  double votes = 0;
  for (const std::size_t row : known.rows) votes += sides[row].votes / count;
  calibration.family = Calibration::Family::tails;
  calibration.row_mass = kept.row_mass();
  calibration.least_tail = std::min(calibration.tail_of(calibration.row_mass / 2, votes), 0.5);

  const std::vector<Anchors> anchors = find_anchors(
      leaves, known.batch, calibration.level_of(calibration.least_tail, votes), execution);
  for (const std::size_t row : known.rows) {
    const auto [low, median, high] = anchors[row];
    calibration.least_reach += ((high - low) / 2 + std::abs(known.targets[row] - median)) / count;
  }
  for (const std::size_t row : known.rows) {
    const auto [low, median, high] = anchors[row];
    const double target = known.targets[row];
    const double excess = std::max(low - target, target - high);
    const double reach = (target < low ? median - low : high - median) + calibration.least_reach;
    const double tail =
        calibration.tail_of(std::min(sides[row].at_most, sides[row].at_least), sides[row].votes);
    calibration.scores.push_back(excess > 0 ? excess / reach : -std::min(tail, 0.5));
  }
}

/// kinds/intervals.hpp describes the families and their scores.
Calibration calibrate(const Forest& forest, const TrainingData& data, const LeafTargets& leaves,
                      const KeepTargets& kept, const Execution& execution) {
  // These fix a coverage of 90% to within 0.12%, or where a row costs far more, to within 0.23%.
  const std::size_t enough_rows = leaves.cells == 1 ? 1 << 16 : 1 << 14;
  const std::vector<RowSet> voters =
      left_out_rows(data, execution, divide_up(data.features.rows(), enough_rows) | 1);
  const Batch batch{forest, data.features, voters.data()};
  const std::vector<Anchors> anchors =
      find_anchors(leaves, batch, Calibration::kStretchedLevel, execution);
  OutOfBag known{batch, data.targets.values};
  for (std::size_t row = 0; row < anchors.size(); ++row) {
    if (!std::isnan(anchors[row].median)) known.rows.push_back(row);
  }
  Calibration calibration;
  if (known.rows.empty()) return calibration;
  calibration.units = count_units(data, known.rows);
  if (often_collapse(anchors, known.rows)) {
    score_tails(known, leaves, kept, calibration, execution);
  } else {
    score_stretches(known, anchors, calibration);
  }
  std::sort(calibration.scores.begin(), calibration.scores.end());
  return calibration;
}

}  // namespace

QuantileForest::QuantileForest(Forest forest, const TrainingData& data, const Execution& execution)
    : forest_(std::move(forest)) {
  require_one_value(forest_.shape(), "Quantiles need");
  require_combination(forest_, Combination::mean, "QuantileForest");
  check_shapes(forest_, data);
  TrainingData in_units = data;
  std::vector<std::int32_t> copies;
  if (data.units == nullptr) {
    copies = find_copies(data.features, data.targets, execution, kMaxRows).units;
    in_units.units = copies.empty() ? nullptr : copies.data();
  }
  LeafTargets leaves;
  KeepTargets rule(in_units, leaves);
  fill_leaves(forest_, data.features, rule, execution);
  leaves.index();
  Calibration calibration = calibrate(forest_, in_units, leaves, rule, execution);
  forest_ = forest_.with_kind(
      std::make_shared<const QuantileKind>(std::move(leaves), std::move(calibration)));
}

}  // namespace bagwood
