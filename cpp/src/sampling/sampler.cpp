#include "bagwood/sampler.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "bagwood/table.hpp"
#include "sampling/index_sampler.hpp"
#include "sampling/weights.hpp"

namespace bagwood {
namespace {

/// Items sorted into numbered sets: set i is items[starts[i]] up to items[starts[i + 1]].
struct Sets {
  std::vector<std::uint32_t> items;
  std::vector<std::uint32_t> starts{0};

  std::size_t size() const { return starts.size() - 1; }
};

/// Keeps the items' order within a set, and leaves out the empty sets. Keys are below `bound`.
template <class KeyOf>
Sets collect(const std::vector<std::uint32_t>& items, std::size_t bound, const KeyOf& key_of) {
  std::vector<std::uint32_t> next(bound);
  for (const std::uint32_t item : items) ++next[key_of(item)];
  Sets sets;
  for (std::uint32_t& index : next) {
    const std::uint32_t size = std::exchange(index, sets.starts.back());
    if (size > 0) sets.starts.push_back(index + size);
  }
  sets.items.resize(items.size());
  for (const std::uint32_t item : items) sets.items[next[key_of(item)]++] = item;
  return sets;
}

void check_numbers(const std::int32_t* numbers, std::size_t rows, const char* name) {
  for (std::size_t row = 0; numbers != nullptr && row < rows; ++row) {
    require<InvalidData>(static_cast<std::uint32_t>(numbers[row]) < rows, name, " has ",
                         numbers[row], " at row ", row, "; expected a number from 0 to ", rows - 1);
  }
}

/// Shares `draws` among the sets in proportion to their sizes, by largest remainder.
std::vector<std::size_t> apportion(std::size_t draws, const Sets& sets) {
  std::vector<std::size_t> shares;
  std::vector<std::pair<std::size_t, std::size_t>> shortfalls;
  const std::size_t total = sets.items.size();
  for (std::size_t set = 0; set < sets.size(); ++set) {
    const std::size_t claim = draws * (sets.starts[set + 1] - sets.starts[set]);
    shares.push_back(claim / total);
    shortfalls.emplace_back(total - claim % total, set);
  }
  std::sort(shortfalls.begin(), shortfalls.end());
  const std::size_t left = draws - std::accumulate(shares.begin(), shares.end(), std::size_t{0});
  for (std::size_t i = 0; i < left; ++i) ++shares[shortfalls[i].second];
  return shares;
}

std::size_t count_draws(const SampleOptions& options, std::size_t units) {
  const std::size_t total = options.max_samples.of(units, "max_samples");
  const std::size_t most = options.replace ? kMaxRows : units;
  require<InvalidOption>(total <= most, "The 'max_samples' parameter asks for ", total,
                         " draws, but must be <= ", most,
                         options.replace ? "" : " without replacement");
  return total;
}

}  // namespace

/// A unit is what one draw takes: a row, or a group of rows. Rows of weight 0 are in no unit.
struct Sampler::Plan {
  Plan(std::size_t row_count, const SampleOptions& options, std::uint64_t ensemble_seed)
      : rows(row_count), seed(ensemble_seed) {
    require<InvalidData>(rows >= 1 && rows <= kMaxRows, "A sample needs from 1 to ", kMaxRows,
                         " rows to draw from, got ", rows);
    check_weights(options.weights, rows);
    check_numbers(options.groups, rows, "groups");
    check_numbers(options.strata, rows, "stratify");
    if (options.weights == nullptr && options.groups == nullptr && options.strata == nullptr) {
      // Listing the units of a large table would take longer than drawing a few small samples.
      units_are_rows = true;
      draws = {count_draws(options, rows)};
      samplers.emplace_back(rows, std::vector<double>(), options.replace);
      return;
    }

    std::vector<std::uint32_t> units;
    units.reserve(rows);
    for (std::uint32_t row = 0; row < rows; ++row) {
      if (options.weights == nullptr || options.weights[row] > 0) units.push_back(row);
    }
    std::vector<double> group_weights;
    if (options.groups != nullptr) {
      groups = collect(units, rows, [&](std::uint32_t row) { return options.groups[row]; });
      units.resize(groups.size());
      std::iota(units.begin(), units.end(), 0);
      if (options.weights != nullptr) group_weights = weigh_groups(options.weights);
    }
    strata = collect(units, options.strata != nullptr ? rows : 1, [&](std::uint32_t unit) {
      return options.strata != nullptr ? stratum_of(unit, options.strata) : 0;
    });
    units_are_rows = groups.size() == 0 && units.size() == rows && strata.size() == 1;

    draws = apportion(count_draws(options, units.size()), strata);
    const double* weights = group_weights.empty() ? options.weights : group_weights.data();
    for (std::size_t stratum = 0; stratum < strata.size(); ++stratum) {
      const std::size_t begin = strata.starts[stratum];
      const std::size_t size = strata.starts[stratum + 1] - begin;
      std::vector<double> chances(weights != nullptr ? size : 0);
      for (std::size_t i = 0; i < chances.size(); ++i) {
        chances[i] = weights[strata.items[begin + i]];
      }
      samplers.emplace_back(size, std::move(chances), options.replace);
    }
  }

