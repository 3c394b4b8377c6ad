#include "train/options.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "strategies/task.hpp"

namespace bagwood {
namespace {

template <class Value>
void check(bool holds, const char* name, const char* expected, Value value) {
  require<InvalidOption>(holds, "The '", name, "' parameter must be ", expected, ", got ", value);
}

/// No tree has more rows or levels than this, so a greater limit means the same.
int capped(double amount) { return static_cast<int>(std::min(amount, double{kMaxRows} + 1)); }

/// A fraction of the rows rounds up.
int least_rows(Amount amount, std::size_t rows) {
  const bool is_count = amount.rule == Amount::Rule::count;
  return capped(is_count ? amount.value : std::ceil(amount.value * static_cast<double>(rows)));
}

Criterion resolve_criterion(const TreeOptions& options, const Task& task) {
  const Criterion criterion = options.criterion.value_or(task.criteria.front());
  require<InvalidOption>(std::count(task.criteria.begin(), task.criteria.end(), criterion) > 0,
                         "The 'criterion' parameter does not suit ", task.name);
  return criterion;
}

std::vector<int> resolve_monotonic(const std::vector<int>& constraints, const Shape& shape) {
  if (constraints.empty()) return {};
  require<InvalidOption>(shape.outputs == 1, "monotonic_cst: Monotonicity constraints are not ",
                         "supported with multiple outputs");
  require<InvalidOption>(constraints.size() == shape.features, "monotonic_cst has shape ",
                         constraints.size(), " but the input data X has ", shape.features,
                         " features.");
  for (const int constraint : constraints) {
    require<InvalidOption>(constraint >= -1 && constraint <= 1,
                           "monotonic_cst must be None or an array-like of -1, 0 or 1, but got ",
                           constraint);
  }
  require<InvalidOption>(shape.width() <= 2, "monotonic_cst: Monotonicity constraints are not ",
                         "supported with multiclass classification");
  const bool any =
      std::any_of(constraints.begin(), constraints.end(), [](int c) { return c != 0; });
  if (!any) return {};
  std::vector<int> all = constraints;
  all.resize(shape.split_features());
  return all;
}

void check_ranges(const TreeOptions& options) {
  using Rule = Amount::Rule;
  const Amount split = options.min_samples_split;
  const Amount leaf = options.min_samples_leaf;
  const Amount features = options.max_features.value_or(Amount::all());
  check(split.rule == Rule::count
            ? split.value >= 2
            : split.rule == Rule::fraction && split.value > 0 && split.value <= 1,
        "min_samples_split", "an int in the range [2, inf) or a float in the range (0.0, 1.0]",
        split.value);
  check(leaf.rule == Rule::count ? leaf.value >= 1
                                 : leaf.rule == Rule::fraction && leaf.value > 0 && leaf.value < 1,
        "min_samples_leaf", "an int in the range [1, inf) or a float in the range (0.0, 1.0)",
        leaf.value);
  check(features.rule != Rule::fraction || features.value <= 1, "max_features",
        "an int in the range [1, inf) or a float in the range (0.0, 1.0]", features.value);
  check(options.max_depth.value_or(1) >= 1, "max_depth", "at least 1",
        options.max_depth.value_or(1));
  check(options.max_leaf_nodes.value_or(2) >= 2, "max_leaf_nodes", "at least 2",
        options.max_leaf_nodes.value_or(2));
  check(options.min_weight_fraction_leaf >= 0 && options.min_weight_fraction_leaf <= 0.5,
        "min_weight_fraction_leaf", "from 0 to 0.5", options.min_weight_fraction_leaf);
  check(options.min_impurity_decrease >= 0 && std::isfinite(options.min_impurity_decrease),
        "min_impurity_decrease", "at least 0 and finite", options.min_impurity_decrease);
  check(options.ccp_alpha >= 0 && std::isfinite(options.ccp_alpha), "ccp_alpha",
        "at least 0 and finite", options.ccp_alpha);
}

}  // namespace

void check_size(const Table& features) {
  require<InvalidData>(features.rows() >= 1 && features.columns() >= 1, "X has ", features.rows(),
                       " rows and ", features.columns(),
                       " columns, but needs at least one of each");
  require<InvalidData>(features.rows() <= kMaxRows, "X has ", features.rows(),
                       " rows; the limit is ", kMaxRows);
}

void check_n_estimators(std::int64_t trees) {
  require<InvalidOption>(trees >= 1 && trees <= kMaxTrees,
                         "The 'n_estimators' parameter must be from 1 to ", kMaxTrees, ", got ",
                         trees);
}

void check_forest_memory(const Tree& first, std::size_t trees) {
  const std::size_t bytes = first.header().block_size() + sizeof(Tree);
  require_memory(static_cast<double>(bytes) * static_cast<double>(trees),
                 "With n_estimators=" + std::to_string(trees) + ", the model");
}

GrowthRules resolve(const TreeOptions& options, const Shape& shape, std::size_t rows,
                    std::size_t features) {
  check_ranges(options);
  const Task task = task_of(shape);
  const Amount max_features = options.max_features.value_or(task.max_features);
  GrowthRules rules;
  rules.split.criterion = resolve_criterion(options, task);
  rules.split.splitter = options.splitter;
  rules.split.max_features =
      static_cast<int>(std::min(max_features.of(features, "max_features"), features));
  rules.split.min_leaf_rows = least_rows(options.min_samples_leaf, rows);
  rules.split.min_leaf_weight_fraction = options.min_weight_fraction_leaf;
  rules.split.monotonic = resolve_monotonic(options.monotonic_cst, shape);
  rules.max_depth = capped(static_cast<double>(options.max_depth.value_or(kMaxRows)));
  rules.min_split_rows = std::max(least_rows(options.min_samples_split, rows),
                                  capped(2.0 * rules.split.min_leaf_rows));
  rules.max_leaves = options.max_leaf_nodes.value_or(0);
  rules.min_gain = options.min_impurity_decrease;
  rules.ccp_alpha = options.ccp_alpha;
  return rules;
}

EncodeOptions resolve_encoding(const ForestOptions& options, const Table& features) {
  EncodeOptions encoding{options.categorical_features};
  std::vector<std::uint32_t>& categorical = encoding.categorical;
  std::sort(categorical.begin(), categorical.end());
  categorical.erase(std::unique(categorical.begin(), categorical.end()), categorical.end());
  for (const std::uint32_t feature : categorical) {
    check(feature < features.columns(), "categorical_features", "among the columns of X", feature);
    require<InvalidOption>(!features.is_sparse(), "categorical_features: Categorical features not ",
                           "supported with sparse inputs");
    require<InvalidOption>(
        options.tree.monotonic_cst.empty() || options.tree.monotonic_cst[feature] == 0,
        "monotonic_cst: Categorical features cannot have monotonic constraints, ", "and column ",
        feature, " has one");
  }
  // Values that are not kept are read from the table again, which only a threshold midway allows.
  constexpr std::size_t kManyCells = std::size_t{1} << 24;
  if (options.tree.splitter == Splitter::best && !features.is_sparse() &&
      features.rows() * (features.columns() + (options.oblique ? 256 : 0)) >= kManyCells) {
    encoding.most_values =
        std::clamp<std::size_t>(1 << 16, features.rows() / 64, features.rows() / 4);
  }
  return encoding;
}

}  // namespace bagwood
