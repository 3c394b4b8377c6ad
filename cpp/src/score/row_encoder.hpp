// Encoding a block of rows for the walk.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagwood/table.hpp"
#include "base/memory.hpp"
#include "model/tree.hpp"

namespace bagwood {

/// What a row has for each slot.
enum class SlotForm : std::uint8_t {
  key,

  /// Two keys, of which a link's lowest bit picks one. NaN is the greatest key in the first and the
  /// least in the second, so it costs the walk nothing.
  paired,

  masked,  ///< The same, for a forest in which some payloads are masks.
};

/// A row is slot 0, which holds the least key, and then a slot per feature.
struct EncodedRows {
  std::uint32_t* keys = nullptr;
  std::size_t stride = 0;
  SlotForm form = SlotForm::key;
  std::size_t first = 0;  ///< In the table.
  std::size_t count = 0;
};

class RowEncoder {
 public:
  /// The rows that the top nodes take at a time.
  static constexpr std::size_t kTileRows = 32;

  /// The table is dense or CSR.
  RowEncoder(const Table& table, const Shape& shape);

  /// Replaces the encoded rows, and chooses them all. Throws InfiniteValue.
  void encode(std::size_t first, std::size_t count);

  /// Names the encoded rows that will walk. The list must stay as it is while they do.
  void choose(Span<std::uint32_t> rows);

  /// In the chosen rows, gives the features that have many categories the keys of a tree's orders.
  void rank_for(const Tree& tree);

  const Table& table() const { return table_; }
  const EncodedRows& rows() const { return rows_; }

  /// One slot of the chosen rows, as the top nodes read it: signed, padded to kTileRows, and with a
  /// bit for a category that masks hold. `selector` is a link without its offset. A slot is copied
  /// when it is first asked for.
  const std::int32_t* column(std::uint32_t selector) {
    if (columns_.empty()) columns_.resize(2 * slots_);
    const std::uint32_t index = rows_.form == SlotForm::key ? selector >> 1 : selector;
    return columns_[index] != nullptr ? columns_[index] : copy_column(index);
  }

 private:
  void encode_dense(std::size_t first, std::size_t count);
  void encode_sparse(std::size_t first, std::size_t count);
  std::int32_t* claim_column(std::size_t index);
  const std::int32_t* copy_column(std::uint32_t index);

  template <class KeyOfEntry>
  void scatter(const KeyOfEntry& key_of_entry);

  const Table& table_;
  const Shape& shape_;
  std::size_t slots_;
  EncodedRows rows_;
  Span<std::uint32_t> chosen_;
  std::vector<std::uint32_t> all_;  ///< 0, 1, 2 and so on.
  Buffer<std::uint32_t> keys_;
  Buffer<std::uint32_t> pairs_;
  std::vector<Buffer<std::uint32_t>> numbers_;  ///< By slot, for features that trees rank.

  std::vector<std::int32_t*> columns_;
  std::vector<std::size_t> copied_;
  Stack<std::int32_t> column_memory_;
};

}  // namespace bagwood
