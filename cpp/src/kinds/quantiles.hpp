// Quantile forests: a plain mean, and the training targets in each leaf for quantiles and
// intervals.
#pragma once

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "kinds/leaf_targets.hpp"
#include "score/kind.hpp"

namespace bagwood {

/// An interval reaches from the median toward the other two quantiles, times a stretch. Those
/// are not far out, so that a row's out-of-bag trees place them about where all the trees would.
struct Anchors {
  double low;
  double median;
  double high;
};

std::vector<Anchors> find_anchors(const LeafTargets& leaves, const Batch& batch,
                                  const Execution& execution);

class QuantileKind final : public ForestKind {
 public:
  static constexpr std::string_view kName = "quantiles";

  explicit QuantileKind(LeafTargets leaves) : leaves_(std::move(leaves)) {}

  static std::shared_ptr<const ForestKind> read(Reader& reader, const Forest& trees);

  std::string_view name() const override { return kName; }
  void write(Writer& writer) const override;
  std::size_t width_of(const Query& query) const override;
  void answer(const Query& query, const Batch& batch, double* results,
              const Execution& execution) const override;

 private:
  double stretch_for(double coverage) const;

  LeafTargets leaves_;
};

/// Throws InvalidData unless the forest can be given quantiles.
void check_quantile_shape(const Forest& forest);

}  // namespace bagwood
