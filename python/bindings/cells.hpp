// Python's cells and columns, as the core's schema reads them.
#pragma once

#include <functional>
#include <vector>

#include "bagwood/raw_table.hpp"
#include "bindings.hpp"

namespace bagwood::python {

void register_cells(py::module_& module);
void register_schema(py::module_& module);

/// One column. It holds Python's objects, so it must be destroyed with the GIL, but `read` can be
/// called without it.
struct Cells {
  std::function<RawColumn()> read;
};

/// Turns Python objects into values. simplify(cell) gives one of the built-in types for any other.
class ValueReader {
 public:
  explicit ValueReader(py::handle simplify) : simplify_(simplify) {}

  /// The value's text lasts until forget(), or as long as this does.
  Value read(py::handle cell) {
    if (PyFloat_CheckExact(cell.ptr())) return Value::of_real(PyFloat_AS_DOUBLE(cell.ptr()));
    return read_other(cell);
  }

  void forget() { kept_.clear(); }

 private:
  Value read_other(py::handle cell);
  Value read_simplified(const py::object& simple);
  std::string_view keep_text(py::object text);

  py::handle simplify_;
  std::vector<py::object> kept_;
};

}  // namespace bagwood::python
