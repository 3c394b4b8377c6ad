#include "split/classification.hpp"
#include "split/quadratic.hpp"

BAGWOOD_KERNEL_BEGIN

bool find_gini_split(const NodeRows& node, SearchSpace& space, Split& split) {
  if (has_yes_or_no_outputs(space.data.shape())) {
    return space.data.real_weights() == nullptr
               ? search_two_classes<Quadratic, std::int32_t, true>(node, space, split)
               : search_two_classes<Quadratic, double, true>(node, space, split);
  }
  return find_class_split<Quadratic>(node, space, split);
}

BAGWOOD_KERNEL_END
