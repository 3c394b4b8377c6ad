#include "data/encode.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <tuple>

#include "bagwood/error.hpp"
#include "base/padding.hpp"
#include "base/parallel.hpp"
#include "data/cells.hpp"
#include "data/ranker.hpp"

namespace bagwood {
namespace {

constexpr std::int32_t kAbsent = -1;

/// If one value fills two thirds of the cells, a majority vote among a few of them finds it.
template <class Key>
Key likeliest_majority(const Key* cells, std::size_t size) {
  constexpr std::size_t kVoters = 63;
  Key leader = 0;
  std::size_t lead = 0;
  for (std::size_t voter = 0; voter < kVoters; ++voter) {
    const Key vote = cells[voter * size / kVoters];
    if (lead == 0) leader = vote;
    lead = vote == leader ? lead + 1 : lead - 1;
  }
  return leader;
}

template <std::size_t Size, class Key>
bool all_equal(const Key* cells, Key value) {
  Key differing_bits = 0;
#pragma GCC unroll 1  // So that it is vectorised.
  for (std::size_t i = 0; i < Size; ++i) differing_bits |= cells[i] ^ value;
  return differing_bits == 0;
}

/// What all the threads share.
struct Job {
  const Table& table;
  const std::vector<std::uint32_t>& order;
  const EncodeOptions& options;
  std::vector<std::int32_t> index;  ///< For sparse tables: the inverse of `order`.
  EncodedTable encoded;
  std::atomic<std::size_t> bytes{0};
};

template <class Key>
struct KeySpace {
  Buffer<Key> keys;
  Ranker<Key> ranker;
};

/// One thread's encoder.
class Encoder {
 public:
  Encoder(Job& job, Worker& worker) : job_(job), worker_(worker), rows_(job.order.size()) {}

  /// Encodes neighbouring columns of one type. Reading them together uses whole cache lines of a
  /// row-major table.
  template <class T>
  void dense_columns(std::size_t first, std::size_t count) {
    constexpr std::size_t kBlock = 32;
    const std::size_t stride = (rows_ + 16) | 16;  // No multiple of a page, to spread cache sets.
    KeyOf<T>* keys = space<T>().keys.reserve(stride * count);
    const Column start = job_.table.column(first);
    const std::ptrdiff_t step = count > 1 ? job_.table.column_stride() : 0;
    const std::ptrdiff_t last_step = step * static_cast<std::ptrdiff_t>(count - 1);
    const auto address = [&](std::size_t row) {
      return static_cast<const char*>(from_row(start, job_.order[std::min(row, rows_ - 1)]).data);
    };
    for (std::size_t begin = 0; begin < rows_; begin += kBlock) {
      const std::size_t size = std::min(kBlock, rows_ - begin);
      if (begin % (1 << 20) == 0) worker_.check();
      std::array<const char*, kBlock> cells{};
      for (std::size_t i = 0; i < size; ++i) {
        cells[i] = address(begin + i);
        __builtin_prefetch(address(begin + kBlock + i));
        __builtin_prefetch(address(begin + kBlock + i) + last_step);
      }
      for (std::size_t j = 0; j < count; ++j) {
        KeyOf<T>* to = keys + j * stride + begin;
        const std::ptrdiff_t offset = step * static_cast<std::ptrdiff_t>(j);
#pragma GCC unroll 8
        for (std::size_t i = 0; i < size; ++i) to[i] = read_unaligned<BitsOf<T>>(cells[i] + offset);
      }
    }
    for (std::size_t j = 0; j < count; ++j) dense_column<T>(first + j, keys + j * stride);
  }

  template <class T>
  void sparse_column(std::size_t index) {
    const Compressed& matrix = job_.table.compressed();
    const std::size_t begin = index_at(matrix.starts, index);
    const std::size_t entries = index_at(matrix.starts, index + 1) - begin;

    // Rows were reordered, so the entries must be too.
    Keyed<std::uint32_t>* list = list_.reserve(2 * entries + 1);
    std::size_t listed = 0;
    for (std::uint32_t i = 0; i < entries; ++i) {
      const std::int32_t row = job_.index[index_at(matrix.indices, begin + i)];
      list[listed] = {static_cast<std::uint32_t>(row), i};
      listed += static_cast<std::size_t>(
          row != kAbsent && order_key(cell<T>(matrix.values, begin + i)) != order_key(T{0}));
    }
    list = radix_sort(list, list + listed, listed);
    KeyOf<T>* keys = space<T>().keys.reserve(listed + 1);
    std::int32_t* rows = listed_rows_.reserve(listed);
    for (std::size_t i = 0; i < listed; ++i) {
      rows[i] = static_cast<std::int32_t>(list[i].key);
      keys[i] = order_key(cell<T>(matrix.values, begin + list[i].index));
    }
    keys[listed] = order_key(T{0});

    listed_column<T>(index, keys, listed);
  }

 private:
  /// An unsigned type as wide as T.
  template <class T>
  using BitsOf = std::make_unsigned_t<std::conditional_t<std::is_integral_v<T>, T, KeyOf<T>>>;

