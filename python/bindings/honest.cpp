// Training honest and causal forests.

#include "bagwood/honest.hpp"

#include "bindings.hpp"

namespace bagwood::python {
namespace {

using OptionalReals = std::optional<Array<double>>;

/// The forest, and its results under the names of the estimator's attributes.
py::tuple train_honestly(const Table& table, const OptionalReals& y,
                         const OptionalReals& treatments, const ForestOptions& given,
                         const OptionalReals& weights,
                         const std::optional<Array<std::int32_t>>& groups, bool out_of_bag,
                         int threads, const py::object& progress) {
  const std::size_t rows = table.rows();
  HonestOptions options;
  static_cast<ForestOptions&>(options) = given;
  options.sample.emplace().groups = per_row(groups, rows);
  options.weights = per_row(weights, rows);
  options.out_of_bag = out_of_bag;
  const Targets targets = Targets::regression(per_row(y, rows), rows);
  const double* doses = per_row(treatments, rows);
  const Execution how = interruptible(threads, progress);

  py::dict results;
  const auto finish = [&](HonestFit& fit) {
    if (!fit.predictions.empty()) {
      results["oob_prediction_"] = to_array(std::move(fit.predictions));
      results["oob_std_"] = to_array(std::move(fit.standard_errors));
    }
    return py::make_tuple(fit.forest, results);
  };
  if (doses == nullptr) {
    HonestFit fit = without_gil([&] { return train_honest(table, targets, options, how); });
    return finish(fit);
  }
  CausalFit fit = without_gil([&] { return train_causal(table, targets, doses, options, how); });
  results["average_effect_"] = fit.average_effect;
  results["average_effect_std_"] = fit.average_effect_std;
  results["expected_treatment_"] = to_array(std::move(fit.expected_treatments));
  results["expected_outcome_"] = to_array(std::move(fit.expected_outcomes));
  return finish(fit);
}

}  // namespace

void register_honest(py::module_& module) { module.def("train_honestly", &train_honestly); }

}  // namespace bagwood::python
