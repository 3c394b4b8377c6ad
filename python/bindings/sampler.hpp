#pragma once

#include "bagwood/sampler.hpp"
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

}  // namespace bagwood::python
