#include "bagwood/train.hpp"
#include "sampler.hpp"
#include "targets.hpp"

namespace bagwood::python {
namespace {

Forest train_forest(const Table& table, const py::array& y,
                    const std::vector<std::uint32_t>& classes, ForestOptions options,
                    const Sampling* sampling, const Sampling::Reals& weights, int threads,
                    const py::object& progress) {
  const OwnedTargets targets(y, classes);
  set_rows(options, sampling, weights, table.rows());
  const Execution execution = interruptible(threads, progress);
  return without_gil([&] { return train(table, targets.view(), options, execution); });
}

}  // namespace

void register_training(py::module_& module) {
  py::enum_<Criterion>(module, "Criterion")
      .value("gini", Criterion::gini)
      .value("entropy", Criterion::entropy)
      .value("squared_error", Criterion::squared_error)
      .value("poisson", Criterion::poisson)
      .value("absolute_error", Criterion::absolute_error);
  py::enum_<Splitter>(module, "Splitter")
      .value("best", Splitter::best)
      .value("random", Splitter::random);

  py::class_<TreeOptions>(module, "TreeOptions")
      .def(py::init<>())
      .def_readwrite("criterion", &TreeOptions::criterion)
      .def_readwrite("splitter", &TreeOptions::splitter)
      .def_readwrite("max_features", &TreeOptions::max_features)
      .def_readwrite("max_depth", &TreeOptions::max_depth)
      .def_readwrite("max_leaf_nodes", &TreeOptions::max_leaf_nodes)
      .def_readwrite("min_samples_split", &TreeOptions::min_samples_split)
      .def_readwrite("min_samples_leaf", &TreeOptions::min_samples_leaf)
      .def_readwrite("min_weight_fraction_leaf", &TreeOptions::min_weight_fraction_leaf)
      .def_readwrite("min_impurity_decrease", &TreeOptions::min_impurity_decrease)
      .def_readwrite("ccp_alpha", &TreeOptions::ccp_alpha)
      .def_readwrite("monotonic_cst", &TreeOptions::monotonic_cst);

  py::class_<ForestOptions>(module, "ForestOptions")
      .def(py::init<>())
      .def_readwrite("tree", &ForestOptions::tree)
      .def_readwrite("n_estimators", &ForestOptions::n_estimators)
      .def_readwrite("seed", &ForestOptions::seed)
      .def_readwrite("first_member", &ForestOptions::first_member)
      .def_readwrite("balance_classes", &ForestOptions::balance_classes)
      .def_readwrite("categorical_features", &ForestOptions::categorical_features)
      .def_readwrite("date_parts", &ForestOptions::date_parts)
      .def_readwrite("oblique", &ForestOptions::oblique)
      .def_readwrite("features_per_tree", &ForestOptions::features_per_tree)
      .def_readwrite("replace_features", &ForestOptions::replace_features);

  module.attr("MAX_TREES") = kMaxTrees;
  module.attr("MAX_ROWS") = kMaxRows;
  module.attr("MAX_COLUMNS") = kMaxColumns;
  module.def("train", &train_forest, py::arg("table"), py::arg("y"), py::arg("classes"),
             py::arg("options"), py::arg("sampling"), py::arg("weights"), py::arg("threads"),
             py::arg("progress"));
}

}  // namespace bagwood::python
