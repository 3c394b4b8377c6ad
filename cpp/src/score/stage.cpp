#include "score/stage.hpp"

#include <algorithm>

#include "bagwood/error.hpp"
#include "data/cells.hpp"

namespace bagwood {
namespace {

constexpr std::uint32_t kMissing = ~0U;

template <class T>
BAGWOOD_INLINE std::uint32_t key_of(T value) {
  if constexpr (std::is_same_v<T, float> || sizeof(T) <= 2) {
    return order_key(static_cast<float>(value));
  } else if constexpr (std::is_same_v<T, double> || sizeof(T) == 4) {
    const auto nearest = static_cast<float>(value);
    return order_key(nearest) +
           static_cast<std::uint32_t>(double{nearest} < static_cast<double>(value));
  } else {
    return float_key_above(Number::of(value));
  }
}

/// What some cells held besides finite floats. A finite double can be beyond them too.
struct Oddities {
  std::uint32_t missing = 0;
  std::uint32_t beyond_floats = 0;
};

template <class T>
void convert(const Column& cells, std::size_t count, std::uint32_t* keys, std::size_t key_stride,
             Oddities& oddities) {
  Oddities found = oddities;
  const auto convert_one = [&](T value) {
    const auto nearest = static_cast<float>(value);
    found.missing |= static_cast<std::uint32_t>(std::isnan(nearest));
    found.beyond_floats |= static_cast<std::uint32_t>(is_infinite(nearest));
    return key_of(value);
  };
  if (cells.stride == sizeof(T) && key_stride == 1) {  // The compiler vectorises this case.
    const auto* bytes = static_cast<const char*>(cells.data);
    for (std::size_t i = 0; i < count; ++i) {
      keys[i] = convert_one(read_unaligned<T>(bytes + i * sizeof(T)));
    }
  } else {
    for (std::size_t i = 0; i < count; ++i) keys[i * key_stride] = convert_one(cell<T>(cells, i));
  }
  oddities = found;
}

void refuse_infinity(const Table& table, std::size_t row, std::size_t column) {
  if (std::isinf(number_at(table, row, column).high)) throw InfiniteValue(row, column);
}

void write_pair(std::uint32_t* pair, std::uint32_t key) {
  pair[0] = key;
  pair[1] = key == kMissing ? 0 : key;
}

}  // namespace

void StagedColumns::reset(const StagedRows& rows) {
  for (const std::uint32_t index : copied_) columns_[index] = nullptr;
  copied_.clear();
  memory_.clear();
  rows_ = rows;
  columns_.resize(std::max(columns_.size(), rows.stride));
}

const std::int32_t* StagedColumns::copy(std::uint32_t index) {
  const StagedRows rows = rows_;
  const std::size_t size = round_up(rows.count, kTileRows);
  std::int32_t* column = memory_.take(size);
  for (std::size_t row = 0; row < rows.count; ++row) {
    column[row] = static_cast<std::int32_t>(rows.keys[row * rows.stride + index] ^ 1U << 31);
  }
  std::fill(column + rows.count, column + size, 0);
  copied_.push_back(index);
  return columns_[index] = column;
}

StagedRows Stager::stage(std::size_t first, std::size_t count) {
  if (table_.is_sparse()) return stage_sparse(first, count);
  std::uint32_t* keys = keys_.reserve(count * slots_);
  if (!stage_dense(keys, first, count)) return {keys, slots_, false, first, count};
  std::uint32_t* pairs = pairs_.reserve(2 * count * slots_);
  for (std::size_t i = 0; i < count * slots_; ++i) write_pair(pairs + 2 * i, keys[i]);
  return {pairs, 2 * slots_, true, first, count};
}

/// Returns whether a cell is missing.
bool Stager::stage_dense(std::uint32_t* keys, std::size_t first, std::size_t count) const {
  const std::size_t columns = table_.columns();
  Oddities oddities;
  for (std::size_t row = 0; row < count; ++row) keys[row * slots_] = 0;
  if (is_row_major(table_)) {
    const Column start = table_.column(0);
    visit_type(start.type, [&](auto type) {
      for (std::size_t row = 0; row < count; ++row) {
        const Column cells{from_row(start, first + row).data, start.type, table_.column_stride()};
        convert<decltype(type)>(cells, columns, keys + row * slots_ + 1, 1, oddities);
      }
    });
  } else {
    constexpr std::size_t kTile = 128;  // The rows being written stay in the cache.
    for (std::size_t row = 0; row < count; row += kTile) {
      for (std::size_t column = 0; column < columns; ++column) {
        const Column cells = from_row(table_.column(column), first + row);
        visit_type(cells.type, [&](auto type) {
          convert<decltype(type)>(cells, std::min(kTile, count - row),
                                  keys + row * slots_ + 1 + column, slots_, oddities);
        });
      }
    }
  }
  for (std::size_t row = first; oddities.beyond_floats != 0 && row < first + count; ++row) {
    for (std::size_t column = 0; column < columns; ++column) refuse_infinity(table_, row, column);
  }
  return oddities.missing != 0;
}

template <class KeyOfEntry>
void Stager::scatter(const StagedRows& rows, const KeyOfEntry& key_of_entry) {
  const Compressed& matrix = table_.compressed();
  std::uint32_t* keys = rows.paired ? pairs_.data() : keys_.data();
  for (std::size_t row = 0; row < rows.count; ++row, keys += rows.stride) {
    const std::size_t end = index_at(matrix.starts, rows.first + row + 1);
    for (std::size_t entry = index_at(matrix.starts, rows.first + row); entry < end; ++entry) {
      const std::size_t column = index_at(matrix.indices, entry);
      const std::uint32_t key = key_of_entry(entry, rows.first + row, column);
      if (rows.paired) {
        write_pair(keys + 2 * (column + 1), key);
      } else {
        keys[column + 1] = key;
      }
    }
  }
}

/// The buffers hold the key of 0 throughout, so a block takes time for its entries only.
StagedRows Stager::stage_sparse(std::size_t first, std::size_t count) {
  const std::uint32_t zero = order_key(0.0F);
  scatter(sparse_rows_, [&](std::size_t, std::size_t, std::size_t) { return zero; });
  const Compressed& matrix = table_.compressed();
  visit_type(matrix.values.type, [&](auto type) {
    using T = decltype(type);
    bool paired = false;
    const std::size_t end = index_at(matrix.starts, first + count);
    for (std::size_t entry = index_at(matrix.starts, first); entry < end; ++entry) {
      paired = paired || key_of(cell<T>(matrix.values, entry)) == kMissing;
    }
    Buffer<std::uint32_t>& buffer = paired ? pairs_ : keys_;
    const std::size_t per_slot = paired ? 2 : 1;
    const std::size_t stride = per_slot * slots_;
    if (buffer.size() < count * stride) {
      std::fill_n(buffer.reserve(count * stride), count * stride, zero);
      for (std::size_t row = 0; row < count; ++row) std::fill_n(&buffer[row * stride], per_slot, 0);
    }
    sparse_rows_ = {buffer.data(), stride, paired, first, count};
    scatter(sparse_rows_, [&](std::size_t entry, std::size_t row, std::size_t column) {
      const T value = cell<T>(matrix.values, entry);
      if (is_infinite(value)) throw InfiniteValue(row, column);
      return key_of(value);
    });
  });
  return sparse_rows_;
}

}  // namespace bagwood
