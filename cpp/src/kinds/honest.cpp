#include "kinds/honest.hpp"

#include <vector>

#include "kinds/little_bags.hpp"
#include "kinds/registry.hpp"

namespace bagwood {

std::shared_ptr<const ForestKind> HonestKind::read(Reader& /*reader*/, const Forest& trees) {
  require_one_value(trees.shape(), "An honest forest needs");
  return std::make_shared<const HonestKind>(trees.size());
}

std::size_t HonestKind::width_of(const Query& query) const {
  return query.output == "std" ? check_error_query(query, trees_) : ForestKind::width_of(query);
}

void HonestKind::answer(const Query& /*query*/, const Batch& batch, double* results,
                        const Execution& execution) const {
  std::vector<double> means(batch.table.rows());
  average_trees(batch, means.data(), Voting::soft, execution);
  const auto influence = [&](std::size_t row, std::size_t tree, std::uint32_t leaf) {
    return batch.forest.tree(tree).values[leaf] - means[row];
  };
  write_standard_errors(batch, influence, results, execution);
}

}  // namespace bagwood
