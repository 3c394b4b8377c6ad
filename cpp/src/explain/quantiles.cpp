#include "bagwood/quantiles.hpp"

#include <algorithm>
#include <cmath>

#include "explain/leaf_targets.hpp"
#include "explain/training_data.hpp"
#include "io/bytes.hpp"

namespace bagwood {
namespace {

/// An interval reaches from the median toward the other two quantiles, times a stretch. Those
/// are not far out, so that a row's out-of-bag trees place them about where all the trees would.
struct Anchors {
  double low;
  double median;
  double high;
};

std::vector<Anchors> find_anchors(const LeafTargets& leaves, const Batch& batch,
                                  const Execution& execution) {
  std::vector<double> found(3 * batch.table.rows());
  find_quantiles(leaves, batch, {0.1, 0.5, 0.9}, found.data(), execution);
  std::vector<Anchors> anchors;
  for (std::size_t i = 0; i < found.size(); i += 3)
    anchors.push_back({found[i], found[i + 1], found[i + 2]});
  return anchors;
}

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

void check_regression(const Forest& forest) {
  require<InvalidData>(!forest.shape().is_classifier() && forest.shape().outputs == 1,
                       "Quantiles need a regression with one output");
}

}  // namespace

QuantileForest::QuantileForest(Forest forest, const TrainingData& data, const Execution& execution)
    : forest_(std::move(forest)) {
  check_regression(forest_);
  check_shapes(forest_, data);
  LeafTargets leaves = gather_leaf_targets(forest_, data, execution);
  calibrate(forest_, data, execution, leaves);
  leaves_ = std::make_shared<const LeafTargets>(std::move(leaves));
}

QuantileForest::QuantileForest(Forest forest, std::string_view bytes) : forest_(std::move(forest)) {
  check_regression(forest_);
  Reader reader(bytes);
  LeafTargets leaves;
  leaves.targets = reader.array<double>();
  leaves.weights = reader.array<double>();
  leaves.least_half_width = reader.take<double>();
  leaves.stretches = reader.array<double>();
  const std::size_t ranks = leaves.targets.size();
  expect(leaves.weights.empty() || leaves.weights.size() == ranks, "its targets lack weights");
  for (std::size_t index = 0; index < forest_.size(); ++index) {
    auto& [starts, entries, briefs] = leaves.trees.emplace_back();
    starts = reader.array<std::uint32_t>();
    entries = reader.array<LeafTargets::Entry>();
    expect(starts.size() == forest_.tree(index).values.size + 1 &&
               starts.back() == entries.size() &&
               std::adjacent_find(starts.begin(), starts.end(), std::greater_equal<>()) ==
                   starts.end() &&
               std::all_of(entries.begin(), entries.end(),
                           [&](auto entry) { return entry.rank < ranks; }),
           "a leaf's targets are out of range");
    leaves.trees.back().write_briefs(leaves.targets);
  }
  expect(reader.left() == 0, "it has targets for more trees than it has");
  leaves_ = std::make_shared<const LeafTargets>(std::move(leaves));
}

std::string QuantileForest::to_bytes() const {
  Writer writer;
  writer.array(leaves_->targets);
  writer.array(leaves_->weights);
  writer.put(leaves_->least_half_width);
  writer.array(leaves_->stretches);
  for (const LeafTargets::OfTree& tree : leaves_->trees) {
    writer.array(tree.starts);
    writer.array(tree.entries);
  }
  return std::move(writer.bytes);
}

void QuantileForest::predict(const Table& features, const std::vector<double>& levels,
                             double* quantiles, const Execution& execution) const {
  for (const double level : levels) {
    require<InvalidOption>(level >= 0 && level <= 1,
                           "The 'quantiles' parameter must be from 0 to 1, got ", level);
  }
  find_quantiles(*leaves_, {forest_, features}, levels, quantiles, execution);
}

void QuantileForest::predict_interval(const Table& features, double coverage, double* ends,
                                      const Execution& execution) const {
  require<InvalidOption>(coverage > 0 && coverage < 1,
                         "The 'coverage' parameter must be between 0 and 1, got ", coverage);
  const std::vector<double>& stretches = leaves_->stretches;
  require<InvalidData>(!stretches.empty(),
                       "An interval is calibrated on out-of-bag rows, and there ",
                       "were none. Fit with bootstrap=True");
  const auto rows = static_cast<double>(stretches.size());
  const double needed = std::ceil(coverage * (rows + 1) * (1 - 1e-12));
  require<InvalidOption>(needed <= rows, "The 'coverage' parameter can be at most ",
                         rows / (rows + 1), " with ", rows,
                         " out-of-bag rows to calibrate on, got ", coverage);
  const double stretch = stretches[static_cast<std::size_t>(needed) - 1];
  const double least = leaves_->least_half_width;
  for (const auto [low, median, high] : find_anchors(*leaves_, {forest_, features}, execution)) {
    *ends++ = std::max(median - stretch * (median - low + least), leaves_->targets.front());
    *ends++ = std::min(median + stretch * (high - median + least), leaves_->targets.back());
  }
}

}  // namespace bagwood
