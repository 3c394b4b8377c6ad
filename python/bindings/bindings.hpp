// What the files of the extension module share. The Python layer owns the conventions.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>
#include <utility>
#include <vector>

#include "bagwood/bagwood.hpp"

namespace bagwood::python {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

void register_errors(py::module_& module);
void register_table(py::module_& module);
void register_sampler(py::module_& module);
void register_forest(py::module_& module);
void register_training(py::module_& module);

/// For a call that releases the GIL. It lets Python handle signals, so Ctrl-C cancels the call.
/// `progress` must outlive the result.
Execution interruptible(int threads, py::handle progress = py::none());

template <class Work>
auto without_gil(const Work& work) {
  const py::gil_scoped_release release;
  return work();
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

}  // namespace bagwood::python
