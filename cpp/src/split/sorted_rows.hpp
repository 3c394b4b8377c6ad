// A node's rows in the order of their codes, for the searches that take them one at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "base/radix_sort.hpp"
#include "split/node.hpp"

BAGWOOD_KERNEL_BEGIN

/// Each row's key_of(row), with the row as its index.
template <class KeyOfRow>
auto sort_rows(int size, const KeyOfRow& key_of, Scratch& scratch)
    -> const Keyed<decltype(key_of(0))>* {
  using Entry = Keyed<decltype(key_of(0))>;
  auto* entries = static_cast<Entry*>(scratch.take_record<Entry>(std::size_t{2} * size));
  for (int i = 0; i < size; ++i) new (entries + i) Entry{key_of(i), static_cast<std::uint32_t>(i)};
  return radix_sort(entries, entries + size, size);
}

struct SortedRows {
  /// There must be two keys. A key plus `first_cut` is its code.
  template <class KeyOfRow>
  SortedRows(int size, const KeyOfRow& key_of, std::int32_t first_cut, Scratch& scratch)
      : rows(sort_rows(size, key_of, scratch)),
        cuts(scratch.take<std::int32_t>(size + kPad)),
        left_rows(scratch.take<std::int32_t>(size + kPad)) {
    int found = 0;
    for (int i = 1; i < size; ++i) {
      cuts[found] = first_cut + static_cast<std::int32_t>(rows[i - 1].key);
      left_rows[found] = i;
      found += static_cast<int>(rows[i].key != rows[i - 1].key);
    }
    count = found;
    pad_with_last(cuts, count);
    pad_with_last(left_rows, count);
  }

  const Keyed<std::uint32_t>* rows;
  int count;                ///< Of the cuts: one between each two neighbouring keys.
  std::int32_t* cuts;       ///< Padded.
  std::int32_t* left_rows;  ///< For each cut, padded.
};

BAGWOOD_KERNEL_END
