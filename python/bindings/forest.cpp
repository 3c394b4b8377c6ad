#include "bindings.hpp"

namespace bagwood::python {
namespace {

Voting voting_of(bool hard) { return hard ? Voting::hard : Voting::soft; }

/// An array of this shape, which fill(data, execution) writes without the GIL.
template <class T, class Fill>
py::array_t<T> filled(const std::vector<std::size_t>& shape, int threads, const Fill& fill) {
  py::array_t<T> result(shape);
  T* data = result.mutable_data();
  const Execution execution = interruptible(threads);
  without_gil([&] { fill(data, execution); });
  return result;
}

py::dict node_arrays(const Forest& forest) {
  const NodeTable table = without_gil([&] { return node_table(forest, 0); });
  using namespace py::literals;
  return py::dict("children_left"_a = to_array(table.children_left),
                  "children_right"_a = to_array(table.children_right),
                  "feature"_a = to_array(table.feature), "threshold"_a = to_array(table.threshold),
                  "missing_go_to_left"_a = to_array(table.missing_go_to_left),
                  "n_node_samples"_a = to_array(table.n_node_samples),
                  "weighted_n_node_samples"_a = to_array(table.weighted_n_node_samples),
                  "impurity"_a = to_array(table.impurity), "value"_a = to_array(table.value));
}

void register_scoring(py::class_<Forest>& forests) {
  forests
      .def("predict",
           [](const Forest& forest, const Table& table, bool hard, int threads) {
             return filled<double>({table.rows(), forest.shape().width()}, threads,
                                   [&](double* out, const Execution& execution) {
                                     predict(forest, table, out, voting_of(hard), execution);
                                   });
           })
      .def("predict_out_of_bag",
           [](const Forest& forest, const Table& table, const Sampler& sampler, bool hard,
              int threads) {
             return filled<double>({table.rows(), forest.shape().width()}, threads,
                                   [&](double* out, const Execution& execution) {
                                     predict_out_of_bag(forest, table, sampler, out,
                                                        voting_of(hard), execution);
                                   });
           })
      .def("predict_members",
           [](const Forest& forest, const Table& table, int threads) {
             return filled<double>({table.rows(), forest.size(), forest.shape().width()}, threads,
                                   [&](double* out, const Execution& execution) {
                                     predict_members(forest, table, out, execution);
                                   });
           })
      .def("apply",
           [](const Forest& forest, const Table& table, int threads) {
             return filled<std::int64_t>({table.rows(), forest.size()}, threads,
                                         [&](std::int64_t* out, const Execution& execution) {
                                           apply(forest, table, out, execution);
                                         });
           })
      .def("decision_paths", [](const Forest& forest, const Table& table, int threads) {
        const Execution execution = interruptible(threads);
        const DecisionPaths paths =
            without_gil([&] { return decision_paths(forest, table, execution); });
        return py::make_tuple(to_array(paths.nodes), to_array(paths.row_starts),
                              to_array(paths.tree_starts));
      });
}

}  // namespace

void register_forest(py::module_& module) {
  py::class_<Forest> forests(module, "Forest");
  register_scoring(forests);
  forests.def("__len__", &Forest::size)
      .def("member", &Forest::member)
      .def_static("merge", &Forest::merge)
      .def("move_features", &move_features, py::call_guard<py::gil_scoped_release>())
      .def("node_arrays", &node_arrays)
      .def("tree_size",
           [](const Forest& forest) {
             const TreeSize size = tree_size(forest, 0);
             return std::pair(size.nodes, size.depth);
           })
      .def("feature_importances",
           [](const Forest& forest, int threads) {
             const Execution execution = interruptible(threads);
             return to_array(without_gil([&] { return feature_importances(forest, execution); }));
           })
      .def("pruning_path",
           [](const Forest& forest) {
             const PruningPath path = without_gil([&] { return pruning_path(forest, 0); });
             return py::make_tuple(to_array(path.ccp_alphas), to_array(path.impurities));
           })
      .def(py::init([](const py::bytes& bytes) {
        const auto view = static_cast<std::string_view>(bytes);
        return without_gil([&] { return Forest::from_bytes(view); });
      }))
      .def("__reduce__",
           [](const Forest& forest) {
             const py::bytes bytes(without_gil([&] { return forest.to_bytes(); }));
             return py::make_tuple(py::type::of<Forest>(), py::make_tuple(bytes));
           })
      .def("__deepcopy__", [](const py::object& self, const py::handle&) { return self; });
}

}  // namespace bagwood::python
