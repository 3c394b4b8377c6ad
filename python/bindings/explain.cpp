#include "bagwood/explain.hpp"
#include "bagwood/quantiles.hpp"
#include "targets.hpp"

namespace bagwood::python {
namespace {

/// TrainingData, with owners for its arrays. Python keeps the table alive.
class OwnedTrainingData {
 public:
  using Draws = std::vector<std::pair<std::optional<Sampler>, std::uint64_t>>;

  OwnedTrainingData(const Table& table, const py::array& y,
                    const std::vector<std::uint32_t>& classes, const Draws& draws,
                    std::optional<Array<double>> weights)
      : targets_(y, classes),
        weights_(std::move(weights)),
        data_{table, targets_.view(), {}, per_row(weights_, table.rows())} {
    for (const auto& [sampler, member] : draws) data_.draws.push_back({sampler, member});
  }

  const TrainingData& view() const { return data_; }

 private:
  OwnedTargets targets_;
  std::optional<Array<double>> weights_;
  TrainingData data_;
};

void register_quantiles(py::module_& module) {
  module.def("with_quantiles",
             [](const Forest& forest, const OwnedTrainingData& data, int threads) {
               return run(threads, [&](const Execution& how) {
                 return QuantileForest(forest, data.view(), how).forest();
               });
             });
  module.def("with_stored_quantiles", [](const Forest& forest, const py::bytes& bytes) {
    return QuantileForest(forest, static_cast<std::string_view>(bytes)).forest();
  });
}

}  // namespace

void register_explanations(py::module_& module) {
  py::class_<OwnedTrainingData>(module, "TrainingData")
      .def(py::init<const Table&, const py::array&, const std::vector<std::uint32_t>&,
                    const OwnedTrainingData::Draws&, std::optional<Array<double>>>(),
           py::keep_alive<1, 2>());
  register_quantiles(module);

  module.def("shap_values", [](const Forest& forest, const Table& table, bool hard, int threads) {
    return filled<double>({table.rows(), forest.shape().features, forest.shape().width()}, threads,
                          [&](double* out, const Execution& how) {
                            shap_values(forest, table, out, voting_of(hard), how);
                          });
  });
  module.def("expected_value", [](const Forest& forest, bool hard, int threads) {
    return to_array(run(threads, [&](const Execution& how) {
      return expected_value(forest, voting_of(hard), how);
    }));
  });
  module.def(
      "check_training_data", [](const Forest& forest, const OwnedTrainingData& data, int threads) {
        run(threads, [&](const Execution& how) { check_training_data(forest, data.view(), how); });
      });
  module.def("out_of_bag_curve",
             [](const Forest& forest, const OwnedTrainingData& data, bool hard, int threads) {
               return to_array(run(threads, [&](const Execution& how) {
                 return out_of_bag_curve(forest, data.view(), voting_of(hard), how);
               }));
             });
  module.def("permutation_importances", [](const Forest& forest, const OwnedTrainingData& data,
                                           std::size_t repeats, std::uint64_t seed, int threads) {
    const Importances found = run(threads, [&](const Execution& how) {
      return permutation_importances(forest, data.view(), repeats, seed, how);
    });
    return py::make_tuple(to_array(found.means), to_array(found.standard_errors));
  });
}

}  // namespace bagwood::python