  struct Arrays {
    std::int32_t* listed_rows;
    std::int32_t* listed_codes;
    std::uint8_t* codes;
  };

  template <class T>
  KeySpace<KeyOf<T>>& space() {
    return std::get<KeySpace<KeyOf<T>>>(spaces_);
  }

  template <class T, class RowOf>
  void refuse_infinity(std::size_t column, const KeyOf<T>* keys, const RowOf& row_of) {
    const auto infinite = [](KeyOf<T> key) { return is_infinite(from_order_key<T>(key)); };
    const Span<KeyOf<T>> distinct = space<T>().ranker.distinct();
    const std::size_t last = distinct.size - 1;  // It may be NaN.
    if (infinite(distinct[0]) || infinite(distinct[last]) ||
        (last > 0 && infinite(distinct[last - 1]))) {
      std::size_t at = 0;
      while (!infinite(keys[at])) ++at;
      throw InfiniteValue(job_.order[row_of(at)], column);
    }
  }

  /// `cells` holds the column's raw bits, and is used up.
  template <class T>
  void dense_column(std::size_t index, KeyOf<T>* cells) {
    const auto to_key = [](KeyOf<T> bits) {
      return order_key(bit_cast<T>(static_cast<BitsOf<T>>(bits)));
    };
    const std::size_t rows = rows_;
    const auto common = likeliest_majority(cells, rows);
    std::uint32_t others = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      others += static_cast<std::uint32_t>(cells[row] != common);
    }

    if (std::size_t{others} * 3 >= rows) {
      for (std::size_t row = 0; row < rows; ++row) cells[row] = to_key(cells[row]);
      auto& ranker = space<T>().ranker;
      ranker.rank(cells, rows, worker_);
      refuse_infinity<T>(index, cells, [](std::size_t row) { return row; });
      job_.encoded.columns[index].codes.fill(lay_out<T>(index, true, 0).codes, rows,
                                             ranker.ranks());
      return;
    }

    std::int32_t* listed_rows = listed_rows_.reserve(others + 1);
    std::size_t found = 0;
    for (std::size_t begin = 0; begin < rows; begin += 16) {
      const std::size_t end = std::min(rows, begin + 16);
      if (std::size_t{others} * 32 < rows && end - begin == 16 &&
          all_equal<16>(cells + begin, common))
        continue;
      for (std::size_t row = begin; row < end; ++row) {
        listed_rows[found] = static_cast<std::int32_t>(row);
        found += static_cast<std::size_t>(cells[row] != common);
      }
    }
    // Other bits can be the same value: -0, or another NaN.
    std::size_t listed = 0;
    for (std::size_t i = 0; i < found; ++i) {
      listed_rows[listed] = listed_rows[i];
      cells[listed] = to_key(cells[listed_rows[i]]);
      listed += static_cast<std::size_t>(cells[listed] != to_key(common));
    }
    cells[listed] = to_key(common);
    listed_column<T>(index, cells, listed);
  }

  bool is_categorical(std::size_t index) const {
    const std::vector<std::uint32_t>& categorical = job_.options.categorical;
    return std::binary_search(categorical.begin(), categorical.end(), index);
  }

  /// A code for every row is quicker to read in small nodes, where memory allows.
  bool deserves_codes(std::size_t listed) const {
    constexpr std::size_t kFewCells = std::size_t{1} << 25;
    const std::size_t columns = job_.table.columns();
    if (listed * 16 >= rows_) return true;
    if (listed <= 2 * EncodedColumn::kShortList && columns > 512) return false;
    return !job_.table.is_sparse() || rows_ * columns <= kFewCells;
  }

  /// `keys` has those of listed_rows_, and then the common one.
  template <class T>
  void listed_column(std::size_t index, const KeyOf<T>* keys, std::size_t listed) {
    const bool with_codes = deserves_codes(listed) || is_categorical(index);
    const std::int32_t* rows = listed_rows_.data();
    auto& ranker = space<T>().ranker;
    ranker.rank(keys, listed + 1, worker_);
    refuse_infinity<T>(index, keys, [&](std::size_t at) -> std::size_t {
      if (at < listed) return rows[at];
      std::size_t row = 0;
      while (row < listed && rows[row] == static_cast<std::int32_t>(row)) ++row;
      return row;
    });

    const auto code_at = ranker.ranks();
    const Arrays arrays = lay_out<T>(index, with_codes, listed);
    EncodedColumn& column = job_.encoded.columns[index];
    const std::uint32_t common = code_at(listed);
    column.common_code = static_cast<std::int32_t>(common);
    column.listed = static_cast<std::int32_t>(listed);
    std::copy_n(rows, listed, arrays.listed_rows);
    for (std::size_t i = 0; i < listed; ++i) {
      arrays.listed_codes[i] = static_cast<std::int32_t>(code_at(i));
    }
    if (!with_codes) return;
    column.codes.fill(arrays.codes, rows_, [common](std::size_t) { return common; });
    column.codes.as_array(arrays.codes, [&](auto* codes) {
      for (std::size_t i = 0; i < listed; ++i) codes[rows[i]] = arrays.listed_codes[i];
    });
  }

