#include "explain/shap_game.hpp"

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "model/derived.hpp"
#include "score/kind.hpp"

namespace bagwood {

ShapGame::ShapGame(const Forest& forest, Voting voting, const char* call)
    : forest_(forest),
      voting_(voting),
      width_(forest.shape().width()),
      divisor_(static_cast<double>(forest.size())),
      mirrors_first_class_(forest.shape().classes.size() == 1 && width_ == 2 &&
                           kind_of(forest).combination() == Combination::mean) {
  check_voting(forest, voting);
  require_combination(forest, Combination::linked_sum, call);
  require_no_sums(forest.shape(), call);
  const ForestKind& kind = kind_of(forest);
  if (kind.combination() == Combination::mean) return;
  divisor_ = 1 / kind.tree_weight(forest, 0);
  for (std::size_t tree = 1; tree < forest.size(); ++tree) {
    require<InvalidOption>(kind.tree_weight(forest, tree) == kind.tree_weight(forest, 0), call,
                           " needs trees of equal weight");
  }
}

void ShapGame::finish_values(double* sums, std::size_t count, std::size_t repeats) const {
  const auto terms = divisor_ * static_cast<double>(repeats);
  for (std::size_t i = 0; i < count * width_; ++i) sums[i] /= terms;
  for (std::size_t i = 0; mirrors_first_class_ && i < count; ++i) sums[2 * i] = 0 - sums[2 * i + 1];
}

std::vector<double> ShapGame::finish_expected(std::vector<double> sums, std::size_t repeats) const {
  for (double& sum : sums) sum /= divisor_ * static_cast<double>(repeats);
  return sums;
}

}  // namespace bagwood
