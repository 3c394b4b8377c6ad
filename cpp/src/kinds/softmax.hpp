// Classifiers whose trees give scores, which the softmax function turns into probabilities.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "score/kind.hpp"

namespace bagwood {

/// Replaces `width` scores by their probabilities.
void softmax(double* scores, std::size_t width);

/// A row's scores are `scale` times the mean of its leaves, which may hold any numbers.
class SoftmaxKind final : public ForestKind {
 public:
  static constexpr std::string_view kName = "softmax";

  explicit SoftmaxKind(double scale) : scale_(scale) {}

  static std::shared_ptr<const ForestKind> read(Reader& reader, const Forest& trees);

  double scale() const { return scale_; }

  std::string_view name() const override { return kName; }
  void write(Writer& writer) const override { writer.put(scale_); }
  Combination combination() const override { return Combination::linked_sum; }
  double tree_weight(const Forest& forest, std::size_t tree) const override;
  void finish(const RowSums& sums, double* predictions) const override;

 private:
  double scale_;
};

}  // namespace bagwood
