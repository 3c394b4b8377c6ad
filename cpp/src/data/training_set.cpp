#include "data/training_set.hpp"

#include <cmath>
#include <numeric>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "base/radix_sort.hpp"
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
                  Worker& worker) {
  const std::size_t outputs = targets.outputs;
  const bool classifies = set.shape.is_classifier();
  set.source_rows = classifies ? sort_rows(targets.labels, outputs, present, worker)
                               : sort_rows(targets.values, outputs, present, worker);
  set.labels.reserve(classifies ? set.rows() * outputs : 0);
  set.values.reserve(classifies ? 0 : set.rows() * outputs);
  std::int32_t first_column = 0;
  for (std::size_t output = 0; output < outputs; ++output) {
    worker.check();
    for (const std::size_t row : set.source_rows) {
      if (classifies) {
        set.labels.push_back(first_column + targets.labels[row * outputs + output]);
      } else {
        set.values.push_back(targets.values[row * outputs + output]);
      }
    }
    if (classifies) first_column += static_cast<std::int32_t>(set.shape.classes[output]);
  }
}

}  // namespace

TrainingSet::TrainingSet(const Table& source, const Targets& targets,
                         const std::vector<char>& present, const EncodeOptions& options,
                         const Execution& execution)
    : table(source), shape{source.columns(), targets.outputs, targets.classes} {
  check_targets(targets);
  run_parallel(1, 1, execution,
               [&](Worker& worker) { sort_targets(targets, present, *this, worker); });
  features = encode(table, source_rows, options, execution);
  number_categories(options.categorical);
}

/// Moves the categories' values to the shape.
void TrainingSet::number_categories(const std::vector<std::uint32_t>& categorical) {
  CategoryValues all;
  std::size_t most = 1;
  for (const std::uint32_t feature : categorical) {
    const EncodedColumn& column = features.columns[feature];
    require<InvalidData>(!column.has_lows, "Column ", feature,
                         " has categories that a double cannot hold");
    std::vector<double>& own = all[feature];
    for (std::int32_t code = 0; code < column.levels; ++code)
      own.push_back(column.value(code).high);
    most = std::max(most, own.size());
  }
  shape.set_category_values(std::move(all));
  category_numbers_.resize(most);
  std::iota(category_numbers_.begin(), category_numbers_.end(), 0.0F);
  for (const std::uint32_t feature : categorical) {
    EncodedColumn& column = features.columns[feature];
    column.floats = category_numbers_.data();
    column.highs = nullptr;
    column.has_few_categories = column.levels > 2 && column.levels <= static_cast<int>(kMostMasked);
  }
}

}  // namespace bagwood
