// Survival forests: a plain mean of risks, and the training times in each leaf for curves.
#pragma once

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "bagwood/survival.hpp"
#include "kinds/leaf_outcomes.hpp"
#include "score/kind.hpp"

namespace bagwood {

class SurvivalKind final : public ForestKind {
 public:
  static constexpr std::string_view kName = "survival";

  SurvivalKind(Cases cases, std::vector<LeafOutcomes> trees)
      : cases_(std::move(cases)), trees_(std::move(trees)) {}

  static std::shared_ptr<const ForestKind> read(Reader& reader, const Forest& trees);

  const Cases& cases() const { return cases_; }
  const std::vector<LeafOutcomes>& trees() const { return trees_; }

  std::string_view name() const override { return kName; }
  void write(Writer& writer) const override;
  std::shared_ptr<const ForestKind> merged(const std::vector<Forest>& forests) const override;
  std::size_t width_of(const Query& query) const override;
  void answer(const Query& query, const Batch& batch, double* results,
              const Execution& execution) const override;

 private:
  Cases cases_;
  std::vector<LeafOutcomes> trees_;
};

/// Throws InvalidData, naming the row, unless every time is finite and not negative.
void check_times(const SurvivalTargets& targets);

}  // namespace bagwood
