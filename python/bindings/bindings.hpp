// What the files of the extension module share. The Python layer owns the conventions.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "bagwood/error.hpp"
#include "bagwood/execution.hpp"
#include "bagwood/score.hpp"

namespace bagwood::python {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

void register_errors(py::module_& module);
void register_threads(py::module_& module);
void register_table(py::module_& module);
void register_sampler(py::module_& module);
void register_forest(py::module_& module);
void register_trees(py::module_& module, py::class_<Forest>& forests);
void register_training(py::module_& module);
void register_honest(py::module_& module);
void register_survival(py::module_& module);
void register_isolation(py::module_& module);
void register_model(py::module_& module);
void register_row_scorer(py::module_& module);
void register_explanations(py::module_& module);

/// None unless the core can read such numbers as they lie.
std::optional<Type> number_type(const py::dtype& dtype);

/// Durations stand for integers with missing values.
Column column_of(const py::array& array, py::ssize_t dimensions = 1);

Table table_of(const py::array& matrix);

inline Voting voting_of(bool hard) { return hard ? Voting::hard : Voting::soft; }

/// For a call that releases the GIL. It lets Python handle signals, so Ctrl-C cancels the call.
/// `progress` must outlive the result.
Execution interruptible(int threads, py::handle progress = py::none());

/// Use it in place of py::gil_scoped_release, which aborts the process if Python exits meanwhile.
class ReleasedGil {
 public:
  ReleasedGil();
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil();
};

template <class Work>
auto without_gil(const Work& work) {
  const ReleasedGil released;
  return work();
}

/// Calls work(execution) without the GIL.
template <class Work>
auto run(int threads, const Work& work) {
  const Execution execution = interruptible(threads);
  return without_gil([&] { return work(execution); });
}

/// An array of this shape, which fill(data, execution) writes without the GIL.
template <class T, class Fill>
py::array_t<T> filled(const std::vector<std::size_t>& shape, int threads, const Fill& fill) {
  double bytes = sizeof(T);
  for (const std::size_t size : shape) bytes *= static_cast<double>(size);
  require_memory(bytes, "The result");
  py::array_t<T> result(shape);
  run(threads, [&, data = result.mutable_data()](const Execution& how) { fill(data, how); });
  return result;
}

/// Null for None.
template <class T>
const T* per_row(const std::optional<Array<T>>& array, std::size_t rows) {
  if (!array) return nullptr;
  if (static_cast<std::size_t>(array->size()) != rows) {
    throw InvalidData("Expected an entry for each row");
  }
  return array->data();
}

template <class T>
py::array_t<T> to_array(const std::vector<T>& values) {
  return py::array_t<T>(static_cast<py::ssize_t>(values.size()), values.data());
}

/// With no copy.
template <class T>
py::array_t<T> to_array(std::vector<T>&& values) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule owner(owned.get(),
                          [](void* vector) { delete static_cast<std::vector<T>*>(vector); });
  const std::vector<T>* kept = owned.release();
  return py::array_t<T>(static_cast<py::ssize_t>(kept->size()), kept->data(), owner);
}

}  // namespace bagwood::python
