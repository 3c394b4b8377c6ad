#include "tune/bagging.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "model/leaves.hpp"
#include "train/trainer.hpp"
#include "tune/boosting.hpp"
#include "tune/router.hpp"

namespace bagwood {

BaggedTrees::BaggedTrees(const Problem& problem, const Trial& trial, std::uint64_t number)
    : problem_(problem), options_(options_for(problem, trial, trial.random_share > 0)) {
  if (number > 0) options_.seed = Random::derive(Random(options_.seed).next(), number);
}

void BaggedTrees::resize(std::size_t trees, Progress& progress) {
  if (trees <= trees_.size()) return trees_.resize(trees);
  ForestOptions more = options_;
  more.first_member = trees_.size();
  more.n_estimators = static_cast<std::int64_t>(trees - trees_.size());
  const Forest grown = grow_forest(problem_.set, more, progress.execution());
  trees_.insert(trees_.end(), grown.trees().begin(), grown.trees().end());
  progress.add(grown.size());
}

std::vector<double> BaggedTrees::predict_out_of_bag(const Judge& judge,
                                                    const Execution& execution) const {
  struct Vote {
    std::int32_t row;
    std::uint32_t payload;
  };
  const TrainingSet& set = problem_.set;
  const Sampler sampler = sampler_for(set.table.rows(), options_);
  std::vector<std::vector<Vote>> votes(trees_.size());
  const std::size_t threads =
      threads_for(10 * static_cast<double>(trees_.size() * set.rows()), execution);
  run_parallel(trees_.size(), threads, execution, [&](Worker& worker) {
    std::vector<std::uint32_t> counts;
    std::vector<std::int32_t> rows;
    for (std::size_t tree = 0; worker.next(tree);) {
      sampler.count(tree, counts);
      rows.clear();
      std::copy_if(judge.rows.begin(), judge.rows.end(), std::back_inserter(rows),
                   [&](std::int32_t row) { return counts[set.source_rows[row]] == 0; });
      for (const RoutedNode& node : route(set, *trees_[tree], rows)) {
        for (std::size_t i = node.begin; node.is_leaf() && i < node.end; ++i) {
          votes[tree].push_back({rows[i], node.feature});
        }
      }
    }
  });

  const std::size_t width = problem_.width;
  std::vector<std::uint32_t> lines(set.rows());
  for (std::uint32_t line = 0; line < judge.rows.size(); ++line) lines[judge.rows[line]] = line;
  std::vector<double> sums(judge.rows.size() * width);
  std::vector<double> voters(judge.rows.size());
  for (std::size_t tree = 0; tree < trees_.size(); ++tree) {
    const Leaves leaves(*trees_[tree], width);
    for (const Vote vote : votes[tree]) {
      const std::size_t line = lines[vote.row];
      ++voters[line];
      leaves.read(vote.payload, [&](std::size_t column, double value) {
        sums[line * width + column] += (value - problem_.centre) / problem_.spread;
      });
    }
  }
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] /= voters[i / width];
  return sums;
}

}  // namespace bagwood
