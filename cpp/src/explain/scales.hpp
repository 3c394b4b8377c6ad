// The units in which R² measures errors.
#pragma once

#include <cmath>
#include <vector>

#include "explain/training_data.hpp"

namespace bagwood {

struct Scale {
  double mean = 0;
  double factor = 1;  ///< One over the standard deviation, unless that is 0.
};

/// For each output of a regression.
inline std::vector<Scale> scales_of(const TrainingData& data) {
  const Targets& targets = data.targets;
  std::vector<Scale> scales(targets.values != nullptr ? targets.outputs : 0);
  for (std::size_t output = 0; output < scales.size(); ++output) {
    const auto mean_of = [&](const auto& term) {
      double sum = 0;
      double rows = 0;
      for (std::size_t row = 0; row < targets.rows; ++row) {
        if (!is_present(data, row)) continue;
        sum += term(targets.values[row * targets.outputs + output]);
        ++rows;
      }
      return sum / rows;
    };
    const double mean = scales[output].mean = mean_of([](double value) { return value; });
    const double unit = mean_of([&](double value) { return std::abs(value - mean); });
    if (!(unit > 0)) continue;
    const double variance =
        mean_of([&](double value) { return (value - mean) / unit * ((value - mean) / unit); });
    scales[output].factor = 1 / (unit * std::sqrt(variance));
  }
  return scales;
}

}  // namespace bagwood
