#include "strategies/node_targets.hpp"

namespace bagwood {

/// The root is relabelled at once, since the tree's order of categories comes from its targets.
void PseudoTargets::load(const TreeSample& sample) {
  data_.load(sample);
  targets_.reserve(data_.size());
  relabel({0, data_.size()});
}

bool PseudoTargets::relabel(const Run& run) {
  if (!relabeler_->relabel({data_, run}, targets_.data())) return false;
  data_.use_pseudo_targets(data_.rows() + run.begin, run.size, targets_.data());
  return true;
}

}  // namespace bagwood
