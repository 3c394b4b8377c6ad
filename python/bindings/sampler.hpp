#pragma once

#include "bagwood/sampler.hpp"
#include "bagwood/train.hpp"
#include "bindings.hpp"

namespace bagwood::python {

/// SampleOptions, with owners for its arrays.
struct Sampling {
  using Reals = std::optional<Array<double>>;
  using Numbers = std::optional<Array<std::int32_t>>;

  std::size_t rows;
  Amount max_samples;
  bool replace;
  Reals weights;
  Numbers groups;
  Numbers strata;

  SampleOptions options() const {
    return {max_samples, replace, per_row(weights, rows), per_row(groups, rows),
            per_row(strata, rows)};
  }
};

/// Gives the options their rows' sampling and weights, either of which may be absent.
inline void set_rows(ForestOptions& options, const Sampling* sampling,
                     const Sampling::Reals& weights, std::size_t rows) {
  if (sampling != nullptr && sampling->rows != rows) {
    throw InvalidData("The sampling is for other rows");
  }
  options.sample = sampling != nullptr ? std::optional(sampling->options()) : std::nullopt;
  options.weights = per_row(weights, rows);
}

}  // namespace bagwood::python