  /// A memory map can be larger than memory, and the system would kill the process without a word.
  std::shared_ptr<void> take_memory(std::size_t bytes) {
    const std::size_t total = job_.bytes += bytes;
    if (total >> 26 != (total - bytes) >> 26)
      require_memory(static_cast<double>(total), "The first columns of X, as codes,");
    return slab_.take(bytes);
  }

  /// Allocates the column that was just ranked, and writes its values.
  template <class T>
  Arrays lay_out(std::size_t index, bool with_codes, std::size_t listed) {
    const Span<KeyOf<T>> distinct = space<T>().ranker.distinct();
    const auto number = [&](std::size_t code) {
      return Number::of(from_order_key<T>(distinct[code]));
    };
    EncodedColumn& column = job_.encoded.columns[index];
    column.has_missing = std::isnan(number(distinct.size - 1).high);
    const std::size_t levels = distinct.size - (column.has_missing ? 1 : 0);
    column.levels = static_cast<std::int32_t>(levels);
    column.codes.log_width = distinct.size <= 0x100 ? 0 : (distinct.size <= 0x10000 ? 1 : 2);
    column.codes.mask = column.codes.log_width == 2 ? -1 : (1 << (8 << column.codes.log_width)) - 1;

    const bool keeps_values = levels <= job_.options.most_values || is_categorical(index);
    const std::size_t values = keeps_values ? levels : 0;
    bool all_floats = true;
    bool any_low = false;
    for (std::size_t code = 0; code < values; ++code) {
      all_floats = all_floats && number(code).is_float();
      any_low = any_low || number(code).low != 0;
    }
    const std::size_t value_bytes = values * (all_floats ? 4 : (any_low ? 16 : 8));
    const std::size_t room = round_up<std::size_t>(listed, kPad);
    const std::size_t code_bytes = with_codes ? column.codes.bytes_for(rows_) : 0;
    job_.encoded.memory[index] = take_memory(value_bytes + 8 * room + code_bytes);
    auto* memory = static_cast<std::uint8_t*>(job_.encoded.memory[index].get());

    auto* floats = reinterpret_cast<float*>(memory);
    auto* doubles = reinterpret_cast<double*>(memory);
    for (std::size_t code = 0; code < values; ++code) {
      if (all_floats) floats[code] = static_cast<float>(number(code).high);
      if (!all_floats) doubles[code] = number(code).high;
      if (any_low) doubles[levels + code] = number(code).low;
    }
    column.floats = keeps_values && all_floats ? floats : nullptr;
    column.highs = all_floats ? nullptr : doubles;
    column.has_lows = any_low;

    auto* list = reinterpret_cast<std::int32_t*>(memory + value_bytes);
    std::fill_n(list, 2 * room, 0);
    column.listed_rows = list;
    column.listed_codes = list + room;
    return {list, list + room, memory + value_bytes + 8 * room};
  }

  Job& job_;
  Worker& worker_;
  std::size_t rows_;
  std::tuple<KeySpace<std::uint32_t>, KeySpace<std::uint64_t>> spaces_;
  Buffer<Keyed<std::uint32_t>> list_;
  Buffer<std::int32_t> listed_rows_;
  Slab slab_;
};

/// How many columns a thread takes at a time.
std::size_t columns_per_task(const Table& table, std::size_t threads) {
  constexpr std::size_t kMostKeys = std::size_t{1} << 22;
  if (table.is_sparse()) return divide_up(table.columns(), 16 * threads);
  if (!is_row_major(table)) return 1;
  const std::size_t balanced = divide_up(table.columns(), 2 * threads);
  return std::clamp<std::size_t>(std::min(balanced, kMostKeys / table.rows()), 1, 16);
}

}  // namespace

EncodedTable encode(const Table& table, const std::vector<std::uint32_t>& order,
                    const EncodeOptions& options, const Execution& execution) {
  Job job{table, order, options, {}, {}};
  const std::size_t columns = table.columns();
  job.encoded.columns.resize(columns);
  job.encoded.memory.resize(columns);
  if (table.is_sparse()) {
    job.index.assign(table.rows(), kAbsent);
    for (std::size_t i = 0; i < order.size(); ++i) {
      job.index[order[i]] = static_cast<std::int32_t>(i);
    }
  }

  const std::size_t cells = table.is_sparse() ? table.compressed().entries : table.rows() * columns;
  const std::size_t threads = threads_for(10.0 * static_cast<double>(cells), execution);
  const std::size_t step = columns_per_task(table, threads);
  run_parallel(divide_up(columns, step), threads, execution, [&](Worker& worker) {
    Encoder encoder(job, worker);
    for (std::size_t task = 0; worker.next(task);) {
      const std::size_t first = task * step;
      const std::size_t count = std::min(step, columns - first);
      const Column source = table.is_sparse() ? table.compressed().values : table.column(first);
      visit_type(source.type, [&](auto type) {
        using T = decltype(type);
        if (!table.is_sparse()) return encoder.dense_columns<T>(first, count);
        for (std::size_t j = 0; j < count; ++j) encoder.sparse_column<T>(first + j);
      });
    }
  });
  return std::move(job.encoded);
}

}  // namespace bagwood
