#include "kinds/softmax.hpp"

#include <algorithm>
#include <cmath>

#include "bagwood/auto_forest.hpp"
#include "base/exponential.hpp"

namespace bagwood {

void softmax(double* scores, std::size_t width) {
  const double greatest = *std::max_element(scores, scores + width);
  double total = 0;
  for (std::size_t k = 0; k < width; ++k) total += scores[k] = exponential(scores[k] - greatest);
  for (std::size_t k = 0; k < width; ++k) scores[k] /= total;
}

std::shared_ptr<const ForestKind> SoftmaxKind::read(Reader& reader, const Forest& trees) {
  expect(trees.shape().classes.size() == 1, "a softmax needs the classes of one output");
  const auto scale = reader.take<double>();
  expect(std::isfinite(scale) && scale > 0, "the scale of its scores is not a positive number");
  return std::make_shared<const SoftmaxKind>(scale);
}

double SoftmaxKind::tree_weight(const Forest& forest, std::size_t /*tree*/) const {
  return scale_ / static_cast<double>(forest.size());
}

void SoftmaxKind::finish(const RowSums& sums, double* predictions) const {
  for (std::size_t row = 0; row < sums.rows; ++row) {
    const double factor = scale_ / sums.trees_of(row);
    double* scores = predictions + row * sums.width;
    for (std::size_t k = 0; k < sums.width; ++k)
      scores[k] = sums.sums[row * sums.width + k] * factor;
    softmax(scores, sums.width);
  }
}

std::optional<double> softmax_scale(const Forest& forest) {
  if (forest.kind_name() != SoftmaxKind::kName) return std::nullopt;
  return static_cast<const SoftmaxKind&>(kind_of(forest)).scale();
}

}  // namespace bagwood
