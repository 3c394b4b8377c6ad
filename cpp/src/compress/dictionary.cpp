#include "compress/dictionary.hpp"

#include <algorithm>
#include <utility>

namespace bagwood::compress {

std::vector<std::uint64_t> DictionaryWriter::write(Encoder& encoder) {
  // Each group of similar counts starts again from its least value, so finer groups cost more.
  std::vector<std::pair<int, std::uint64_t>> sorted;
  sorted.reserve(size());
  for (const auto& [value, count] : entries_) sorted.emplace_back(-bit_width(count / 2), value);
  std::sort(sorted.begin(), sorted.end());

  encoder.put(kCount, size());
  std::vector<std::uint64_t> values;
  values.reserve(size());
  for (const auto& [group, value] : sorted) {
    const std::uint64_t previous = values.empty() ? 0 : values.back();
    encoder.put_bit(value < previous);
    encoder.put_sparse(SparseUse::dictionary, value < previous ? value : value - previous);
    entries_[value] = values.size();
    values.push_back(value);
  }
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
