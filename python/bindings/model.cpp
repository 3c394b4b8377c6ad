#include <pybind11/stl/filesystem.h>

#include "bagwood/model.hpp"
#include "bindings.hpp"

namespace bagwood::python {
namespace {

using Attachments = std::map<std::string, py::bytes>;

/// With no names, the model has no described features.
Model describe(const Forest& forest, const std::vector<std::string>& names,
               const std::map<std::size_t, ColumnEncoder>& columns, std::vector<std::string> labels,
               bool hard, const Attachments& attachments) {
  Description description{std::vector<Feature>(names.size()), std::move(labels), voting_of(hard)};
  for (const auto& [position, column] : columns)
    description.features.at(position) = column.feature();
  for (std::size_t i = 0; i < names.size(); ++i) description.features[i].name = names[i];
  for (const auto& [name, bytes] : attachments) description.attachments[name] = bytes;
  return Model(forest, std::move(description));
}

}  // namespace

void register_model(py::module_& module) {
  py::class_<Model>(module, "Model")
      .def(py::init(&describe))
      .def_static(
          "load",
          [](const std::filesystem::path& path, bool map) {
            return Model::load(path, map ? Loading::map : Loading::read);
          },
          py::call_guard<ReleasedGil>())
      .def_static("from_bytes",
                  [](const py::bytes& bytes) {
                    const auto view = static_cast<std::string_view>(bytes);
                    return without_gil([&] { return Model::from_bytes(view); });
                  })
      .def(
          "save",
          [](const Model& model, const std::filesystem::path& path, bool compress) {
            const Saving saving = compress ? Saving::compressed : Saving::plain;
            run(1, [&](const Execution& how) { model.save(path, saving, how); });
          },
          py::arg("path"), py::arg("compress") = false)
      .def("forest", [](const Model& model) { return model.forest(); })
      .def("is_hard", [](const Model& model) { return model.description().voting == Voting::hard; })
      .def("class_names", [](const Model& model) { return model.description().labels; })
      .def("names",
           [](const Model& model) {
             py::list names;
             for (const Feature& feature : model.description().features) names.append(feature.name);
             return names;
           })
      .def("columns",
           [](const Model& model) {
             std::map<std::size_t, ColumnEncoder> found;
             const Schema& schema = model.schema();
             for (std::size_t i = 0; i < schema.size(); ++i) {
               if (!read_alike(schema[i].feature(), {})) found.emplace(i, schema[i]);
             }
             return found;
           })
      .def("refusing_unknown", [](const Model& model) { return model.with(OnUnknown::raise); })
      .def("check_categories", &Model::check_categories, py::call_guard<ReleasedGil>())
      .def("attachment", [](const Model& model, const std::string& name) -> py::object {
        const auto& attachments = model.description().attachments;
        const auto found = attachments.find(name);
        if (found == attachments.end()) return py::none();
        return py::bytes(found->second);
      });
}

}  // namespace bagwood::python
