// The same tree for data of another shape.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "model/tree.hpp"

namespace bagwood {

/// Feature i becomes indices[i]. `to` has all the categories of `from`; its others are missing to
/// this tree, as they were. Throws InvalidData if a feature in use has no index of its own kind.
/// For some features, `replaced` has the values that `to` gives the categories of `from`.
std::shared_ptr<const Tree> rewrite(const Tree& tree, const Shape& from, const Shape& to,
                                    const std::vector<std::uint32_t>& indices,
                                    const CategoryValues& replaced = {});

}  // namespace bagwood
