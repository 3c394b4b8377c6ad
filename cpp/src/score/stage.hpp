// Staging rows for the walk: each cell becomes the integer key that Node compares.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagwood/table.hpp"
#include "base/memory.hpp"

namespace bagwood {

/// A row is slot 0, which holds the least key, and then a slot per feature. In a block with NaN
/// each slot is a pair of keys, of which a link's lowest bit picks one: NaN is the greatest key in
/// the first and the least in the second. So NaN costs the walk nothing.
struct StagedRows {
  const std::uint32_t* keys = nullptr;
  std::size_t stride = 0;
  bool paired = false;
  std::size_t first = 0;  ///< In the table.
  std::size_t count = 0;
};

/// The staged keys again, slot by slot, as crowns read them: signed, and padded to kTileRows. A
/// slot is copied when it is first asked for.
class StagedColumns {
 public:
  static constexpr std::size_t kTileRows = 32;

  void reset(const StagedRows& rows);

  /// `selector` is a link without its offset.
  const std::int32_t* column(std::uint32_t selector) {
    const std::uint32_t index = rows_.paired ? selector : selector >> 1;
    return columns_[index] != nullptr ? columns_[index] : copy(index);
  }

 private:
  const std::int32_t* copy(std::uint32_t index);

  StagedRows rows_;
  std::vector<const std::int32_t*> columns_;
  std::vector<std::uint32_t> copied_;
  Stack<std::int32_t> memory_;
};

class Stager {
 public:
  /// The table is dense or CSR.
  explicit Stager(const Table& table) : table_(table), slots_(table.columns() + 1) {}

  /// Valid until the next call. Throws InfiniteValue.
  StagedRows stage(std::size_t first, std::size_t count);

 private:
  bool stage_dense(std::uint32_t* keys, std::size_t first, std::size_t count) const;
  StagedRows stage_sparse(std::size_t first, std::size_t count);

  template <class KeyOfEntry>
  void scatter(const StagedRows& rows, const KeyOfEntry& key_of);

  const Table& table_;
  std::size_t slots_;
  Buffer<std::uint32_t> keys_;
  Buffer<std::uint32_t> pairs_;
  StagedRows sparse_rows_;  ///< The entries that are to be put back to 0.
};

}  // namespace bagwood
