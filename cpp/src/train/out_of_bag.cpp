#include <vector>

#include "bagwood/error.hpp"
#include "bagwood/explain.hpp"
#include "base/check.hpp"

namespace bagwood {

std::vector<Draw> draws_for(std::size_t rows, const ForestOptions& options) {
  Draw draw{options.sample ? std::optional(sampler_for(rows, options)) : std::nullopt,
            options.first_member};
  std::vector<Draw> draws;
  for (std::int64_t tree = 0; tree < options.n_estimators; ++tree, ++draw.member)
    draws.push_back(draw);
  return draws;
}

void predict_out_of_bag(const Forest& forest, const Table& features, const Sampler& sampler,
                        double* predictions, Voting voting, const Execution& execution) {
  require<InvalidData>(sampler.rows() == features.rows(), "The sampler draws from ", sampler.rows(),
                       " rows, but X has ", features.rows());
  TrainingData data{features, Targets(), {}};
  for (std::size_t member = 0; member < forest.size(); ++member)
    data.draws.push_back({sampler, member});
  predict_out_of_bag(forest, data, predictions, voting, execution);
}

}  // namespace bagwood
