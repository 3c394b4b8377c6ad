// A hash table that numbers distinct texts in the order in which they come.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "schema/text.hpp"

namespace bagwood {

/// It views the texts, which must outlive it.
class TextIndex {
 public:
  static constexpr std::uint32_t kAbsent = ~std::uint32_t{0};

  std::size_t size() const { return texts_.size(); }

  std::uint32_t find(std::string_view text) const {
    return slots_[slot_of(text, hash_of(text))].number;
  }

  /// The number of `text`. If it is new, the index keeps the equal view that keep() returns.
  template <class Keep>
  std::uint32_t add(std::string_view text, const Keep& keep) {
    const std::uint32_t hash = hash_of(text);
    Slot& slot = slots_[slot_of(text, hash)];
    if (slot.number != kAbsent) return slot.number;
    const auto number = static_cast<std::uint32_t>(size());
    texts_.push_back(keep());
    slot = {hash, number};
    // A small table is kept sparse, since each collision costs a mispredicted branch.
    if (size() * (slots_.size() < 16384 ? 16 : 2) > slots_.size()) grow();
    return number;
  }

  std::uint32_t add(std::string_view text) {
    return add(text, [text] { return text; });
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = kAbsent;
  };

  static std::uint32_t hash_of(std::string_view text) {
    return static_cast<std::uint32_t>(hash_text(text));
  }

  /// The slot that has the text, or the free one where it belongs.
  std::size_t slot_of(std::string_view text, std::uint32_t hash) const {
    const std::size_t mask = slots_.size() - 1;
    for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
      const Slot& slot = slots_[at];
      if (slot.number == kAbsent || (slot.hash == hash && texts_[slot.number] == text)) return at;
    }
  }

  void grow() {
    std::vector<Slot> larger(2 * slots_.size());
    const std::size_t mask = larger.size() - 1;
    for (const Slot& slot : slots_) {
      if (slot.number == kAbsent) continue;
      std::size_t at = slot.hash & mask;
      while (larger[at].number != kAbsent) at = (at + 1) & mask;
      larger[at] = slot;
    }
    slots_ = std::move(larger);
  }

  std::vector<Slot> slots_ = std::vector<Slot>(32);
  std::vector<std::string_view> texts_;
};

}  // namespace bagwood
