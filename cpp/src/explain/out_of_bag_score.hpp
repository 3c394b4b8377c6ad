// Accuracy and R² on out-of-bag rows, and the guard that decides whether there are enough of them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagwood/explain.hpp"
#include "base/bits.hpp"

namespace bagwood {

/// The units in which R² measures one output's errors.
struct Scale {
  double mean = 0;
  double factor = 1;  ///< One over the standard deviation, unless that is 0.
};

/// For each output of a regression, over the rows that have a weight.
std::vector<Scale> scales_of(const Targets& targets, const double* weights);

/// Over the rows that have a vote, for one output. A classifier's loss is for all its outputs.
struct Totals {
  double rows = 0;
  double loss = 0;
  double sum = 0;
  double squares = 0;

  void operator+=(const Totals& more) {
    rows += more.rows;
    loss += more.loss;
    sum += more.sum;
    squares += more.squares;
  }
};

/// The accuracy of a classifier, or the mean over a regressor's outputs of R².
class DefaultMetric {
 public:
  DefaultMetric(const Targets& targets, const double* weights)
      : targets_(targets), scales_(scales_of(targets, weights)) {}

  /// How many Totals a score is made from.
  std::size_t parts() const { return targets_.labels != nullptr ? 1 : targets_.outputs; }

  /// For a row whose prediction is `sums` over `votes`.
  BAGWOOD_INLINE Totals of_row(std::size_t row, std::size_t part, const double* sums,
                               double votes) const {
    const std::size_t first = row * targets_.outputs;
    if (targets_.labels != nullptr) return {1, is_right(sums, votes, first) ? 0.0 : 1.0};
    const Scale& scale = scales_[part];
    const double value = targets_.values[first + part];
    const double error = (value - sums[part] / votes) * scale.factor;
    const double target = (value - scale.mean) * scale.factor;
    return {1, error * error, target, target * target};
  }

  double score(const std::vector<Totals>& totals) const;

 private:
  BAGWOOD_INLINE bool is_right(const double* sums, double votes, std::size_t first_label) const {
    const std::int32_t* labels = targets_.labels + first_label;
    for (const std::uint32_t classes : targets_.classes) {
      const double* best = std::max_element(sums, sums + classes);
      // The means can tie where the sums do not, and then the first wins.
      const auto ties = [&](double sum) {
        return sum > *best * 0.999 && sum / votes == *best / votes;
      };
      if (std::find_if(sums, best, ties) - sums != *labels++) return false;
      sums += classes;
    }
    return true;
  }

  const Targets& targets_;
  std::vector<Scale> scales_;
};

/// `has_vote` has an entry for each row.
Coverage coverage_of(const Targets& targets, const double* weights,
                     const std::vector<std::uint8_t>& has_vote);

/// The coverage of the first `members`, given each row's first_votes().
Coverage coverage_of(const TrainingData& data, const std::vector<std::uint32_t>& first_votes,
                     std::size_t members);

}  // namespace bagwood
