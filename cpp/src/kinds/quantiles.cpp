#include "kinds/quantiles.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "bagwood/quantiles.hpp"
#include "kinds/quantile_search.hpp"
#include "kinds/registry.hpp"

namespace bagwood {
namespace {

/// The bytes of format 2 start with the size of an array of doubles, which this cannot be.
constexpr std::uint64_t kLayout = 3;

void check_values(const std::vector<double>& values) {
  const auto is_finite = [](double value) { return std::isfinite(value); };
  expect(!values.empty() && values.size() <= kMaxRows &&
             std::all_of(values.begin(), values.end(), is_finite) &&
             std::is_sorted(values.begin(), values.end()),
         "its targets are out of range or order");
}

/// A tree of format 2 lists each leaf's rows, by their places among all the sorted targets.
void read_listed_rows(Reader& reader, std::size_t leaves, const std::vector<std::uint32_t>& ranks,
                      const std::vector<double>& row_weights, TreeTargets& tree) {
  struct Entry {
    std::uint32_t row;
    std::uint32_t count;
  };
  const auto starts = reader.array<std::uint32_t>();
  const auto entries = reader.array<Entry>();
  expect(
      starts.size() == leaves + 1 && starts.back() == entries.size() &&
          std::adjacent_find(starts.begin(), starts.end(), std::greater_equal<>()) == starts.end(),
      "a tree's targets do not suit its leaves");
  std::vector<double> weights;
  for (const auto [row, count] : entries) {
    expect(row < ranks.size(), "a leaf's targets are out of range");
    weights.push_back(count * (row_weights.empty() ? 1 : row_weights[row]));
    expect(weights.back() > 0 && weights.back() < 1e298, "a leaf's weights are out of range");
  }
  std::vector<Keyed<std::uint32_t>> rows;
  for (std::size_t leaf = 0; leaf < leaves; ++leaf) {
    rows.clear();
    for (std::uint32_t i = starts[leaf]; i < starts[leaf + 1]; ++i) {
      rows.push_back({ranks[entries[i].row], i});
    }
    tree.add_leaf(rows, weights);
  }
}

void read_format_2(Reader& reader, const Forest& trees, LeafTargets& leaves,
                   Calibration& calibration) {
  const auto targets = reader.array<double>();
  const auto weights = reader.array<double>();
  check_values(targets);
  expect(weights.empty() || weights.size() == targets.size(), "its targets lack weights");
  std::vector<std::uint32_t> ranks;
  for (const double target : targets) {
    if (leaves.values.empty() || leaves.values.back() != target) leaves.values.push_back(target);
    ranks.push_back(static_cast<std::uint32_t>(leaves.values.size() - 1));
  }
  calibration.family = Calibration::Family::format_2;
  calibration.least_reach = reader.take<double>();
  calibration.scores = reader.array<double>();
  calibration.units = calibration.scores.size();
  calibration.check();
  for (const auto& tree : trees.trees()) {
    read_listed_rows(reader, tree->values.size, ranks, weights, leaves.trees.emplace_back());
  }
}

}  // namespace

std::shared_ptr<const ForestKind> QuantileKind::read(Reader& reader, const Forest& trees) {
  require_one_value(trees.shape(), "Quantiles need");
  LeafTargets leaves;
  Calibration calibration;
  if (Reader(reader).take<std::uint64_t>() != kLayout) {
    read_format_2(reader, trees, leaves, calibration);
  } else {
    reader.skip(sizeof kLayout);
    leaves.values = reader.array<double>();
    check_values(leaves.values);
    calibration = Calibration::read(reader);
    for (const auto& tree : trees.trees()) {
      leaves.trees.emplace_back().read(reader, tree->values.size, leaves.values.size());
    }
  }
  leaves.index();
  return std::make_shared<const QuantileKind>(std::move(leaves), std::move(calibration));
}

void QuantileKind::write(Writer& writer) const {
  writer.put(kLayout);
  writer.array(leaves_.values);
  calibration_.write(writer);
  for (const TreeTargets& tree : leaves_.trees) tree.write(writer);
}

std::size_t QuantileKind::width_of(const Query& query) const {
  if (query.output == "interval") {
    require<InvalidOption>(query.arguments.size() == 1, "An interval takes one coverage");
    calibration_.score_for(query.arguments[0]);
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
  if (query.output == "interval") {
    calibration_.find_intervals(leaves_, batch, query.arguments[0], results, execution);
  } else {
    find_quantiles(leaves_, batch, query.arguments, results, execution);
  }
}

QuantileForest::QuantileForest(const Forest& forest, std::string_view bytes)
    : forest_(read_kind(forest, QuantileKind::kName, bytes)) {}

std::string QuantileForest::to_bytes() const { return kind_bytes(forest_); }

}  // namespace bagwood
