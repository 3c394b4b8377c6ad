#include "score/kind.hpp"

namespace bagwood {
namespace {

const ForestKind kPlain;

}  // namespace

std::shared_ptr<const ForestKind> ForestKind::merged(const std::vector<Forest>& forests) const {
  for (const Forest& forest : forests) require_combination(forest, Combination::mean, "merge");
  return nullptr;
}

void ForestKind::finish(const RowSums& sums, double* predictions) const {
  const double* sum = sums.sums;
  for (std::size_t row = 0; row < sums.rows; ++row) {
    const double trees = sums.trees_of(row);
    for (std::size_t column = 0; column < sums.width; ++column) *predictions++ = *sum++ / trees;
  }
}

std::size_t ForestKind::width_of(const Query& query) const {
  fail<InvalidOption>("predict_", query.output, " is not supported by this kind of forest ('",
                      name(), "')");
}

const ForestKind& kind_of(const Forest& forest) { return forest.kind() ? *forest.kind() : kPlain; }

std::string_view Forest::kind_name() const { return kind_of(*this).name(); }

bool Forest::is_mean_of_trees() const { return kind_of(*this).combination() == Combination::mean; }

void require_combination(const Forest& forest, Combination needed, std::string_view call) {
  require<InvalidOption>(kind_of(forest).combination() <= needed, call,
                         " is not supported by this kind of forest ('", forest.kind_name(),
                         "'), whose prediction is not ",
                         needed == Combination::mean ? "the mean" : "a sum", " of its trees'");
}

std::size_t query_width(const Forest& forest, const Query& query) {
  return kind_of(forest).width_of(query);
}

void predict(const Forest& forest, const Table& features, const Query& query, double* results,
             const Execution& execution) {
  query_width(forest, query);
  check_table(forest, features);
  kind_of(forest).answer(query, {forest, features}, results, execution);
}

}  // namespace bagwood
