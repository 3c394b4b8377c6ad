// What differs between the options of classification and those of regression.
#pragma once

#include <vector>

#include "bagwood/forest.hpp"
#include "bagwood/sampler.hpp"

namespace bagwood {

struct Task {
  const char* name;
  std::vector<Criterion> criteria;  ///< Those that suit it, with the default first.
  Amount max_features;              ///< The default.
  bool can_balance_classes;
};

inline Task task_of(const Shape& shape) {
  if (shape.is_classifier()) {
    return {"classification", {Criterion::gini, Criterion::entropy}, Amount::sqrt(), true};
  }
  return {"regression",
          {Criterion::squared_error, Criterion::poisson, Criterion::absolute_error},
          Amount::all(),
          false};
}

}  // namespace bagwood
