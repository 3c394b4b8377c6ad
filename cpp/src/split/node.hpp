// A node's rows, as the search for its split reads them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/memory.hpp"
#include "base/simd.hpp"
#include "split/run.hpp"

BAGWOOD_KERNEL_BEGIN

/// Every array of a node is padded with copies of its last row that weigh nothing, so that no
/// loop needs a tail.
struct NodeRows {
  Run run;
  std::int32_t* rows = nullptr;
  std::int32_t* tags = nullptr;

  BAGWOOD_INLINE int size() const { return run.size; }
};

/// Copies a node's rows from `first` on, which may be onto themselves, padded to `end`. It stores
/// whole vectors, placed as the search reads them, so that those loads need not wait.
BAGWOOD_INLINE void pad_rows(const NodeRows& from, int first, int end, std::int32_t count_mask,
                             const NodeRows& to) {
  const int size = from.size();
  const Ints last_row = splat(from.rows[size - 1]);
  const Ints weightless = splat(from.tags[size - 1] & ~count_mask);
  for (int i = first; i < end; i += kLanes) {
    const Ints is_row = lanes_within(i, size);
    store(to.rows + i, is_row ? load(from.rows + i) : last_row);
    store(to.tags + i, is_row ? load(from.tags + i) : weightless);
  }
}

/// The least and the greatest of some codes.
struct Range {
  std::int32_t low;
  std::int32_t high;
};

BAGWOOD_INLINE Range range_of(const std::int32_t* codes, int size) {
  Ints low = load(codes);
  Ints high = low;
  for (int i = kLanes; i < size; i += kLanes) {
    low = min(low, load(codes + i));
    high = max(high, load(codes + i));
  }
  return {least(low), greatest(high)};
}

/// The same without the code of NaN, which is the greatest and is not the only one.
BAGWOOD_INLINE Range known_range(const std::int32_t* codes, int size, std::int32_t missing) {
  Ints low = splat(missing);
  Ints high{};
  for (int i = 0; i < size; i += kLanes) {
    low = min(low, load(codes + i));
    high = max(high, keep(load(codes + i) < missing, load(codes + i)));
  }
  return {least(low), greatest(high)};
}

/// Copies padded codes, with one of them changed to another.
BAGWOOD_INLINE void replace_code(const std::int32_t* codes, int end, std::int32_t old_code,
                                 std::int32_t new_code, std::int32_t* to) {
  for (int i = 0; i < end; i += kLanes) {
    store(to + i, load(codes + i) == old_code ? splat(new_code) : load(codes + i));
  }
}

/// Pads an array with its last element. It needs room for kPad elements past the end.
BAGWOOD_INLINE void pad_with_last(std::int32_t* array, int size) {
  const Ints last = splat(array[size - 1]);
  for (int i = 0; i < kPad; i += kLanes) store(array + size + i, last);
}

/// One thread's memory for the node in hand.
class Scratch {
 public:
  struct Mark {
    Stack<std::int32_t>::Mark ints;
    Stack<double>::Mark doubles;
  };

  /// With room for padding.
  template <class T>
  BAGWOOD_INLINE T* take(std::size_t size) {
    return of<T>(ints_, doubles_).take(round_up<std::size_t>(size, kPad));
  }

  /// Room for records that need no destructor.
  template <class Record>
  BAGWOOD_INLINE void* take_record(std::size_t count = 1) {
    return doubles_.take(divide_up(count * sizeof(Record), sizeof(double)));
  }

  /// All 0, and to be left so.
  template <class T>
  BAGWOOD_INLINE T* histogram(std::size_t size) {
    std::vector<T>& cells = of<T>(int_cells_, double_cells_);
    if (cells.size() < size + 16) cells.assign(size + size / 2 + 16, 0);
    const std::size_t to_next_line =
        (64 - reinterpret_cast<std::uintptr_t>(cells.data()) % 64) / sizeof(T);
    return &cells[to_next_line];
  }

  /// Likewise.
  std::uint64_t* bitmap(std::size_t words) {
    if (bitmap_.size() < words) bitmap_.resize(words);
    return bitmap_.data();
  }

  BAGWOOD_INLINE Mark mark() const { return {ints_.mark(), doubles_.mark()}; }

  BAGWOOD_INLINE void rewind(const Mark& mark) {
    ints_.rewind(mark.ints);
    doubles_.rewind(mark.doubles);
  }

  BAGWOOD_INLINE void clear() {
    ints_.clear();
    doubles_.clear();
  }

 private:
  template <class T, class ForInts, class ForDoubles>
  BAGWOOD_INLINE static auto& of(ForInts& ints, ForDoubles& doubles) {
    if constexpr (std::is_same_v<T, double>) {
      return doubles;
    } else {
      return ints;
    }
  }

  Stack<std::int32_t> ints_;
  Stack<double> doubles_;
  std::vector<std::int32_t> int_cells_;
  std::vector<double> double_cells_;
  std::vector<std::uint64_t> bitmap_;
};

BAGWOOD_KERNEL_END
