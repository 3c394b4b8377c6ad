// Making sure that a tree read from bytes is safe to score.
#pragma once

#include "model/tree.hpp"

namespace bagwood {

/// Every step goes forward and stays within the tree, and all that a node or leaf points to is
/// there. Throws FormatError otherwise.
void check_tree(const Tree& tree, const Shape& shape);

}  // namespace bagwood
