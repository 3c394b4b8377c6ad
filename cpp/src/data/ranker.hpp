// Turns keys into dense ranks: 0 for the least, 1 for the next, and so on.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/bits.hpp"
#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "base/radix_sort.hpp"

namespace bagwood {

/// Most columns have far fewer values than rows, so it hashes them and sorts only the distinct
/// ones. Once that stops paying, it sorts them all. One ranker serves many columns in turn.
template <class Key>
class Ranker {
 public:
  void rank(const Key* keys, std::size_t size, Worker& worker) {
    ids_.reserve(size);
    const bool is_hashed = number_distinct(keys, size);
    if (!is_hashed) {
      entries_.clear();
      Keyed<Key>* entries = entries_.extend(size);
      for (std::uint32_t i = 0; i < size; ++i) entries[i] = {keys[i], i};
    }
    const std::size_t count = entries_.size();
    Keyed<Key>* spare = spare_.reserve(count);
    const Keyed<Key>* sorted = radix_sort(&entries_[0], spare, count, [&] { worker.check(); });
    std::uint32_t* ranks = is_hashed ? id_ranks_.reserve(count) : ids_.data();
    auto* distinct = reinterpret_cast<Key*>(sorted == spare ? &entries_[0]
                                                            : spare);  // The sort is done with it.
    std::uint32_t rank = 0;
    for (std::size_t i = 0; i < count; ++i) {
      rank += static_cast<std::uint32_t>(i > 0 && sorted[i].key != sorted[i - 1].key);
      if (i % (1 << 20) == (1 << 20) - 1) worker.check();
      ranks[sorted[i].index] = rank;
      distinct[rank] = sorted[i].key;
    }
    distinct_ = {distinct, rank + 1};
    is_hashed_ = is_hashed;
  }

  /// A function from a key's index to its rank.
  auto ranks() const {
    return [ranks = is_hashed_ ? id_ranks_.data() : nullptr, ids = ids_.data()](std::size_t index) {
      return ranks != nullptr ? ranks[ids[index]] : ids[index];
    };
  }

  /// In ascending order.
  Span<Key> distinct() const { return distinct_; }

 private:
  static constexpr std::uint32_t kEmpty = ~0U;

  /// Lists the distinct keys in entries_, and gives each key its entry's number as an id. Gives up
  /// when there are too many, or when keys collide as only chosen ones would.
  bool number_distinct(const Key* keys, std::size_t size) {
    const std::size_t most = std::clamp<std::size_t>(size / 3, 16, 1 << 16);
    std::size_t probes_left = 4 * size;
    entries_.clear();
    int bits = rehash(6);
    std::uint32_t* ids = ids_.data();
    for (std::size_t i = 0;; ++i) {
      // Most keys are found at once.
      const Keyed<Key>* slots = slots_.data();
      for (; i < size; ++i) {
        const Keyed<Key> found = slots[home(keys[i], bits)];
        if (found.key != keys[i] || found.index == kEmpty) break;
        ids[i] = found.index;
      }
      if (i == size) return true;

      Keyed<Key>* slot = &slots_[home(keys[i], bits)];
      for (; slot->index != kEmpty && slot->key != keys[i]; slot = after(slot)) {
        if (probes_left-- == 0) return false;
      }
      if (slot->index == kEmpty) {
        if (entries_.size() == most) return false;
        *slot = {keys[i], static_cast<std::uint32_t>(entries_.size())};
        *entries_.extend(1) = *slot;
      }
      ids[i] = slot->index;
      // A sparse table has fewer collisions, while it is small beside the column.
      const std::size_t room = slots_.size() * 4 <= std::min<std::size_t>(size, 1 << 14) ? 16 : 3;
      if (entries_.size() * room > slots_.size()) bits = rehash(bits + 2);
    }
  }

  static std::size_t home(std::uint64_t key, int bits) {
    if constexpr (sizeof(Key) == 8) key ^= key >> 32;
    return key * 0x9e3779b97f4a7c15 >> (64 - bits);
  }

  Keyed<Key>* after(Keyed<Key>* slot) { return slot == &slots_.back() ? slots_.data() : slot + 1; }

  int rehash(int bits) {
    slots_.assign(std::size_t{1} << bits, {0, kEmpty});
    for (const Keyed<Key>& entry : entries_.span()) {
      Keyed<Key>* slot = &slots_[home(entry.key, bits)];
      while (slot->index != kEmpty) slot = after(slot);
      *slot = entry;
    }
    return bits;
  }

  std::vector<Keyed<Key>> slots_;
  List<Keyed<Key>> entries_;
  Buffer<Keyed<Key>> spare_;
  Buffer<std::uint32_t> ids_;  ///< For each key. Unless they were hashed, it is the rank.
  Buffer<std::uint32_t> id_ranks_;
  Span<Key> distinct_;
  bool is_hashed_ = false;
};

}  // namespace bagwood