  template <class Visit>
  void for_each_row(std::uint32_t unit, const Visit& visit) const {
    if (groups.size() == 0) return visit(unit);
    for (std::size_t i = groups.starts[unit]; i < groups.starts[unit + 1]; ++i) {
      visit(groups.items[i]);
    }
  }

  std::int32_t stratum_of(std::uint32_t unit, const std::int32_t* row_strata) const {
    std::int32_t stratum = -1;
    for_each_row(unit, [&](std::uint32_t row) {
      require<InvalidData>(stratum < 0 || stratum == row_strata[row], "The group of row ", row,
                           " has more than one value of stratify, so it cannot be drawn whole");
      stratum = row_strata[row];
    });
    return stratum;
  }

  std::vector<double> weigh_groups(const double* weights) {
    std::vector<double> means;
    within_groups.assign(rows, 0);
    bool uneven = false;
    for (std::uint32_t group = 0; group < groups.size(); ++group) {
      const double first = weights[groups.items[groups.starts[group]]];
      double excess = 0;
      for_each_row(group, [&](std::uint32_t row) {
        excess += weights[row] - first;
        uneven = uneven || weights[row] != first;
      });
      means.push_back(first + excess / (groups.starts[group + 1] - groups.starts[group]));
      for_each_row(group,
                   [&](std::uint32_t row) { within_groups[row] = weights[row] / means.back(); });
    }
    if (!uneven) within_groups = {};
    return means;
  }

  template <class Take>
  void draw(std::uint64_t member, const Take& take) const {
    Random random(stream_key(seed, member, Stream::rows));
    if (units_are_rows) return samplers[0].draw(draws[0], random, take);
    for (std::size_t stratum = 0; stratum < samplers.size(); ++stratum) {
      const std::uint32_t* units = &strata.items[strata.starts[stratum]];
      samplers[stratum].draw(draws[stratum], random,
                             [&](std::uint32_t number) { for_each_row(units[number], take); });
    }
  }

  std::size_t rows;
  std::uint64_t seed;
  Sets groups;  ///< Of rows.
  Sets strata;  ///< Of units.
  bool units_are_rows = false;
  std::vector<IndexSampler> samplers;  ///< One for each stratum, as are the draws.
  std::vector<std::size_t> draws;
  std::vector<double> within_groups;
};

Sampler::Sampler(std::size_t rows, const SampleOptions& options, std::uint64_t seed)
    : plan_(std::make_shared<const Plan>(rows, options, seed)) {}

std::size_t Sampler::rows() const { return plan_->rows; }

std::vector<std::uint32_t> Sampler::draw(std::uint64_t member) const {
  std::vector<std::uint32_t> rows;
  plan_->draw(member, [&](std::uint32_t row) { rows.push_back(row); });
  if (plan_->strata.size() > 1) {
    Random random(stream_key(plan_->seed, member, Stream::order));
    for (auto size = static_cast<std::uint32_t>(rows.size()); size > 1; --size) {
      std::swap(rows[size - 1], rows[random.below(size)]);
    }
  }
  return rows;
}

void Sampler::count(std::uint64_t member, std::vector<std::uint32_t>& counts) const {
  counts.assign(plan_->rows, 0);
  plan_->draw(member, [cells = counts.data()](std::uint32_t row) { ++cells[row]; });
}

const std::vector<double>& Sampler::weights_within_groups() const { return plan_->within_groups; }

std::uint32_t member_seed(std::uint64_t seed, std::uint64_t member) {
  return static_cast<std::uint32_t>((seed ^ seed >> 32) + member * 0x9e3779b9);
}

std::vector<std::uint32_t> member_features(std::size_t features, Amount max_features, bool replace,
                                           std::uint64_t seed, std::uint64_t member) {
  const std::size_t draws = max_features.of(features, "max_features");
  const bool too_large = max_features.rule == Amount::Rule::fraction && max_features.value > 1;
  require<InvalidOption>(draws <= features && !too_large,
                         "The 'max_features' parameter must be <= n_features, which is ", features,
                         ", or a fraction up to 1; got ", max_features.value);
  Random random(stream_key(seed, member, Stream::features));
  std::vector<std::uint32_t> drawn;
  drawn.reserve(draws);
  IndexSampler(features, {}, replace).draw(draws, random, [&](std::uint32_t feature) {
    drawn.push_back(feature);
  });
  return drawn;
}

}  // namespace bagwood
