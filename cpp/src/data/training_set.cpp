#include "data/training_set.hpp"
#include "data/category_values.hpp"

#include <cmath>
#include <numeric>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "base/radix_sort.hpp"
#include "data/derive.hpp"
#include "data/reorder.hpp"
#include "model/categories.hpp"

namespace bagwood {
namespace {

void check_targets(const Targets& targets) {
  for (std::size_t row = 0, cell = 0; row < targets.rows; ++row) {
    for (std::size_t output = 0; output < targets.outputs; ++output, ++cell) {
      if (targets.labels != nullptr) {
        const std::int32_t label = targets.labels[cell];
        require<InvalidData>(static_cast<std::uint32_t>(label) < targets.classes[output],
                             "The label at row ", row, " is ", label, ", but there are ",
                             targets.classes[output], " classes");
        continue;
      }
      const double value = targets.values[cell];
      require<InvalidData>(!std::isnan(value), "Input y contains NaN at row ", row);
      require<InvalidData>(!std::isinf(value), "Input y contains infinity at row ", row);
      require<InvalidData>(std::abs(value) <= kMaxTarget, "Input y is ", value, " at row ", row,
                           "; the limit is ", kMaxTarget, " in magnitude");
    }
  }
}

template <class T>
std::vector<std::uint32_t> sort_rows(const T* targets, std::size_t outputs,
                                     const std::vector<char>& present, Worker& worker) {
  const Buffer<Keyed<KeyOf<T>>> entries(2 * present.size());
  std::size_t size = 0;
  for (std::uint32_t row = 0; row < present.size(); ++row) {
    if (present[row] != 0) entries[size++] = {order_key(targets[row * outputs]), row};
  }
  const auto* sorted =
      radix_sort(entries.data(), entries.data() + size, size, [&] { worker.check(); });
  std::vector<std::uint32_t> order(size);
  for (std::size_t i = 0; i < size; ++i) order[i] = sorted[i].index;
  return order;
}

void sort_targets(const Targets& targets, const std::vector<char>& present, TrainingSet& set,
                  const Execution& execution) {
  check_targets(targets);
  const std::size_t outputs = targets.outputs;
  run_parallel(1, 1, execution, [&](Worker& worker) {
    const auto copy_sorted = [&](const auto* cells, auto& sorted) {
      set.source_rows = sort_rows(cells, outputs, present, worker);
      sorted.reserve(set.rows() * outputs);
      for (std::size_t output = 0; output < outputs; ++output) {
        worker.check();
        for (const std::size_t row : set.source_rows)
          sorted.push_back(cells[row * outputs + output]);
      }
    };
    if (targets.labels == nullptr) return copy_sorted(targets.values, set.values);
    copy_sorted(targets.labels, set.labels);
    std::int32_t first_column = 0;
    for (std::size_t output = 1; output < outputs; ++output) {
      first_column += static_cast<std::int32_t>(targets.classes[output - 1]);
      for (std::size_t row = 0; row < set.rows(); ++row) {
        set.labels[output * set.rows() + row] += first_column;
      }
    }
  });
}

}  // namespace

TrainingSet::TrainingSet(const Table& source, const Targets& targets,
                         const std::vector<char>& present, const EncodeOptions& options,
                         std::vector<DerivedFeature> derived, const Execution& execution)
    : table(source), shape{source.columns(), targets.outputs, targets.classes} {
  sort_targets(targets, present, *this, execution);
  features = encode(table, source_rows, options, execution);
  shape.set_derived_features(std::move(derived));
  encode_derived(options.most_values, execution);
  number_categories(options.categorical);
  censuses = count_levels(features, shape, source_rows, execution);
  // A column of digits is not set aside, since trees still split it as a number.
  std::vector<bool> is_derived_from(shape.features);
  for (const DerivedFeature& feature : shape.derived_features()) {
    is_derived_from[feature.terms[0].column] = true;
  }
  for (const auto& [column, census] : censuses) {
    if (census.is_id && !is_derived_from[column]) shape.id_columns.push_back(column);
  }
}

TrainingSet::TrainingSet(const TrainingSet& other, const Targets& targets,
                         const Execution& execution)
    : table(other.table), shape(other.shape) {
  shape.outputs = targets.outputs;
  shape.classes = targets.classes;
  std::vector<char> present(table.rows());
  std::vector<std::uint32_t> other_rows(table.rows());
  for (std::uint32_t row = 0; row < other.rows(); ++row) {
    present[other.source_rows[row]] = 1;
    other_rows[other.source_rows[row]] = row;
  }
  sort_targets(targets, present, *this, execution);
  features = reorder(other.features, in_set_order(other_rows.data()), execution);
  censuses = count_levels(features, shape, source_rows, execution);
}

/// A few at a time, so that their values never take much more memory than their codes.
void TrainingSet::encode_derived(std::size_t most_values, const Execution& execution) {
  constexpr std::size_t kCellsAtATime = std::size_t{1} << 22;
  const std::vector<DerivedFeature>& all = shape.derived_features();
  const std::size_t step = std::max<std::size_t>(kCellsAtATime / table.rows(), 16);
  for (std::size_t first = 0; first < all.size(); first += step) {
    std::vector<Column> columns;
    std::vector<Buffer<float>> memory;
    append_derived_columns({&all[first], std::min(step, all.size() - first)}, table, execution,
                           columns, memory);
    const EncodedTable more = encode(Table::of_columns(std::move(columns), table.rows()),
                                     source_rows, {{}, most_values}, execution);
    features.columns.insert(features.columns.end(), more.columns.begin(), more.columns.end());
    features.memory.insert(features.memory.end(), more.memory.begin(), more.memory.end());
  }
}

/// Moves the categories' values to the shape.
void TrainingSet::number_categories(const std::vector<std::uint32_t>& categorical) {
  CategoryValues all;
  std::size_t most = 1;
  for (const std::uint32_t feature : categorical) {
    all[feature] = category_values_of(features.columns[feature], feature);
    most = std::max(most, all[feature].size());
  }
  shape.set_category_values(std::move(all));
  auto* const numbers =
      static_cast<float*>(features.memory.emplace_back(allocate(most * sizeof(float))).get());
  std::iota(numbers, numbers + most, 0.0F);
  for (const std::uint32_t feature : categorical) {
    EncodedColumn& column = features.columns[feature];
    column.floats = numbers;
    column.highs = nullptr;
    column.has_few_categories = column.levels > 2 && column.levels <= static_cast<int>(kMostMasked);
  }
}

}  // namespace bagwood
