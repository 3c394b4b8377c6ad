// Random training problems, made to reach the awkward corners.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <vector>

#include "bagwood/bagwood.hpp"
#include "base/random.hpp"

namespace bagwood::test {

inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// Forces an instruction set while it lives.
class ForcedIsa {
 public:
  explicit ForcedIsa(const char* name) { set(name); }
  ForcedIsa(const ForcedIsa&) = delete;
  ForcedIsa& operator=(const ForcedIsa&) = delete;
  ~ForcedIsa() { set(""); }

 private:
  static void set(const char* name) {
#ifdef _WIN32
    _putenv_s("BAGWOOD_ISA", name);
#else
    setenv("BAGWOOD_ISA", name, 1);
#endif
  }
};

inline double bell(Random& random) { return random.unit() + random.unit() + random.unit() - 1.5; }

struct Case {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t outputs = 1;
  std::vector<double> cells;  ///< Row by row.
  std::vector<std::uint32_t> classes;
  std::vector<std::int32_t> labels;
  std::vector<double> values;
  std::vector<double> weights;
  ForestOptions options;

  double at(std::size_t row, std::size_t column) const { return cells[row * columns + column]; }
  Table table() const { return Table::row_major(cells.data(), rows, columns); }

  Targets targets() const {
    if (classes.empty()) return Targets::regression(values.data(), rows, outputs);
    return {labels.data(), nullptr, rows, outputs, classes};
  }

  ForestOptions all_options() const {
    ForestOptions all = options;
    all.weights = weights.empty() ? nullptr : weights.data();
    return all;
  }

