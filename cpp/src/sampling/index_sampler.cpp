#include "sampling/index_sampler.hpp"

#include <numeric>
#include <utility>

#include "base/logarithm.hpp"

namespace bagwood {
namespace {

/// The start of a Fisher-Yates shuffle, in time for the draws alone: a hash table holds the few
/// numbers that have moved.
std::vector<std::uint32_t> few_of_many(std::size_t draws, std::uint32_t size, Random& random) {
  struct Moved {
    std::uint32_t index;
    std::uint32_t number;
  };
  constexpr std::uint32_t kFree = ~0U;
  std::vector<Moved> table(std::size_t{4} << bit_width(draws), {kFree, 0});
  const auto number_at = [&, mask = table.size() - 1](std::uint32_t index) -> std::uint32_t& {
    std::size_t slot = (index * std::uint64_t{0x9e3779b97f4a7c15} >> 32) & mask;
    while (table[slot].index != index && table[slot].index != kFree) slot = (slot + 1) & mask;
    if (table[slot].index == kFree) table[slot] = {index, index};
    return table[slot].number;
  };
  std::vector<std::uint32_t> numbers(draws);
  for (std::uint32_t i = 0; i < draws; ++i) {
    const std::uint32_t first = number_at(i);
    numbers[i] = std::exchange(number_at(i + random.below(size - i)), first);
  }
  return numbers;
}

}  // namespace

IndexSampler::IndexSampler(std::size_t size, std::vector<double> weights, bool replace)
    : size_(static_cast<std::uint32_t>(size)), replace_(replace) {
  if (weights.empty()) return;
  const auto [least, greatest] = std::minmax_element(weights.begin(), weights.end());
  if (*least == *greatest) return;
  const double unit = *greatest;
  for (double& weight : weights) weight /= unit;
  weights_ = std::move(weights);
  if (replace) build_alias_columns();
}

void IndexSampler::build_alias_columns() {
  const double mean = std::accumulate(weights_.begin(), weights_.end(), 0.0) / size_;
  std::vector<std::uint32_t> light;
  std::vector<std::uint32_t> heavy;
  for (std::uint32_t number = 0; number < size_; ++number) {
    columns_.push_back({weights_[number] / mean, number});
    (columns_.back().own_share < 1 ? light : heavy).push_back(number);
  }
  // A column that rounding leaves over is its own alias, which is right.
  while (!light.empty() && !heavy.empty()) {
    AliasColumn& filled = columns_[light.back()];
    light.pop_back();
    filled.alias = heavy.back();
    double& rest = columns_[heavy.back()].own_share;
    rest = (rest + filled.own_share) - 1;
    if (rest < 1) {
      light.push_back(heavy.back());
      heavy.pop_back();
    }
  }
  weights_ = {};
}

/// An odd number of draws may write one more.
void IndexSampler::with_replacement(std::size_t draws, Random& stream,
                                    std::uint32_t* numbers) const {
  Random random = stream;  // A local copy stays in a register.
  const std::uint32_t size = size_;
  for (std::size_t i = 0; i < draws; i += 2) {
    const auto [first, second] = random.two_below(size);
    numbers[i] = first;
    numbers[i + 1] = second;
  }
  for (std::size_t i = 0; i < draws && !columns_.empty(); ++i) {
    const AliasColumn column = columns_[numbers[i]];
    const std::uint32_t alias = in_register(column.alias);
    numbers[i] = random.unit() < column.own_share ? in_register(numbers[i]) : alias;
  }
  stream = random;
}

std::vector<std::uint32_t> IndexSampler::without_replacement(std::size_t draws,
                                                             Random& random) const {
  if (weights_.empty() && draws < size_ / 32) return few_of_many(draws, size_, random);
  std::vector<std::uint32_t> numbers(size_);
  std::iota(numbers.begin(), numbers.end(), 0);
  if (draws == size_) return numbers;

  if (weights_.empty()) {
    for (std::uint32_t i = 0; i < draws; ++i) {
      std::swap(numbers[i], numbers[i + random.below(size_ - i)]);
    }
  } else {
    // Efraimidis and Spirakis: each number arrives after an exponential wait, at a rate equal to
    // its weight, and the first to arrive are drawn.
    std::vector<std::pair<double, std::uint32_t>> arrivals(size_);
    for (const std::uint32_t number : numbers) {
      const double wait = -baseline::log(1 - random.unit());
      arrivals[number] = {wait / std::max(weights_[number], 1e-300), number};
    }
    const auto last = arrivals.begin() + static_cast<std::ptrdiff_t>(draws);
    std::nth_element(arrivals.begin(), last, arrivals.end());
    std::sort(arrivals.begin(), last);
    for (std::size_t i = 0; i < draws; ++i) numbers[i] = arrivals[i].second;
  }
  numbers.resize(draws);
  return numbers;
}

}  // namespace bagwood
