#include <vector>

#include "bagwood/error.hpp"
#include "bagwood/train.hpp"
#include "base/check.hpp"
#include "base/parallel.hpp"
#include "score/batch.hpp"

namespace bagwood {

void predict_out_of_bag(const Forest& forest, const Table& features, const Sampler& sampler,
                        double* predictions, Voting voting, const Execution& execution) {
  const std::size_t rows = features.rows();
  require<InvalidData>(sampler.rows() == rows, "The sampler draws from ", sampler.rows(),
                       " rows, but X has ", rows);
  std::vector<RowSet> left_out(forest.size());
  const double nanoseconds = 3.0 * static_cast<double>(rows * forest.size());
  run_parallel(forest.size(), threads_for(nanoseconds, execution), execution, [&](Worker& worker) {
    std::vector<std::uint32_t> counts;
    for (std::size_t member = 0; worker.next(member);) {
      sampler.count(member, counts);
      left_out[member] = RowSet(rows, [&](std::size_t row) { return counts[row] == 0; });
    }
  });
  average_trees(forest, features, left_out.data(), predictions, voting, execution);
}

}  // namespace bagwood
