// Honest regression forests: a plain mean of trees in little bags, which give it a standard error.
#pragma once

#include <memory>
#include <string_view>

#include "score/kind.hpp"

namespace bagwood {

class HonestKind final : public ForestKind {
 public:
  static constexpr std::string_view kName = "honest";

  explicit HonestKind(std::size_t trees) : trees_(trees) {}

  static std::shared_ptr<const ForestKind> read(Reader& reader, const Forest& trees);

  std::string_view name() const override { return kName; }
  std::size_t width_of(const Query& query) const override;
  void answer(const Query& query, const Batch& batch, double* results,
              const Execution& execution) const override;

 private:
  std::size_t trees_;
};

}  // namespace bagwood
