#include "compress/dictionary.hpp"

#include <algorithm>
#include <utility>

namespace bagwood::compress {

std::size_t DictionaryWriter::count() {
  constexpr std::size_t kAhead = 16;
  // A hash table of the entries' numbers from 1, which is never more than half full.
  const int bits = bit_width(given_.size()) + 1;
  std::vector<std::uint32_t> slots(std::size_t{1} << bits);
  const auto home = [bits](std::uint64_t value) {
    return (value ^ value >> 32) * 0x9E3779B97F4A7C15 >> (64 - bits);
  };
  for (std::size_t i = 0; i < given_.size(); ++i) {
    if (i + kAhead < given_.size()) __builtin_prefetch(&slots[home(given_[i + kAhead])]);
    std::size_t slot = home(given_[i]);
    while (slots[slot] != 0 && entries_[slots[slot] - 1].value != given_[i]) {
      slot = (slot + 1) & (slots.size() - 1);
    }
    if (slots[slot] == 0) {
      entries_.push_back({given_[i], 0});
      slots[slot] = static_cast<std::uint32_t>(entries_.size());
    }
    given_[i] = slots[slot] - 1;
    ++entries_[given_[i]].count;
  }
  return entries_.size();
}

std::vector<std::uint64_t> DictionaryWriter::write(Encoder& encoder) {
  // Each group of similar counts starts again from its least value, so finer groups cost more.
  std::vector<std::vector<std::pair<std::uint64_t, std::uint32_t>>> groups;
  for (std::uint32_t entry = 0; entry < entries_.size(); ++entry) {
    const auto group = static_cast<std::size_t>(bit_width(entries_[entry].count / 2));
    groups.resize(std::max(groups.size(), group + 1));
    groups[group].emplace_back(entries_[entry].value, entry);
  }

  encoder.put(kCount, entries_.size());
  std::vector<std::uint64_t> values;
  values.reserve(entries_.size());
  std::vector<std::uint32_t> indices(entries_.size());
  for (auto group = groups.rbegin(); group != groups.rend(); ++group) {
    std::sort(group->begin(), group->end(),
              [](const auto& a, const auto& b) { return a.first < b.first; });
    for (const auto& [value, entry] : *group) {
      const std::uint64_t previous = values.empty() ? 0 : values.back();
      encoder.put_bit(value < previous);
      encoder.put_sparse(SparseUse::dictionary, value < previous ? value : value - previous);
      indices[entry] = static_cast<std::uint32_t>(values.size());
      values.push_back(value);
    }
  }
  for (std::uint64_t& one : given_) one = indices[one];
  is_written_ = true;
  return values;
}

Dictionary::Dictionary(Decoder& decoder, DictionaryRoom& room)
    : values_(room.next), size_(decoder.take(kCount)), context_(index_context(size_)) {
  expect(size_ <= room.left, "its dictionaries are longer than it says");
  room.left -= size_;
  std::uint64_t value = 0;
  for (std::size_t index = 0; index < size_; ++index) {
    if (decoder.take_bit()) value = 0;
    value += decoder.take_sparse(SparseUse::dictionary);
    *room.next++ = value;
  }
}

}  // namespace bagwood::compress
