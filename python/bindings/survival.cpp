// Training survival forests, and Harrell's C.

#include "bagwood/survival.hpp"

#include "sampler.hpp"

namespace bagwood::python {
namespace {

SurvivalTargets targets_of(const Array<double>& times, const Array<std::uint8_t>& events) {
  if (times.size() != events.size()) throw InvalidData("Expected an event for each time");
  return {times.data(), events.data(), static_cast<std::size_t>(times.size())};
}

}  // namespace

void register_survival(py::module_& module) {
  module.def("train_survival", [](const Table& table, const Array<double>& times,
                                  const Array<std::uint8_t>& events, ForestOptions options,
                                  const Sampling* sampling, const Sampling::Reals& weights,
                                  int threads, const py::object& progress) {
    set_rows(options, sampling, weights, table.rows());
    const SurvivalTargets targets = targets_of(times, events);
    const Execution execution = interruptible(threads, progress);
    return without_gil([&] { return train_survival(table, targets, options, execution); });
  });
  module.def("event_times", [](const Forest& forest) { return to_array(event_times(forest)); });
  module.def("concordance_index", [](const Array<double>& times, const Array<std::uint8_t>& events,
                                     const Sampling::Reals& risks, const Sampling::Reals& weights) {
    const SurvivalTargets targets = targets_of(times, events);
    if (!risks) throw InvalidData("Expected a risk for each time");
    const double* own_risks = per_row(risks, targets.rows);
    const double* own_weights = per_row(weights, targets.rows);
    return without_gil([&] { return concordance_index(targets, own_risks, own_weights); });
  });
}

}  // namespace bagwood::python
