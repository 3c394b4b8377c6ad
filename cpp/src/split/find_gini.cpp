#include "split/classification.hpp"
#include "split/quadratic.hpp"

BAGWOOD_KERNEL_BEGIN

bool find_gini_split(const NodeRows& node, SearchSpace& space, Split& split) {
  return find_class_split<Quadratic>(node, space, split);
}

BAGWOOD_KERNEL_END
