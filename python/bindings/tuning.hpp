// What the search for an automatic forest needs of the other bindings.
#pragma once

#include "bindings.hpp"

namespace bagwood::python {

void register_auto_forest(py::module_& module);

/// float(function(argument)), from a thread that may have released the GIL.
double call_for_number(py::handle function, py::handle argument);

}  // namespace bagwood::python
