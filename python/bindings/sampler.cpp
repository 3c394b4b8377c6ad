#include "sampler.hpp"

#include "bagwood/weights.hpp"

namespace bagwood::python {

void register_sampler(py::module_& module) {
  py::class_<Amount>(module, "Amount")
      .def_static("count", &Amount::count)
      .def_static("fraction", &Amount::fraction)
      .def_static("sqrt", &Amount::sqrt)
      .def_static("log2", &Amount::log2)
      .def_static("third", &Amount::third)
      .def("of", &Amount::of);

  py::class_<Sampling>(module, "Sampling")
      .def(py::init<std::size_t, Amount, bool, Sampling::Reals, Sampling::Numbers,
                    Sampling::Numbers>(),
           py::arg("rows"), py::arg("max_samples"), py::arg("replace"), py::arg("weights"),
           py::arg("groups"), py::arg("strata"));

  py::class_<Sampler>(module, "Sampler")
      .def(py::init([](const Sampling& sampling, std::uint64_t seed) {
        return Sampler(sampling.rows, sampling.options(), seed);
      }))
      .def("draw",
           [](const Sampler& sampler, std::uint64_t member) {
             return to_array(without_gil([&] { return sampler.draw(member); }));
           })
      .def("weights_within_groups",
           [](const Sampler& sampler) { return to_array(sampler.weights_within_groups()); });

  module.def("balancing_factors", [](std::vector<double> totals) {
    balance_class_totals(totals.data(), totals.size());
    return to_array(std::move(totals));
  });
  module.def("member_seed", &member_seed);
  module.def("member_features", [](std::size_t features, Amount max_features, bool replace,
                                   std::uint64_t seed, std::uint64_t member) {
    return to_array(member_features(features, max_features, replace, seed, member));
  });
}

}  // namespace bagwood::python
