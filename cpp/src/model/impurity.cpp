#include "model/impurity.hpp"

#include <cmath>

#include "base/logarithm.hpp"

namespace bagwood {

double class_impurity(Criterion criterion, double probability) {
  if (probability == 0 || probability == 1) return 0;
  if (criterion == Criterion::gini) return probability * (1 - probability);
  return -probability * baseline::log(probability) * baseline::kBitsPerNat;
}

double deviation(Criterion criterion, double value, double prediction) {
  const double residual = value - prediction;
  if (criterion == Criterion::squared_error) return residual * residual;
  if (criterion == Criterion::absolute_error) return std::abs(residual);
  if (residual == 0) return 0;
  const double ratio = value / prediction;
  return prediction * (ratio * baseline::log(ratio) - (ratio - 1));
}

}  // namespace bagwood
