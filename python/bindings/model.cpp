#include <pybind11/stl/filesystem.h>

#include "bagwood/model.hpp"
#include "bindings.hpp"

namespace bagwood::python {
namespace {

using Attachments = std::map<std::string, py::bytes>;

Model describe(const Forest& forest, std::vector<Feature> features, std::vector<std::string> labels,
               bool hard, const Attachments& attachments) {
  Description description{std::move(features), std::move(labels), voting_of(hard)};
  for (const auto& [name, bytes] : attachments) description.attachments[name] = bytes;
  return Model(forest, std::move(description));
}

}  // namespace

void register_model(py::module_& module) {
  py::enum_<Feature::Kind>(module, "Kind")
      .value("number", Feature::Kind::number)
      .value("text", Feature::Kind::text)
      .value("timestamp", Feature::Kind::timestamp)
      .value("duration", Feature::Kind::duration);
  py::class_<Feature>(module, "Feature")
      .def(py::init<std::string, Feature::Kind, std::vector<std::string>>());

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
      .def("to_bytes",
           [](const Model& model) {
             return py::bytes(without_gil([&] { return model.to_bytes(); }));
           })
      .def("predict",
           [](const Model& model, const py::array& matrix, int threads) {
             const Table table = table_of(matrix);
             return filled<double>(
                 {table.rows(), model.forest().shape().width()}, threads,
                 [&](double* out, const Execution& how) { model.predict(table, out, how); });
           })
      .def("forest", [](const Model& model) { return model.forest(); })
      .def("is_hard", [](const Model& model) { return model.description().voting == Voting::hard; })
      .def("labels", [](const Model& model) { return model.description().labels; })
      .def("names",
           [](const Model& model) {
             py::list names;
             for (const Feature& feature : model.description().features) names.append(feature.name);
             return names;
           })
      .def("other_than_numbers",
           [](const Model& model) {
             py::dict found;
             const std::vector<Feature>& features = model.description().features;
             for (std::size_t i = 0; i < features.size(); ++i) {
               if (features[i].kind == Feature::Kind::number) continue;
               found[py::int_(i)] = py::make_tuple(features[i].kind, features[i].categories);
             }
             return found;
           })
      .def("attachment", [](const Model& model, const std::string& name) -> py::object {
        const auto& attachments = model.description().attachments;
        const auto found = attachments.find(name);
        if (found == attachments.end()) return py::none();
        return py::bytes(found->second);
      });
}

}  // namespace bagwood::python
