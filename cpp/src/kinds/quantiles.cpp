#include "kinds/quantiles.hpp"

#include <algorithm>
#include <cmath>

#include "bagwood/quantiles.hpp"
#include "kinds/registry.hpp"

namespace bagwood {

std::vector<Anchors> find_anchors(const LeafTargets& leaves, const Batch& batch,
                                  const Execution& execution) {
  std::vector<double> found(3 * batch.table.rows());
  find_quantiles(leaves, batch, {0.1, 0.5, 0.9}, found.data(), execution);
  std::vector<Anchors> anchors;
  for (std::size_t i = 0; i < found.size(); i += 3)
    anchors.push_back({found[i], found[i + 1], found[i + 2]});
  return anchors;
}

void check_quantile_shape(const Forest& forest) {
  require<InvalidData>(forest.shape().classes.empty() && forest.shape().outputs == 1,
                       "Quantiles need a regression with one output");
  require_combination(forest, Combination::mean, "QuantileForest");
}

std::shared_ptr<const ForestKind> QuantileKind::read(Reader& reader, const Forest& trees) {
  check_quantile_shape(trees);
  LeafTargets leaves;
  leaves.targets = reader.array<double>();
  leaves.weights = reader.array<double>();
  leaves.least_half_width = reader.take<double>();
  leaves.stretches = reader.array<double>();
  const std::size_t ranks = leaves.targets.size();
  expect(leaves.weights.empty() || leaves.weights.size() == ranks, "its targets lack weights");
  for (std::size_t index = 0; index < trees.size(); ++index) {
    auto& [starts, entries, briefs] = leaves.trees.emplace_back();
    starts = reader.array<std::uint32_t>();
    entries = reader.array<LeafTargets::Entry>();
    expect(starts.size() == trees.tree(index).values.size + 1 && starts.back() == entries.size() &&
               std::adjacent_find(starts.begin(), starts.end(), std::greater_equal<>()) ==
                   starts.end() &&
               std::all_of(entries.begin(), entries.end(),
                           [&](auto entry) { return entry.rank < ranks; }),
           "a leaf's targets are out of range");
    leaves.trees.back().write_briefs(leaves.targets);
  }
  return std::make_shared<const QuantileKind>(std::move(leaves));
}

void QuantileKind::write(Writer& writer) const {
  writer.array(leaves_.targets);
  writer.array(leaves_.weights);
  writer.put(leaves_.least_half_width);
  writer.array(leaves_.stretches);
  for (const LeafTargets::OfTree& tree : leaves_.trees) {
    writer.array(tree.starts);
    writer.array(tree.entries);
  }
}

double QuantileKind::stretch_for(double coverage) const {
  require<InvalidOption>(coverage > 0 && coverage < 1,
                         "The 'coverage' parameter must be between 0 and 1, got ", coverage);
  const std::vector<double>& stretches = leaves_.stretches;
  require<InvalidData>(!stretches.empty(),
                       "An interval is calibrated on out-of-bag rows, and there ",
                       "were none. Fit with bootstrap=True");
  const auto rows = static_cast<double>(stretches.size());
  const double needed = std::ceil(coverage * (rows + 1) * (1 - 1e-12));
  require<InvalidOption>(needed <= rows, "The 'coverage' parameter can be at most ",
                         rows / (rows + 1), " with ", rows,
                         " out-of-bag rows to calibrate on, got ", coverage);
  return stretches[static_cast<std::size_t>(needed) - 1];
}

std::size_t QuantileKind::width_of(const Query& query) const {
  if (query.output == "interval") {
    require<InvalidOption>(query.arguments.size() == 1, "An interval takes one coverage");
    stretch_for(query.arguments[0]);
    return 2;
  }
  if (query.output != "quantiles") return ForestKind::width_of(query);
  for (const double level : query.arguments) {
    require<InvalidOption>(level >= 0 && level <= 1,
                           "The 'quantiles' parameter must be from 0 to 1, got ", level);
  }
  return query.arguments.size();
}

void QuantileKind::answer(const Query& query, const Batch& batch, double* results,
                          const Execution& execution) const {
  if (query.output == "quantiles") {
    return find_quantiles(leaves_, batch, query.arguments, results, execution);
  }
  const double stretch = stretch_for(query.arguments[0]);
  const double least = leaves_.least_half_width;
  for (const auto [low, median, high] : find_anchors(leaves_, batch, execution)) {
    *results++ = std::max(median - stretch * (median - low + least), leaves_.targets.front());
    *results++ = std::min(median + stretch * (high - median + least), leaves_.targets.back());
  }
}

QuantileForest::QuantileForest(const Forest& forest, std::string_view bytes)
    : forest_(read_kind(forest, QuantileKind::kName, bytes)) {}

std::string QuantileForest::to_bytes() const { return kind_bytes(forest_); }

}  // namespace bagwood
