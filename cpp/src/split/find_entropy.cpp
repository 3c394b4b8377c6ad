#include "split/classification.hpp"
#include "split/entropy.hpp"

BAGWOOD_KERNEL_BEGIN

bool find_entropy_split(const NodeRows& node, SearchSpace& space, Split& split) {
  return find_class_split<Entropy>(node, space, split);
}

BAGWOOD_KERNEL_END
