#include "bindings.hpp"
#include "cells.hpp"
#include "tuning.hpp"

namespace {

namespace py = pybind11;

/// Without a __reduce__, pickle's protocols 0 and 1 make a bare pybind11 object, which aborts. So
/// an enum is stored as its number, and every other class that lacks one raises TypeError.
void make_pickling_safe(const py::module_& module) {
  const auto reduce = [](const py::object& self) {
    const py::type type = py::type::of(self);
    if (!py::hasattr(type, "__members__")) {
      throw py::type_error("cannot pickle " + std::string(py::str(type)));
    }
    return py::make_tuple(type, py::make_tuple(self.attr("value")));
  };
  const py::object inherited = py::module_::import("builtins").attr("object").attr("__reduce__");
  for (const auto& item : py::dict(module.attr("__dict__"))) {
    const py::handle type = item.second;
    if (py::isinstance<py::type>(type) && inherited.is(type.attr("__reduce__"))) {
      type.attr("__reduce__") = py::cpp_function(reduce, py::is_method(type));
    }
  }
}

}  // namespace

// It needs no GIL. What threads share is immutable or atomic, and no cell is borrowed from a list
// or a dict. As in NumPy itself, an array of objects must not be changed while another thread reads
// it.
PYBIND11_MODULE(_core, module, py::mod_gil_not_used()) {
  using namespace bagwood::python;
  register_errors(module);
  register_threads(module);
  register_table(module);
  register_sampler(module);
  register_forest(module);
  register_training(module);
  register_honest(module);
  register_cells(module);
  register_schema(module);
  register_survival(module);
  register_isolation(module);
  register_model(module);
  register_row_scorer(module);
  register_explanations(module);
  register_auto_forest(module);
  module.attr("__version__") = BAGWOOD_VERSION;
  module.def("instruction_set", &bagwood::instruction_set,
             "The kernels in use: 'avx2' or 'baseline'. BAGWOOD_ISA=baseline forces the latter.");
  make_pickling_safe(module);
}
