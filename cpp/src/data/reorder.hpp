// An encoded table with its rows in another order.
#pragma once

#include <cstdint>
#include <vector>

#include "data/encode.hpp"

namespace bagwood {

/// Row i of the result is row order[i] of `table`, each of whose rows `order` names once. It is
/// what encode() would give, without ranking any column again.
EncodedTable reorder(const EncodedTable& table, const std::vector<std::uint32_t>& order,
                     const Execution& execution);

}  // namespace bagwood
