#include "data/training_set.hpp"

#include <cmath>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "base/memory.hpp"
#include "base/radix_sort.hpp"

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
                                     const std::vector<char>& present) {
  const Buffer<Keyed<KeyOf<T>>> entries(2 * present.size());
  std::size_t size = 0;
  for (std::uint32_t row = 0; row < present.size(); ++row) {
    if (present[row] != 0) entries[size++] = {order_key(targets[row * outputs]), row};
  }
  const auto* sorted = radix_sort(entries.data(), entries.data() + size, size);
  std::vector<std::uint32_t> order(size);
  for (std::size_t i = 0; i < size; ++i) order[i] = sorted[i].index;
  return order;
}

}  // namespace

TrainingSet::TrainingSet(const Table& table, const Targets& targets,
                         const std::vector<char>& present, const Execution& execution)
    : shape{table.columns(), targets.outputs, targets.classes} {
  check_targets(targets);
  const std::size_t outputs = targets.outputs;
  if (shape.is_classifier()) {
    source_rows = sort_rows(targets.labels, outputs, present);
    labels.reserve(rows() * outputs);
    std::int32_t first_column = 0;
    for (std::size_t output = 0; output < outputs; ++output) {
      for (const std::size_t row : source_rows) {
        labels.push_back(first_column + targets.labels[row * outputs + output]);
      }
      first_column += static_cast<std::int32_t>(shape.classes[output]);
    }
  } else {
    source_rows = sort_rows(targets.values, outputs, present);
    values.reserve(rows() * outputs);
    for (std::size_t output = 0; output < outputs; ++output) {
      for (const std::size_t row : source_rows) {
        values.push_back(targets.values[row * outputs + output]);
      }
    }
  }
  features = encode(table, source_rows, execution);
}

}  // namespace bagwood
