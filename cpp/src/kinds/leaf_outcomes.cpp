#include "kinds/leaf_outcomes.hpp"

#include <algorithm>
#include <utility>

#include "base/bytes.hpp"
#include "base/varint.hpp"

namespace bagwood {
namespace {

/// An entry holds a count below this in two bits. Any other follows it in full.
constexpr std::uint32_t kLongCount = 4;

/// Calls visit(case, count) for each entry of the leaf that starts at `at`, and returns its end.
template <class Visit>
const std::uint8_t* read_entries(const std::uint8_t* at, const std::uint8_t* end,
                                 const Visit& visit) {
  for (std::uint64_t least = 0;;) {
    const std::uint64_t head = read_varint(at, end);
    const std::uint64_t index = least + (head >> 3);
    const std::uint64_t short_count = head >> 1 & 3;
    visit(index, short_count != 0 ? short_count : read_varint(at, end));
    if ((head & 1) != 0) return at;
    least = index + 1;
  }
}

}  // namespace

LeafOutcomes::LeafOutcomes(std::vector<std::uint8_t> bytes, std::size_t leaves, const Cases& cases)
    : bytes_(std::move(bytes)) {
  const std::uint8_t* const end = bytes_.data() + bytes_.size();
  const std::uint8_t* at = bytes_.data();
  for (std::size_t leaf = 0; leaf < leaves; ++leaf) {
    at = read_entries(at, end, [&](std::uint64_t index, std::uint64_t count) {
      expect(index < cases.codes.size() && count >= 1 && count >> 32 == 0,
             "a leaf's times are out of range");
    });
    starts_.push_back(at - bytes_.data());
  }
  expect(at == end, "a tree has times for more leaves than it has");
}

void LeafOutcomes::add_leaf(const std::vector<Entry>& entries) {
  bytes_.resize(starts_.back() + 2 * kLongestVarint * entries.size());
  std::uint8_t* at = bytes_.data() + starts_.back();
  std::uint32_t least = 0;
  for (const Entry& entry : entries) {
    const std::uint32_t short_count = entry.count < kLongCount ? entry.count : 0;
    const std::uint32_t is_last = &entry == &entries.back() ? 1 : 0;
    at = write_varint(at, std::uint64_t{entry.index - least} << 3 | short_count << 1 | is_last);
    if (short_count == 0) at = write_varint(at, entry.count);
    least = entry.index + 1;
  }
  starts_.push_back(at - bytes_.data());
  bytes_.resize(starts_.back());
}

void LeafOutcomes::read(std::size_t leaf, const Cases& cases, std::vector<LeafStep>& steps) const {
  steps.clear();
  read_entries(bytes_.data() + starts_[leaf], bytes_.data() + starts_[leaf + 1],
               [&](std::uint64_t index, std::uint64_t count) {
                 const std::uint32_t code = cases.codes[index];
                 const double weight = static_cast<double>(count) *
                                       (cases.weights.empty() ? 1 : cases.weights[index]);
                 if (!steps.empty() && steps.back().outcome.code == code) {
                   steps.back().weight += weight;
                 } else {
                   LeafStep& step = steps.emplace_back();
                   step.outcome = {code};
                   step.weight = weight;
                 }
               });
  double at_risk = 0;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    step->at_risk = at_risk += step->weight;
  }
}

}  // namespace bagwood