  Forest train(int threads = 1) const {
    return bagwood::train(table(), targets(), all_options(), {threads, {}});
  }
};

/// Continuous, few-valued, mostly constant, constant and copied columns, some with NaN.
inline void add_features(Case& made, Random& random) {
  made.cells.resize(made.rows * made.columns);
  for (std::size_t column = 0; column < made.columns; ++column) {
    const std::uint32_t kind = random.below(8);
    const double levels = 1 + random.below(kind == 1 ? 4 : 300);
    const double missing = random.below(4) == 0 ? random.unit() * 0.6 : 0;
    for (std::size_t row = 0; row < made.rows; ++row) {
      double value = bell(random);
      if (kind == 1 || kind == 2) value = std::floor(value * levels) / levels;
      if (kind == 3 && random.below(10) > 0) value = 0;
      if (kind == 4) value = random.below(12) == 0 ? 1 : 0;
      if (kind == 5 && column > 0) value = levels < 60 ? 1 : -made.at(row, column - 1);
      made.cells[row * made.columns + column] = random.unit() < missing ? kNaN : value;
    }
  }
}

/// Noise, signal, ties, offsets and outliers.
inline void add_targets(Case& made, Criterion criterion, Random& random) {
  const bool classifies = criterion == Criterion::gini || criterion == Criterion::entropy;
  const std::uint32_t class_counts[] = {2, 2, 3, 5, 11, 40};
  for (std::size_t output = 0; classifies && output < made.outputs; ++output) {
    made.classes.push_back(class_counts[random.below(6)]);
  }
  const double signal = random.below(3);
  const std::uint32_t kind = random.below(5);
  for (std::size_t row = 0; row < made.rows; ++row) {
    for (std::size_t output = 0; output < made.outputs; ++output) {
      const double feature = made.at(row, output % made.columns);
      double value = bell(random) + signal * (std::isnan(feature) ? 0.7 : feature);
      if (classifies) {
        const double share = std::fmod(std::abs(value + 3) / 2.5, 1.0);
        made.labels.push_back(static_cast<std::int32_t>(share * made.classes[output]));
        continue;
      }
      if (kind == 1) value = std::floor(2 * value);
      if (kind == 2) value += criterion == Criterion::poisson ? 1e3 : 1e11;
      if (kind == 3 && random.below(40) == 0) value *= 1e9;
      if (kind == 4) value *= 1e-12;
      made.values.push_back(criterion == Criterion::poisson ? std::max(value, row == 0 ? 1e-3 : 0)
                                                            : value);
    }
  }
}

/// Rounds the first two columns into categories: few in the first, and many in the second.
inline void add_categories(Case& made) {
  for (std::uint32_t column = 0; column < std::min<std::size_t>(made.columns, 2); ++column) {
    made.options.categorical_features.push_back(column);
    for (std::size_t row = 0; row < made.rows; ++row) {
      double& cell = made.cells[row * made.columns + column];
      const auto number = static_cast<double>(row * 7919 % (column == 0 ? 6 : 45));
      cell = std::isnan(cell) ? cell : 1.5 * (number + (cell > 0 ? 6 : 0));
    }
  }
}

/// One tree on data of up to `most_rows` rows, with random weights and limits.
inline Case random_case(std::uint64_t seed, Criterion criterion, std::uint32_t most_rows) {
  Random random(seed);
  Case made;
  made.rows = 2 + random.below(random.below(3) == 0 ? 30 : most_rows);
  made.columns = 1 + random.below(6);
  made.outputs = random.below(5) == 0 ? 2 + random.below(2) : 1;
  add_features(made, random);
  add_targets(made, criterion, random);

  const std::uint32_t weighting = random.below(8);
  const std::uint32_t most_weight = seed % 2 == 0 ? 100000 : 1000;
  for (std::size_t row = 0; weighting < 3 && row < made.rows; ++row) {
    const double small_count = row == 0 ? 1 : random.below(4);
    const double weight[] = {small_count, 1.0 + random.below(most_weight),
                             std::exp(3 * bell(random))};
    made.weights.push_back(weight[weighting]);
  }
  ForestOptions& options = made.options;
  options.n_estimators = 1;
  options.seed = seed;
  if (weighting < 3 || random.below(2) == 0) options.sample.reset();
  options.tree.criterion = criterion;
  options.tree.max_features = Amount::count(1 + random.below(made.columns));
  if (random.below(4) == 0) options.tree.min_samples_leaf = Amount::count(2 + random.below(20));
  if (random.below(8) == 0) options.tree.min_weight_fraction_leaf = 0.1 * random.unit();
  return made;
}

/// Ten trees, with no weights or limits.
inline Case sizeable_case(Criterion criterion, std::size_t rows = 2500) {
  Random random(11);
  Case made;
  made.rows = rows;
  made.columns = 9;
  add_features(made, random);
  add_targets(made, criterion, random);
  made.options.n_estimators = 10;
  made.options.tree.criterion = criterion;
  made.options.tree.max_features = Amount::third();
  return made;
}

inline constexpr Criterion kCriteria[] = {Criterion::gini, Criterion::entropy,
                                          Criterion::squared_error, Criterion::poisson,
                                          Criterion::absolute_error};

/// The child that a row goes to, by the plain arrays.
inline std::size_t child_of(const NodeTable& tree, std::size_t node, double value) {
  const bool left =
      std::isnan(value) ? tree.missing_go_to_left[node] != 0 : value <= tree.threshold[node];
  return left ? tree.children_left[node] : tree.children_right[node];
}

/// The case's features as a compressed matrix, by rows or by columns.
struct SparseCopy {
  SparseCopy(const Case& made, bool by_rows) {
    for (std::size_t line = 0; line < (by_rows ? made.rows : made.columns); ++line) {
      for (std::size_t index = 0; index < (by_rows ? made.columns : made.rows); ++index) {
        const double value = by_rows ? made.at(line, index) : made.at(index, line);
        if (value == 0 && index % 7 != 0) continue;  // Some zeros are stored.
        values.push_back(value);
        indices.push_back(static_cast<std::int32_t>(index));
      }
      starts.push_back(static_cast<std::int64_t>(values.size()));
    }
  }

  Compressed matrix() const {
    return {Column::of(values.data()), Column::of(indices.data()), Column::of(starts.data()),
            values.size()};
  }

  std::vector<double> values;
  std::vector<std::int32_t> indices;
  std::vector<std::int64_t> starts{0};
};

}  // namespace bagwood::test
