#include "split/median_scanner.hpp"
#include "split/poisson.hpp"
#include "split/quadratic.hpp"
#include "split/regression.hpp"
#include "split/search.hpp"

BAGWOOD_KERNEL_BEGIN
namespace {

template <template <class> class Criterion, bool SeveralOutputs>
BAGWOOD_NOINLINE bool search_outputs(const NodeRows& node, SearchSpace& space, Centre centre,
                                     Split& split) {
  const TargetRange range = space.data.target_range(node.rows, node.size());
  return search_sums<Criterion>(residual_stats<SeveralOutputs>(node, space, range, centre), 1, node,
                                space, split);
}

template <template <class> class Criterion>
bool search_residuals(const NodeRows& node, SearchSpace& space, Centre centre, Split& split) {
  return space.data.shape().outputs == 1
             ? search_outputs<Criterion, false>(node, space, centre, split)
             : search_outputs<Criterion, true>(node, space, centre, split);
}

}  // namespace

bool find_squared_error_split(const NodeRows& node, SearchSpace& space, Split& split) {
  return search_residuals<Quadratic>(node, space, Centre::middle, split);
}

bool find_poisson_split(const NodeRows& node, SearchSpace& space, Split& split) {
  return search_residuals<Poisson>(node, space, Centre::least, split);
}

bool find_absolute_error_split(const NodeRows& node, SearchSpace& space, Split& split) {
  const MedianScanner::Stats stats = residual_stats<true>(
      node, space, space.data.target_range(node.rows, node.size()), Centre::middle);
  const Limits limits(space.rules, node.run, space.data.total_weight(), stats, space.counts_rows);
  MedianScanner scanner(stats, node, space.data, limits, space.scratch, space.pacer);
  return Search(node, space, scanner).run(stats.units().weight, split);
}

BAGWOOD_KERNEL_END
