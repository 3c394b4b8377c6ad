// Harrell's concordance index.

#include <cmath>
#include <cstdint>
#include <vector>

#include "base/number.hpp"
#include "base/radix_sort.hpp"
#include "kinds/survival.hpp"
#include "sampling/weights.hpp"

namespace bagwood {
namespace {

/// Sums of weights by rank, in a Fenwick tree.
class RankedWeights {
 public:
  explicit RankedWeights(std::size_t ranks) : sums_(ranks + 1) {}

  void add(std::size_t rank, double weight) {
    for (std::size_t i = rank + 1; i < sums_.size(); i += i & (0 - i)) sums_[i] += weight;
  }

  double below(std::size_t rank) const {
    double sum = 0;
    for (std::size_t i = rank; i > 0; i &= i - 1) sum += sums_[i];
    return sum;
  }

 private:
  std::vector<double> sums_;
};

using SortedRows = std::vector<Keyed<std::uint64_t>>;

template <class KeyOfRow>
SortedRows sort_rows(const std::vector<std::uint32_t>& rows, const KeyOfRow& key_of) {
  SortedRows keyed;
  keyed.reserve(rows.size());
  for (const std::uint32_t row : rows) keyed.push_back({key_of(row), row});
  SortedRows spare(rows.size());
  const bool is_in_place = radix_sort(keyed.data(), spare.data(), rows.size()) == keyed.data();
  return is_in_place ? std::move(keyed) : std::move(spare);
}

}  // namespace

double concordance_index(const SurvivalTargets& targets, const double* risks,
                         const double* weights) {
  require<InvalidData>(targets.rows <= kMaxRows, "y has ", targets.rows, " rows; the limit is ",
                       kMaxRows);
  check_times(targets);
  check_weights(weights, targets.rows);
  std::vector<std::uint32_t> rows;
  double total = 0;
  for (std::uint32_t row = 0; row < targets.rows; ++row) {
    if (std::isnan(risks[row])) continue;
    rows.push_back(row);
    total += weights != nullptr ? weights[row] : 1;
  }
  const double scale = scale_to_bits(total, 0);  // So that no product overflows.
  const auto weight = [&](std::size_t row) {
    return scale * (weights != nullptr ? weights[row] : 1);
  };

  std::vector<std::uint32_t> ranks(targets.rows);
  const SortedRows by_risk =
      sort_rows(rows, [&](std::size_t row) { return order_key(risks[row]); });
  for (std::uint32_t i = 1; i < by_risk.size(); ++i) {
    ranks[by_risk[i].index] =
        by_risk[i].key == by_risk[i - 1].key ? ranks[by_risk[i - 1].index] : i;
  }

  // Every time has the same sign, which makes room for a bit that puts censored rows after events.
  const SortedRows by_time = sort_rows(rows, [&](std::size_t row) {
    return order_key(targets.times[row]) << 1 | (targets.events[row] != 0 ? 0 : 1);
  });
  RankedWeights later(rows.size());
  double all_later = 0;
  double concordant = 0;
  double comparable = 0;
  for (std::size_t end = by_time.size(), begin = end; end > 0; end = begin) {
    for (; begin > 0 && by_time[begin - 1].key == by_time[end - 1].key; --begin) {
      const std::uint32_t row = by_time[begin - 1].index;
      if (targets.events[row] == 0) continue;
      concordant += weight(row) * (later.below(ranks[row]) + later.below(ranks[row] + 1)) / 2;
      comparable += weight(row) * all_later;
    }
    for (std::size_t i = begin; i < end; ++i) {
      later.add(ranks[by_time[i].index], weight(by_time[i].index));
      all_later += weight(by_time[i].index);
    }
  }
  return comparable > 0 ? concordant / comparable : std::nan("");
}

}  // namespace bagwood
