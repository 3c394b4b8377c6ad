// Encoding a table's columns, once for all the trees.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "bagwood/execution.hpp"
#include "bagwood/table.hpp"
#include "data/encoded_column.hpp"

namespace bagwood {

struct EncodedTable {
  std::vector<EncodedColumn> columns;
  std::vector<std::shared_ptr<void>> memory;  ///< What each column points into.
};

/// Row i of the result is row order[i] of a dense or CSC table. Throws InfiniteValue.
EncodedTable encode(const Table& table, const std::vector<std::uint32_t>& order,
                    const Execution& execution);

}  // namespace bagwood
