// Bootstrap samples and subsamples.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace bagwood {

/// A number of rows or features: outright, or in terms of how many there are.
struct Amount {
  enum class Rule : std::uint8_t { count, fraction, sqrt, log2, third };

  Rule rule = Rule::fraction;
  double value = 1;

  /// A count, a fraction of the total, all of it, or its square root, binary logarithm or third.
  static Amount count(std::int64_t count) { return {Rule::count, static_cast<double>(count)}; }
  static Amount fraction(double fraction) { return {Rule::fraction, fraction}; }
  static Amount all() { return fraction(1); }
  static Amount sqrt() { return {Rule::sqrt}; }
  static Amount log2() { return {Rule::log2}; }
  static Amount third() { return {Rule::third}; }

  /// The number out of `total`, rounded down to at least 1. Errors name the option as `name`.
  std::size_t of(std::size_t total, const char* name) const;
};

/// The arrays have an entry per row, and may be null.
struct SampleOptions {
  /// The draws: rows, or groups if there are any. Those of weight 0 are not counted in a fraction.
  Amount max_samples = Amount::all();
  bool replace = true;

  /// Each row's chance of being drawn, on any scale. A group's is the mean of its rows'.
  const double* weights = nullptr;

  /// Numbers from 0, below the row count. Rows that share one are drawn together.
  const std::int32_t* groups = nullptr;

  /// Numbers from 0, below the row count. Each stratum gets its share of the draws.
  const std::int32_t* strata = nullptr;
};

/// Draws the samples of an ensemble's members. A sample depends on the seed and the member's
/// number alone, on every platform. Threads may share a sampler.
class Sampler {
 public:
  /// Checks the options, and prepares to draw from this many rows.
  Sampler(std::size_t rows, const SampleOptions& options, std::uint64_t seed);

  /// The number of rows that it draws from.
  std::size_t rows() const;

  /// The rows of a member's sample, in the order drawn. Strata are shuffled together.
  std::vector<std::uint32_t> draw(std::uint64_t member) const;

  /// The same sample, as the number of times that it holds each row.
  void count(std::uint64_t member, std::vector<std::uint32_t>& counts) const;

  /// Drawing a group cannot express that its rows differ in weight. Where they do, this is the
  /// weight that a fit must still give each row; otherwise it is empty.
  const std::vector<double>& weights_within_groups() const;

 private:
  struct Plan;
  std::shared_ptr<const Plan> plan_;
};

/// A seed for whatever else is random in a member. A lone tree with this seed draws its features
/// as the member does.
std::uint32_t member_seed(std::uint64_t seed, std::uint64_t member);

/// The columns that a member of a bag sees. All of them, without replacement, stay in order.
std::vector<std::uint32_t> member_features(std::size_t features, Amount max_features, bool replace,
                                           std::uint64_t seed, std::uint64_t member);

}  // namespace bagwood
