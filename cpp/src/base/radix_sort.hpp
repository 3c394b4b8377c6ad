// A stable sort of integer keys in linear time.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace bagwood {

template <class Key>
struct Keyed {
  Key key;
  std::uint32_t index;
};

/// Sorts `entries` by key. Where keys are equal the indices must ascend, and still do.
/// `spare` is as large. The result is in one of the two arrays, which is returned. A long sort
/// calls pause() between its passes.
template <class Key, class Pause>
Keyed<Key>* radix_sort(Keyed<Key>* entries, Keyed<Key>* spare, std::size_t size,
                       const Pause& pause) {
  if (size < 12 * sizeof(Key)) {
    std::sort(entries, entries + size, [](const Keyed<Key>& a, const Keyed<Key>& b) {
      return a.key < b.key || (a.key == b.key && a.index < b.index);
    });
    return entries;
  }
  Key varying = 0;
  for (std::size_t i = 0; i < size; ++i) varying |= entries[i].key ^ entries[0].key;

  for (unsigned shift = 0; shift < 8 * sizeof(Key); shift += 8) {
    if ((varying >> shift & 255) == 0) continue;
    std::array<std::uint32_t, 256> next{};
    for (std::size_t i = 0; i < size; ++i) ++next[entries[i].key >> shift & 255];
    std::uint32_t start = 0;
    for (std::uint32_t& index : next) start += std::exchange(index, start);
    for (std::size_t i = 0; i < size; ++i) {
      spare[next[entries[i].key >> shift & 255]++] = entries[i];
    }
    std::swap(entries, spare);
    if (size >> 16 != 0) pause();
  }
  return entries;
}

template <class Key>
Keyed<Key>* radix_sort(Keyed<Key>* entries, Keyed<Key>* spare, std::size_t size) {
  return radix_sort(entries, spare, size, [] {});
}

}  // namespace bagwood
