#include <pybind11/stl/filesystem.h>

#include "bindings.hpp"

namespace bagwood::python {

void register_errors(py::module_& module) {
  // scikit-learn's error for a bad parameter is both of these, and programs catch either.
  const py::tuple bases = py::make_tuple(py::handle(PyExc_ValueError), py::handle(PyExc_TypeError));
  py::register_local_exception<InvalidOption>(module, "InvalidParameterError", bases);
  py::register_local_exception<FormatError>(module, "FormatError", PyExc_ValueError);

  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const InfiniteValue& error) {
      const py::object exception = py::handle(PyExc_ValueError)(error.what());
      exception.attr("column") = error.column();
      py::set_error(PyExc_ValueError, exception);
    } catch (const std::filesystem::filesystem_error& error) {
      const py::object exception =
          py::handle(PyExc_OSError)(error.code().default_error_condition().value(),
                                    error.code().message(), py::str(py::cast(error.path1())));
      py::set_error(py::type::handle_of(exception), exception);
    }
  });
}

}  // namespace bagwood::python
