// Quantile forests: a plain mean, with the training targets in each leaf for further outputs.
#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "kinds/intervals.hpp"
#include "kinds/leaf_targets.hpp"
#include "score/kind.hpp"

namespace bagwood {

class QuantileKind final : public ForestKind {
 public:
  static constexpr std::string_view kName = "quantiles";

  QuantileKind(LeafTargets leaves, Calibration calibration)
      : leaves_(std::move(leaves)), calibration_(std::move(calibration)) {}

  /// It also reads the attachment of format 2.
  static std::shared_ptr<const ForestKind> read(Reader& reader, const Forest& trees);

  std::string_view name() const override { return kName; }
  void write(Writer& writer) const override;
  std::size_t width_of(const Query& query) const override;
  void answer(const Query& query, const Batch& batch, double* results,
              const Execution& execution) const override;

 private:
  LeafTargets leaves_;
  Calibration calibration_;
};

}  // namespace bagwood
