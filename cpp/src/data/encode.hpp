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
  std::vector<std::shared_ptr<void>> memory;  ///< What the columns point into.
};

struct EncodeOptions {
  std::vector<std::uint32_t> categorical;  ///< Ascending. These keep their values and all codes.

  /// Other columns with more distinct values than this do not keep them.
  std::size_t most_values = kMaxRows;
};

/// Row i of the result is row order[i] of a dense or CSC table. Throws InfiniteValue.
EncodedTable encode(const Table& table, const std::vector<std::uint32_t>& order,
                    const EncodeOptions& options, const Execution& execution);

}  // namespace bagwood
