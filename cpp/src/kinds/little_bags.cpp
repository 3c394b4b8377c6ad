#include "kinds/little_bags.hpp"

#include <algorithm>
#include <cmath>

#include "bagwood/error.hpp"
#include "base/check.hpp"

namespace bagwood {
namespace {

/// The mean of a normal variable with this mean and variance 1, given that it is positive. That is
/// z + density(z) / distribution(z), whose ratio has a power series and a continued fraction.
double mean_if_positive(double z) {
  if (z > 8) return z;
  if (z < -2) {
    double rest = 0;
    for (int k = 80; k >= 1; --k) rest = k / (rest - z);
    return rest;
  }
  constexpr double kRootOfHalfPi = 1.2533141373155003;
  double even = kRootOfHalfPi;
  double odd = z;
  double ratio = 0;
  for (int k = 2; even > ratio * 0x1p-54; k += 2) {
    ratio += even + odd;
    even *= z * z / k;
    odd *= z * z / (k + 1);
  }
  return z + 1 / ratio;
}

}  // namespace

std::size_t check_error_query(const Query& query, std::size_t trees) {
  require<InvalidOption>(query.arguments.empty(), "A standard error takes no arguments");
  require<InvalidOption>(trees >= 2 * kTreesInABag,
                         "Standard errors need n_estimators of at least ", 2 * kTreesInABag,
                         ", and are precise only with hundreds; got ", trees);
  return 1;
}

/// The mean product estimates the variance without bias, but with few bags it can be negative. So
/// the result is the posterior mean of the variance, under a flat prior on the positive numbers.
double BagSums::standard_error() const {
  if (bags < 2) return std::nan("");
  const double variance = products / bags;
  const double noise = differences / (4 * bags);  // In the mean of a bag's two trees.
  const double uncertainty = std::max(variance + noise, noise) * std::sqrt(2 / bags);
  if (!(uncertainty > 0 && std::isfinite(uncertainty))) return uncertainty;
  return std::sqrt(uncertainty * mean_if_positive(variance / uncertainty));
}

}  // namespace bagwood
