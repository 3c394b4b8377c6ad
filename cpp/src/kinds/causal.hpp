// Causal forests: a row's effect is the slope of outcome on treatment among its leaves' rows.
#pragma once

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "score/kind.hpp"

namespace bagwood {

/// Weighted means over some rows, of their centred outcome y and their centred treatment w.
struct Moments {
  double y = 0;
  double w = 0;
  double yw = 0;
  double ww = 0;

  void add(const Moments& other, double factor) {
    y += other.y * factor;
    w += other.w * factor;
    yw += other.yw * factor;
    ww += other.ww * factor;
  }

  Moments divided_by(double divisor) const {
    return {y / divisor, w / divisor, yw / divisor, ww / divisor};
  }

  double variance() const { return ww - w * w; }  ///< Of the treatment.
  double slope() const { return (yw - y * w) / variance(); }
};

/// Every tree has the same say in a row's Moments. The value in a tree's own leaf is only for
/// inspection: see train/causal.cpp.
class CausalKind final : public ForestKind {
 public:
  static constexpr std::string_view kName = "causal";

  /// By tree and by leaf.
  explicit CausalKind(std::vector<std::vector<Moments>> leaves) : leaves_(std::move(leaves)) {}

  static std::shared_ptr<const ForestKind> read(Reader& reader, const Forest& trees);

  std::string_view name() const override { return kName; }
  void write(Writer& writer) const override;
  Combination combination() const override { return Combination::other; }
  std::size_t moments() const override { return sizeof(Moments) / sizeof(double); }
  void add(const LeafAdder& adder, const Arrivals& arrivals, double* sums,
           std::size_t stride) const override;
  void finish(const RowSums& sums, double* predictions) const override;
  std::size_t width_of(const Query& query) const override;
  void answer(const Query& query, const Batch& batch, double* results,
              const Execution& execution) const override;

 private:
  std::vector<std::vector<Moments>> leaves_;
};

}  // namespace bagwood
