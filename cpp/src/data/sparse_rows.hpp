// A sparse table turned from the layout that training reads into the one that scoring reads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagwood/table.hpp"

namespace bagwood {

/// A CSR copy of a CSC table, with cells of the same type.
class SparseRows {
 public:
  explicit SparseRows(const Table& by_columns);

  /// A view, which lasts as long as this does.
  Table table() const;

 private:
  std::size_t columns_;
  Column cells_;  ///< The type and stride of `bytes_`.
  std::vector<char> bytes_;
  std::vector<std::int32_t> indices_;
  std::vector<std::int64_t> starts_;
};

}  // namespace bagwood
