#include "kinds/survival.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "kinds/registry.hpp"
#include "kinds/survival_curves.hpp"

namespace bagwood {
namespace {

void check_cases(const Cases& cases) {
  const auto& [times, codes, weights] = cases;
  const auto is_time = [](double time) { return time >= 0 && time < kInfinity; };
  expect(!times.empty() && times.size() <= kMaxRows &&
             std::all_of(times.begin(), times.end(), is_time) &&
             std::adjacent_find(times.begin(), times.end(), std::greater_equal<>()) == times.end(),
         "its event times are out of range or order");
  expect(!codes.empty() && std::is_sorted(codes.begin(), codes.end()) && codes.front() >= 1 &&
             Outcome{codes.back()}.rank() <= times.size(),
         "its outcomes are out of range or order");
  const auto is_weight = [](double weight) { return weight > 0 && weight < kInfinity; };
  expect((weights.empty() || weights.size() == codes.size()) &&
             std::all_of(weights.begin(), weights.end(), is_weight),
         "its outcomes lack positive weights");
}

}  // namespace

std::shared_ptr<const ForestKind> SurvivalKind::read(Reader& reader, const Forest& trees) {
  require_one_value(trees.shape(), "A survival forest needs");
  Cases cases{reader.array<double>(), reader.array<std::uint32_t>(), reader.array<double>()};
  check_cases(cases);
  std::vector<LeafOutcomes> outcomes;
  outcomes.reserve(trees.size());
  for (const auto& tree : trees.trees()) {
    outcomes.emplace_back(reader.array<std::uint8_t>(), tree->values.size, cases);
  }
  return std::make_shared<const SurvivalKind>(std::move(cases), std::move(outcomes));
}

void SurvivalKind::write(Writer& writer) const {
  writer.array(cases_.event_times);
  writer.array(cases_.codes);
  writer.array(cases_.weights);
  for (const LeafOutcomes& tree : trees_) writer.array(tree.bytes());
}

std::shared_ptr<const ForestKind> SurvivalKind::merged(const std::vector<Forest>& forests) const {
  std::vector<LeafOutcomes> trees;
  for (const Forest& forest : forests) {
    const auto& kind = kind_as<SurvivalKind>(forest, "Merging with a survival forest");
    require<InvalidData>(kind.cases_ == cases_, "Trees can be added to a survival forest only ",
                         "with the same times, events and weights as it was fitted on");
    trees.insert(trees.end(), kind.trees_.begin(), kind.trees_.end());
  }
  return std::make_shared<const SurvivalKind>(cases_, std::move(trees));
}

std::size_t SurvivalKind::width_of(const Query& query) const {
  if (query.output != "survival" && query.output != "cumulative_hazard") {
    return ForestKind::width_of(query);
  }
  for (const double time : query.arguments) {
    require<InvalidOption>(time >= 0, "The 'times' parameter must have no negative or missing ",
                           "time, got ", time);
  }
  return query.arguments.size();
}

void SurvivalKind::answer(const Query& query, const Batch& batch, double* results,
                          const Execution& execution) const {
  const Curve curve = query.output == "survival" ? Curve::survival : Curve::cumulative_hazard;
  find_curves(*this, batch, curve, query.arguments, results, execution);
}

void check_times(const SurvivalTargets& targets) {
  require<InvalidData>(targets.rows == 0 || (targets.times != nullptr && targets.events != nullptr),
                       "y must have both times and events");
  for (std::size_t row = 0; row < targets.rows; ++row) {
    const double time = targets.times[row];
    require<InvalidData>(!std::isnan(time), "Input y has a missing time (NaN) at row ", row);
    require<InvalidData>(time >= 0, "Input y has a negative time at row ", row, ": ", time);
    require<InvalidData>(time < kInfinity, "Input y has an infinite time at row ", row,
                         ". Give a censored row the last time at which it was seen");
  }
}

const std::vector<double>& event_times(const Forest& forest) {
  return kind_as<SurvivalKind>(forest, "event_times").cases().event_times;
}

}  // namespace bagwood
