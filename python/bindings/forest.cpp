#include "bagwood/inspect.hpp"
#include "bagwood/query.hpp"
#include "bagwood/train.hpp"
#include "bindings.hpp"

namespace bagwood::python {
namespace {

Table as_table(const Table& table) { return table; }
Table as_table(const py::array& matrix) { return table_of(matrix); }

/// `Rows` may be a plain matrix, since making its Table in Python takes longer than scoring a row.
template <class Rows>
void register_predictions(py::class_<Forest>& forests) {
  forests
      .def("predict",
           [](const Forest& forest, const Rows& rows, bool hard, int threads) {
             const Table table = as_table(rows);
             return filled<double>({table.rows(), forest.shape().width()}, threads,
                                   [&](double* out, const Execution& how) {
                                     predict(forest, table, out, voting_of(hard), how);
                                   });
           })
      .def("predict_classes", [](const Forest& forest, const Rows& rows, bool hard, int threads) {
        const Table table = as_table(rows);
        return filled<std::int64_t>({table.rows(), forest.shape().outputs}, threads,
                                    [&](std::int64_t* out, const Execution& how) {
                                      predict_classes(forest, table, out, voting_of(hard), how);
                                    });
      });
}

void register_scoring(py::class_<Forest>& forests) {
  register_predictions<py::array>(forests);
  register_predictions<Table>(forests);
  forests
      .def("predict_out_of_bag",
           [](const Forest& forest, const Table& table, const Sampler& sampler, bool hard,
              int threads) {
             return filled<double>({table.rows(), forest.shape().width()}, threads,
                                   [&](double* out, const Execution& how) {
                                     predict_out_of_bag(forest, table, sampler, out,
                                                        voting_of(hard), how);
                                   });
           })
      .def("query",
           [](const Forest& forest, const Table& table, std::string output,
              std::vector<double> arguments, int threads) {
             const Query query{std::move(output), std::move(arguments)};
             return filled<double>({table.rows(), query_width(forest, query)}, threads,
                                   [&](double* out, const Execution& how) {
                                     predict(forest, table, query, out, how);
                                   });
           })
      .def("predict_members",
           [](const Forest& forest, const Table& table, int threads) {
             return filled<double>({table.rows(), forest.size(), forest.shape().width()}, threads,
                                   [&](double* out, const Execution& how) {
                                     predict_members(forest, table, out, how);
                                   });
           })
      .def("apply",
           [](const Forest& forest, const Table& table, int threads) {
             return filled<std::int64_t>(
                 {table.rows(), forest.size()}, threads,
                 [&](std::int64_t* out, const Execution& how) { apply(forest, table, out, how); });
           })
      .def("decision_paths", [](const Forest& forest, const Table& table, int threads) {
        DecisionPaths paths =
            run(threads, [&](const Execution& how) { return decision_paths(forest, table, how); });
        return py::make_tuple(to_array(std::move(paths.nodes)), to_array(paths.row_starts),
                              to_array(paths.tree_starts));
      });
}

}  // namespace

void register_forest(py::module_& module) {
  py::class_<Forest> forests(module, "Forest");
  register_scoring(forests);
  register_trees(module, forests);
  forests.def("__len__", &Forest::size)
      .def_property_readonly("kind_name", &Forest::kind_name)
      .def_property_readonly("is_mean_of_trees", &Forest::is_mean_of_trees)
      .def("member", &Forest::member)
      .def_static("merge", &Forest::merge)
      .def("move_features", &move_features, py::call_guard<ReleasedGil>())
      .def("feature_importances",
           [](const Forest& forest, int threads) {
             return to_array(run(
                 threads, [&](const Execution& how) { return feature_importances(forest, how); }));
           })
      .def(py::init([](const py::bytes& bytes) {
        const auto view = static_cast<std::string_view>(bytes);
        return without_gil([&] { return Forest::from_bytes(view); });
      }))
      .def("to_bytes",
           [](const Forest& forest) {
             return py::bytes(without_gil([&] { return forest.to_bytes(); }));
           })
      .def("__reduce__",
           [](const py::object& self) {
             return py::make_tuple(py::type::of(self), py::make_tuple(self.attr("to_bytes")()));
           })
      .def("__deepcopy__", [](const py::object& self, const py::handle&) { return self; });
}

}  // namespace bagwood::python
