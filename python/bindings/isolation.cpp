// Training isolation forests, and their thresholds.

#include "bagwood/isolation.hpp"

#include "sampler.hpp"

namespace bagwood::python {

void register_isolation(py::module_& module) {
  module.def("train_isolation",
             [](const Table& table, const ForestOptions& given, const Sampling* sampling,
                int threads, const py::object& progress) {
               IsolationOptions options;
               static_cast<ForestOptions&>(options) = given;
               set_rows(options, sampling, std::nullopt, table.rows());
               const Execution execution = interruptible(threads, progress);
               return without_gil([&] { return train_isolation(table, options, execution); });
             });
  module.def("fit_outlier_threshold",
             [](const Forest& forest, const Table& table, double contamination,
                const Sampling::Reals& weights, int threads) {
               const double* own_weights = per_row(weights, table.rows());
               return run(threads, [&](const Execution& how) {
                 return fit_outlier_threshold(forest, table, contamination, own_weights, how);
               });
             });
  module.def("outlier_threshold", &outlier_threshold);
  module.def("with_outlier_threshold", &with_outlier_threshold);
}

}  // namespace bagwood::python
