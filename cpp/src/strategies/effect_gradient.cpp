#include "strategies/effect_gradient.hpp"

#include <algorithm>
#include <cmath>

namespace bagwood {

bool EffectGradient::relabel(const NodeSample& node, double* targets) {
  const int size = node.size();
  Row* const rows = node_.reserve(size);
  double total = 0;
  double outcome = 0;
  double treatment = 0;
  const double scale = scale_to_bits(node.tree_weight(), 0);  // It keeps the products finite.
  for (int i = 0; i < size; ++i) {
    const Residuals& own = rows_[node.row(i)];
    const double weight = node.weight(i) * scale;
    rows[i] = {weight, own.outcome, own.treatment};
    total += weight;
    outcome += weight * own.outcome;
    treatment += weight * own.treatment;
  }
  outcome /= total;
  treatment /= total;

  double covariance = 0;
  double variance = 0;
  int below = 0;
  for (int i = 0; i < size; ++i) {
    Row& row = rows[i];
    row.outcome -= outcome;
    row.treatment -= treatment;
    covariance += row.weight * row.treatment * row.outcome;
    variance += row.weight * row.treatment * row.treatment;
    below += static_cast<int>(row.treatment < 0);
  }
  const double slope = covariance / variance;
  if (std::min(below, size - below) < least_on_a_side_ || !std::isfinite(slope)) return false;
  for (int i = 0; i < size; ++i) {
    targets[i] = rows[i].treatment * (rows[i].outcome - slope * rows[i].treatment);
  }
  return true;
}

}  // namespace bagwood
