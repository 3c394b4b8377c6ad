#include <array>
#include <cstdio>

#include "bagwood/bagwood.h"
#include "bagwood/error.hpp"
#include "bagwood/model.hpp"
#include "base/check.hpp"

struct bagwood_model {  // NOLINT(readability-identifier-naming)
  bagwood::Model model;
};

namespace {

using namespace bagwood;

thread_local std::array<char, 1024> last_error;

int report(const std::exception& error, int code) {
  std::snprintf(last_error.data(), last_error.size(), "%s", error.what());
  return code;
}

/// No exception may reach C.
template <class Call>
int guarded(bool has_arguments, const Call& call) noexcept {
  try {
    require<InvalidData>(has_arguments, "An argument is null");
    call();
    return 0;
  } catch (const std::invalid_argument& error) {
    return report(error, BAGWOOD_BAD_INPUT);
  } catch (const FormatError& error) {
    return report(error, BAGWOOD_BAD_FORMAT);
  } catch (const std::filesystem::filesystem_error& error) {
    return report(error, BAGWOOD_BAD_FILE);
  } catch (const std::exception& error) {
    return report(error, BAGWOOD_FAILED);
  }
}

template <class T>
int predict_cells(const bagwood_model* model, const T* cells, size_t rows, size_t columns,
                  int threads, double* predictions) {
  return guarded(
      model != nullptr && (rows == 0 || (cells != nullptr && predictions != nullptr)), [&] {
        model->model.predict(Table::row_major(cells, rows, columns), predictions, {threads, {}});
      });
}

}  // namespace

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
