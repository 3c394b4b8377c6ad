#include "bindings.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace bagwood::python;
  register_errors(module);
  register_threads(module);
  register_table(module);
  register_sampler(module);
  register_forest(module);
  register_training(module);
  register_model(module);
  register_row_scorer(module);
  register_explanations(module);
  module.attr("__version__") = BAGWOOD_VERSION;
  module.def("instruction_set", &bagwood::instruction_set,
             "The kernels in use: 'avx2' or 'baseline'. BAGWOOD_ISA=baseline forces the latter.");
}
