// Scoring with each tree limited to some of the rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagwood/score.hpp"

namespace bagwood {

/// A bit for each row.
class RowSet {
 public:
  RowSet() = default;

  template <class Contains>
  RowSet(std::size_t rows, const Contains& contains) : words_(rows / 64 + 1) {
    for (std::size_t row = 0; row < rows; ++row) {
      words_[row / 64] |= static_cast<std::uint64_t>(contains(row)) << row % 64;
    }
  }

  bool contains(std::size_t row) const { return (words_[row / 64] >> row % 64 & 1) != 0; }

 private:
  std::vector<std::uint64_t> words_;
};

/// predict(), where tree i votes only on the rows in voters[i], or on all if `voters` is null. A
/// row with no vote gets NaN.
void average_trees(const Forest& forest, const Table& table, const RowSet* voters,
                   double* predictions, Voting voting, const Execution& execution);

}  // namespace bagwood
