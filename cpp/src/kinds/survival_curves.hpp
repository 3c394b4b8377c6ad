// A row's survival curve and cumulative hazard, from the training times in the leaves it reaches.
//
// A leaf's own Kaplan-Meier curve stops falling when its few rows have been censored, so the plain
// mean of such curves is too high. The leaves are pooled instead. Time is cut into periods, and in
// each period the leaves' curves are averaged by the share of each leaf that is at risk when the
// period starts.
//
// Up to kMostPeriods distinct event times, each has a period to itself. The result is then exactly
// the Kaplan-Meier or Nelson-Aalen estimate from the training rows, weighted by how often they
// share a leaf with the row (Hothorn et al., 2004). Beyond that, the limit keeps the cost of a row
// from growing with the size of the leaves. A single leaf gives its own exact curve either way.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kinds/survival.hpp"

namespace bagwood {

inline constexpr std::size_t kMostPeriods = 512;

enum class Curve : std::uint8_t { survival, cumulative_hazard };

/// Writes rows by times. A row that no tree takes gets NaN.
void find_curves(const SurvivalKind& kind, Batch batch, Curve curve,
                 const std::vector<double>& times, double* results, const Execution& execution);

}  // namespace bagwood
