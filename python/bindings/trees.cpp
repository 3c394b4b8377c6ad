// Single trees, as arrays.

#include "bagwood/derived.hpp"
#include "bagwood/flat_tree.hpp"
#include "bagwood/inspect.hpp"
#include "bindings.hpp"

namespace bagwood::python {
namespace {

/// Calls visit(name, array) for each of a node table's arrays.
template <class Table, class Visit>
void for_each_array(Table& table, const Visit& visit) {
  visit("children_left", table.children_left);
  visit("children_right", table.children_right);
  visit("feature", table.feature);
  visit("threshold", table.threshold);
  visit("missing_go_to_left", table.missing_go_to_left);
  visit("n_node_samples", table.n_node_samples);
  visit("weighted_n_node_samples", table.weighted_n_node_samples);
  visit("impurity", table.impurity);
  visit("value", table.value);
}

template <class T>
void copy_array(py::handle from, std::vector<T>& to) {
  const auto array = from.cast<Array<T>>();
  to.assign(array.data(), array.data() + array.size());
}

py::dict node_arrays(const Forest& forest) {
  const NodeTable table = without_gil([&] { return node_table(forest, 0); });
  py::dict arrays;
  for_each_array(table,
                 [&](const char* name, const auto& array) { arrays[name] = to_array(array); });
  arrays["threshold_remainder"] = to_array(table.threshold_remainder);
  return arrays;
}

/// The arrays by name, and the ranks by feature.
py::tuple flat_arrays(const Forest& forest, std::size_t tree, bool hard) {
  FlatTree flat = without_gil([&] { return flat_tree(forest, tree, voting_of(hard)); });
  py::dict arrays;
  const auto add = [&](const char* name, auto& array) {
    arrays[name] = to_array(std::move(array));
  };
  add("rule", flat.rule);
  add("right", flat.right);
  add("feature", flat.feature);
  add("threshold", flat.threshold);
  add("remainder", flat.remainder);
  add("missing_left", flat.missing_left);
  add("subset_size", flat.subset_size);
  add("subsets", flat.subsets);
  add("prediction_size", flat.prediction_size);
  add("values", flat.values);
  add("value_indices", flat.value_indices);
  py::dict ranks;
  for (auto& [feature, own] : flat.ranks) ranks[py::int_(feature)] = to_array(std::move(own));
  return py::make_tuple(arrays, ranks);
}

Forest import_arrays(const py::dict& arrays, const py::dict& goes_left, Criterion criterion,
                     bool is_clipped, const Shape& shape) {
  ForeignTree tree{{}, criterion, is_clipped, {}};
  for_each_array(tree.nodes,
                 [&](const char* name, auto& array) { copy_array(arrays[name], array); });
  for (const auto& [node, flags] : goes_left)
    copy_array(flags, tree.goes_left[node.cast<std::size_t>()]);
  return without_gil([&] { return import_tree(tree, shape); });
}

/// Each is the name of its kind, and its terms as (column, centre, scale).
py::list derived_features(const Shape& shape) {
  py::list all;
  for (const DerivedFeature& feature : shape.derived_features()) {
    py::list terms;
    for (const auto& [column, centre, scale] : feature.terms) {
      terms.append(py::make_tuple(column, centre, scale));
    }
    all.append(py::make_tuple(name_of(feature.kind), terms));
  }
  return all;
}

}  // namespace

void register_trees(py::module_& module, py::class_<Forest>& forests) {
  py::class_<Shape>(module, "Shape")
      .def(
          py::init([](std::size_t features, std::size_t outputs, std::vector<std::uint32_t> classes,
                      bool rounds_to_float, CategoryValues categories) {
            Shape shape{features, outputs, std::move(classes), rounds_to_float};
            shape.set_category_values(std::move(categories));
            return shape;
          }))
      .def_readonly("features", &Shape::features)
      .def_readonly("outputs", &Shape::outputs)
      .def_readonly("classes", &Shape::classes)
      .def_readonly("rounds_to_float", &Shape::rounds_to_float)
      .def_readonly("id_columns", &Shape::id_columns)
      .def("split_features", &Shape::split_features)
      .def("is_oblique", &Shape::is_oblique)
      .def("derived_features", &derived_features)
      .def("zone_of",
           [](const Shape& shape, std::size_t feature) {
             const auto& zone = shape.derived_features().at(feature - shape.features).zone;
             return zone ? *zone : TimeZone();
           })
      .def("category_values", [](const Shape& shape) {
        py::dict all;
        for (const auto& [feature, values] : shape.category_values())
          all[py::int_(feature)] = to_array(values);
        return all;
      });

  module.def("import_tree", &import_arrays);
  forests.def("shape", &Forest::shape, py::return_value_policy::reference_internal)
      .def("node_arrays", &node_arrays)
      .def("flat_tree", &flat_arrays)
      .def("left_categories",
           [](const Forest& forest, const std::vector<std::size_t>& nodes) {
             return left_categories(forest, 0, nodes);
           })
      .def("tree_size",
           [](const Forest& forest) {
             const TreeSize size = tree_size(forest, 0);
             return std::pair(size.nodes, size.depth);
           })
      .def("pruning_path", [](const Forest& forest) {
        const PruningPath path = without_gil([&] { return pruning_path(forest, 0); });
        return py::make_tuple(to_array(path.ccp_alphas), to_array(path.impurities));
      });
}

}  // namespace bagwood::python
