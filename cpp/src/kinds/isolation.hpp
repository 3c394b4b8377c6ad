// Isolation forests: a score from the mean path length, and a threshold on it.
#pragma once

#include <memory>
#include <string_view>

#include "score/kind.hpp"

namespace bagwood {

/// A leaf holds its path length, as a share of the mean path length in a tree of that many rows.
class IsolationKind final : public ForestKind {
 public:
  static constexpr std::string_view kName = "isolation";

  /// The score of a row whose paths are of mean length.
  static constexpr double kNeutralScore = -0.5;

  explicit IsolationKind(double threshold) : threshold_(threshold) {}

  static std::shared_ptr<const ForestKind> read(Reader& reader, const Forest& trees);

  double threshold() const { return threshold_; }

  std::string_view name() const override { return kName; }
  void write(Writer& writer) const override { writer.put(threshold_); }
  std::shared_ptr<const ForestKind> merged(const std::vector<Forest>& forests) const override;
  bool tells_unseen_from_missing() const override { return true; }
  Combination combination() const override { return Combination::linked_sum; }
  void finish(const RowSums& sums, double* predictions) const override;
  std::size_t width_of(const Query& query) const override;
  void answer(const Query& query, const Batch& batch, double* results,
              const Execution& execution) const override;

 private:
  double threshold_;
};

/// Throws InvalidOption unless it is above 0 and at most 0.5.
void check_contamination(double contamination);

}  // namespace bagwood
