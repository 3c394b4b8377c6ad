// The C interface to a model: loading it, asking about it, and scoring plain numbers.

#include "io/c_api.hpp"

#include <array>
#include <cstdio>

#include "model/categories.hpp"

namespace {

using namespace bagwood;

thread_local std::array<char, 4096> last_error;

template <class T>
int predict_cells(const bagwood_model* model, const T* cells, size_t rows, size_t columns,
                  int threads, double* predictions) {
  return guarded(
      model != nullptr && (rows == 0 || (cells != nullptr && predictions != nullptr)), [&] {
        model->model.predict(Table::row_major(cells, rows, columns), predictions, {threads, {}});
      });
}

}  // namespace

int bagwood::report(const std::exception& error, int code) {
  std::snprintf(last_error.data(), last_error.size(), "%s", error.what());
  return code;
}

const char* bagwood_last_error(void) { return last_error.data(); }

int bagwood_load(const char* path, int map, bagwood_model** model) {
  return guarded(path != nullptr && model != nullptr, [&] {
    *model = new bagwood_model{
        Model::load(std::filesystem::u8path(path), map != 0 ? Loading::map : Loading::read)};
  });
}

int bagwood_load_bytes(const void* bytes, size_t size, bagwood_model** model) {
  return guarded(bytes != nullptr && model != nullptr, [&] {
    *model = new bagwood_model{Model::from_bytes({static_cast<const char*>(bytes), size})};
  });
}

void bagwood_free(bagwood_model* model) { delete model; }

size_t bagwood_columns(const bagwood_model* model) {
  return model != nullptr ? model->model.forest().shape().features : 0;
}

size_t bagwood_width(const bagwood_model* model) {
  return model != nullptr ? model->model.forest().shape().width() : 0;
}

size_t bagwood_outputs(const bagwood_model* model) {
  return model != nullptr ? model->model.forest().shape().outputs : 0;
}

int bagwood_is_classifier(const bagwood_model* model) {
  return static_cast<int>(model != nullptr && model->model.forest().shape().is_classifier());
}

const char* bagwood_column_name(const bagwood_model* model, size_t column) {
  if (model == nullptr || column >= model->model.description().features.size()) return nullptr;
  const std::string& name = model->model.description().features[column].name;
  return name.empty() ? nullptr : name.c_str();
}

const char* bagwood_label(const bagwood_model* model, size_t index) {
  if (model == nullptr || index >= model->model.description().labels.size()) return nullptr;
  return model->model.description().labels[index].c_str();
}

int bagwood_column_kind(const bagwood_model* model, size_t column) {
  if (column >= bagwood_columns(model)) return -1;
  const std::vector<Feature>& features = model->model.description().features;
  return features.empty() ? int{BAGWOOD_NUMBER} : static_cast<int>(features[column].kind);
}

int bagwood_is_categorical(const bagwood_model* model, size_t column) {
  return static_cast<int>(column < bagwood_columns(model) &&
                          categorical(model->model.forest().shape(), column) != nullptr);
}

int bagwood_set_on_unknown(bagwood_model* model, int on_unknown) {
  return guarded(model != nullptr, [&] {
    require<InvalidOption>(
        on_unknown == BAGWOOD_UNKNOWN_MISSING || on_unknown == BAGWOOD_UNKNOWN_RAISE,
        "on_unknown must be BAGWOOD_UNKNOWN_MISSING or BAGWOOD_UNKNOWN_RAISE");
    model->model = model->model.with(static_cast<OnUnknown>(on_unknown));
  });
}

int bagwood_find_column(const bagwood_model* model, const char* name, size_t* column) {
  return guarded(model != nullptr && name != nullptr && column != nullptr,
                 [&] { *column = model->model.column(name); });
}

int bagwood_find_category(const bagwood_model* model, size_t column, const char* name,
                          double* value) {
  return guarded(model != nullptr && name != nullptr && value != nullptr,
                 [&] { *value = model->model.category(column, name); });
}

int bagwood_predict(const bagwood_model* model, const double* cells, size_t rows, size_t columns,
                    int threads, double* predictions) {
  return predict_cells(model, cells, rows, columns, threads, predictions);
}

int bagwood_predict_floats(const bagwood_model* model, const float* cells, size_t rows,
                           size_t columns, int threads, double* predictions) {
  return predict_cells(model, cells, rows, columns, threads, predictions);
}
