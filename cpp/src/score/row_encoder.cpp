#include "score/row_encoder.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "bagwood/error.hpp"
#include "score/keys.hpp"
#include "score/top_nodes.hpp"

namespace bagwood {

RowEncoder::RowEncoder(const Table& table, const Shape& shape)
    : table_(table), shape_(shape), slots_(shape.split_features() + 1) {}

void RowEncoder::encode(std::size_t first, std::size_t count) {
  if (table_.is_sparse()) {
    encode_sparse(first, count);
  } else {
    encode_dense(first, count);
  }
  if (all_.size() < count) {
    all_.resize(count);
    std::iota(all_.begin(), all_.end(), 0);
  }
  choose({all_.data(), count});
}

void RowEncoder::choose(Span<std::uint32_t> rows) {
  chosen_ = rows;
  for (const std::size_t index : copied_) columns_[index] = nullptr;
  copied_.clear();
  column_memory_.clear();
}

void RowEncoder::rank_for(const Tree& tree) {
  const EncodedRows rows = rows_;
  const Span<std::uint32_t> chosen = chosen_;
  for (const Order order : tree.orders) {
    const OrderKeys ranks = tree.keys_of(order);
    const std::size_t slot = order.feature + 1;
    const std::uint32_t* numbers = numbers_[slot].data();
    std::int32_t* if_right = claim_column(2 * slot);
    std::int32_t* if_left = claim_column(2 * slot + 1);
    for (std::size_t i = 0; i < chosen.size; ++i) {
      const std::size_t row = chosen[i];
      const std::uint32_t key = ranks[numbers[row]];
      const std::uint32_t pair[] = {key, missing_left(key)};
      std::memcpy(rows.keys + row * rows.stride + 2 * slot, pair, sizeof pair);
      if_right[i] = signed_key(pair[0]);
      if_left[i] = signed_key(pair[1]);
    }
  }
}

std::int32_t* RowEncoder::claim_column(std::size_t index) {
  if (columns_.empty()) columns_.resize(2 * slots_);
  std::int32_t*& column = columns_[index];
  if (column == nullptr) {
    const std::size_t size = round_up(chosen_.size, kTileRows);
    column = column_memory_.take(size);
    std::fill(column + chosen_.size, column + size, 0);
    copied_.push_back(index);
  }
  return column;
}

const std::int32_t* RowEncoder::copy_column(std::uint32_t index) {
  const EncodedRows rows = rows_;
  std::int32_t* column = claim_column(index);
  const bool is_masked = shape_.categories && shape_.categories->shift_bits[index] != 0;
  const Span<std::uint32_t> chosen = chosen_;
  for (std::size_t i = 0; i < chosen.size; ++i) {
    const std::uint32_t key = rows.keys[chosen[i] * rows.stride + index];
    column[i] = signed_key(is_masked ? static_cast<std::uint32_t>(key != 0) << key % 32 : key);
  }
  return column;
}

void RowEncoder::encode_dense(std::size_t first, std::size_t count) {
  std::uint32_t* keys = keys_.reserve(count * slots_);
  rows_ = {keys, slots_, SlotForm::key, first, count};
  const bool has_missing = write_keys(table_, shape_, first, count, keys);
  if (!has_missing && !shape_.categories) return;
  std::uint32_t* pairs = pairs_.reserve(2 * count * slots_);
  for (std::size_t i = 0, end = count * slots_; i < end; ++i) {
    pairs[2 * i] = keys[i];
    pairs[2 * i + 1] = missing_left(keys[i]);
  }
  const bool is_masked = shape_.categories && shape_.categories->any_masked;
  rows_ = {pairs, 2 * slots_, is_masked ? SlotForm::masked : SlotForm::paired, first, count};
  if (!shape_.categories || !shape_.categories->any_ranked) return;
  numbers_.resize(slots_);
  for (const CategoricalFeature& feature : shape_.categories->features) {
    if (feature.is_masked()) continue;
    const std::size_t slot = feature.feature + 1;
    std::uint32_t* numbers = numbers_[slot].reserve(count);
    for (std::size_t row = 0; row < count; ++row) numbers[row] = keys[row * slots_ + slot];
  }
}

template <class KeyOfEntry>
void RowEncoder::scatter(const KeyOfEntry& key_of_entry) {
  const Compressed& matrix = table_.compressed();
  const EncodedRows rows = rows_;
  for (std::size_t row = 0; row < rows.count; ++row) {
    const std::size_t end = index_at(matrix.starts, rows.first + row + 1);
    for (std::size_t entry = index_at(matrix.starts, rows.first + row); entry < end; ++entry) {
      const std::size_t column = index_at(matrix.indices, entry);
      const std::uint32_t key = key_of_entry(entry, rows.first + row, column);
      std::uint32_t* to =
          rows.keys + row * rows.stride + (column + 1) * (rows.form == SlotForm::key ? 1 : 2);
      to[0] = key;
      if (rows.form == SlotForm::paired) to[1] = missing_left(key);
    }
  }
}

/// The buffers hold the key of 0 throughout, so a block takes time for its entries only.
void RowEncoder::encode_sparse(std::size_t first, std::size_t count) {
  const std::uint32_t zero = order_key(0.0F);
  scatter([&](std::size_t, std::size_t, std::size_t) { return zero; });
  const Compressed& matrix = table_.compressed();
  visit_type(matrix.values.type, [&](auto type) {
    using T = decltype(type);
    bool paired = false;
    const std::size_t end = index_at(matrix.starts, first + count);
    for (std::size_t entry = index_at(matrix.starts, first); entry < end; ++entry) {
      paired = paired || key_of<true>(cell<T>(matrix.values, entry)) == kMissingKey;
    }
    Buffer<std::uint32_t>& buffer = paired ? pairs_ : keys_;
    const std::size_t per_slot = paired ? 2 : 1;
    const std::size_t stride = per_slot * slots_;
    if (buffer.size() < count * stride) {
      std::fill_n(buffer.reserve(count * stride), count * stride, zero);
      for (std::size_t row = 0; row < count; ++row) std::fill_n(&buffer[row * stride], per_slot, 0);
    }
    rows_ = {buffer.data(), stride, paired ? SlotForm::paired : SlotForm::key, first, count};
    scatter([&](std::size_t entry, std::size_t row, std::size_t column) {
      const T value = cell<T>(matrix.values, entry);
      if (is_infinite(value)) throw InfiniteValue(row, column);
      return shape_.rounds_to_float ? key_of<true>(value) : key_of<false>(value);
    });
  });
}

}  // namespace bagwood
