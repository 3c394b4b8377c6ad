// The relabelling of causal forests (Athey, Tibshirani and Wager, 2019, section 6).
#pragma once

#include <vector>

#include "strategies/relabeler.hpp"

namespace bagwood {

/// An outcome and a treatment, less what the row's features predict of each.
struct Residuals {
  double outcome;
  double treatment;
};

/// A row's pseudo-target is how far it pulls the node's slope of outcome on treatment, up to a
/// factor. The split that best separates those separates the children's effects, to first order.
class EffectGradient final : public Relabeler {
 public:
  /// `rows` are in the order of the TrainingSet. A node is split only if it has `least_on_a_side`
  /// rows on either side of its mean treatment.
  EffectGradient(const std::vector<Residuals>& rows, int least_on_a_side)
      : rows_(rows), least_on_a_side_(least_on_a_side) {}

  bool relabel(const NodeSample& node, double* targets) override;

 private:
  struct Row {
    double weight;
    double outcome;
    double treatment;
  };

  const std::vector<Residuals>& rows_;
  int least_on_a_side_;
  Buffer<Row> node_;
};

}  // namespace bagwood
