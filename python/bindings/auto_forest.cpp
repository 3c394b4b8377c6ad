#include "bagwood/auto_forest.hpp"

#include "sampler.hpp"
#include "targets.hpp"
#include "tuning.hpp"

namespace bagwood::python {
namespace {

AutoForest tune(const Table& table, const py::array& y, const std::vector<std::uint32_t>& classes,
                const ForestOptions& base, const Sampling& sampling, const py::object& loss,
                int threads) {
  const OwnedTargets targets(y, classes);
  if (sampling.rows != table.rows()) throw InvalidData("The sampling is for other rows");
  AutoOptions options{base.n_estimators, base, {}};
  options.base.sample = sampling.options();

  // It is made while this thread has the GIL, and filled in for each call.
  const py::object argument = py::cast(HeldOut());
  if (!loss.is_none()) {
    options.loss = [&, &shown = argument.cast<HeldOut&>()](const HeldOut& held_out) {
      shown = held_out;
      return call_for_number(loss, argument);
    };
  }
  return run(threads, [&](const Execution& execution) {
    return train_auto_forest(table, targets.view(), options, execution);
  });
}

}  // namespace

void register_auto_forest(py::module_& module) {
  py::class_<HeldOut>(module, "HeldOut")
      .def_property_readonly("rows", [](const HeldOut& self) { return to_array(self.rows); })
      .def_property_readonly("weights", [](const HeldOut& self) { return to_array(self.weights); })
      .def_property_readonly("predictions",
                             [](const HeldOut& self) { return to_array(self.predictions); });

  py::class_<Trial>(module, "Trial")
      .def_property_readonly(
          "is_boosted", [](const Trial& self) { return self.method == Trial::Method::boosting; })
      .def_readonly("random_share", &Trial::random_share)
      .def_readonly("max_features", &Trial::max_features)
      .def_readonly("max_depth", &Trial::max_depth)
      .def_readonly("min_samples_leaf", &Trial::min_samples_leaf)
      .def_readonly("oblique", &Trial::oblique)
      .def_readonly("loss", &Trial::loss)
      .def_readonly("weight", &Trial::weight)
      .def_readonly("trees", &Trial::trees);

  py::class_<AutoForest>(module, "AutoForest")
      .def_property_readonly("forest", [](const AutoForest& self) { return self.forest; })
      .def_readonly("trials", &AutoForest::trials)
      .def_readonly("verdict", &AutoForest::verdict)
      .def_readonly("held_out", &AutoForest::held_out)
      .def_readonly("loss", &AutoForest::loss)
      .def_readonly("feature_importances", &AutoForest::feature_importances);

  module.def("train_auto_forest", &tune, py::arg("table"), py::arg("y"), py::arg("classes"),
             py::arg("options"), py::arg("sampling"), py::arg("loss"), py::arg("threads"));
  module.def("softmax_scale", &softmax_scale, py::arg("forest"));
}

}  // namespace bagwood::python
