// The C interface to SHAP values.

#include <algorithm>

#include "io/c_api.hpp"

int bagwood_shap_values(const bagwood_model* model, const bagwood_table* table,
                        const bagwood_table* background, int threads, double* values) {
  const bool has_room = bagwood_table_rows(table) == 0 || values != nullptr;
  return bagwood::guarded(model != nullptr && table != nullptr && has_room, [&] {
    const bagwood::Table* others = background != nullptr ? &background->table() : nullptr;
    model->model.shap_values(table->table(), values, others, {threads, {}});
  });
}

int bagwood_expected_value(const bagwood_model* model, const bagwood_table* background, int threads,
                           double* expected) {
  return bagwood::guarded(model != nullptr && expected != nullptr, [&] {
    const bagwood::Table* others = background != nullptr ? &background->table() : nullptr;
    const std::vector<double> found = model->model.expected_value(others, {threads, {}});
    std::copy(found.begin(), found.end(), expected);
  });
}
