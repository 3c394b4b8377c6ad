#include "tune/boosting.hpp"

#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "train/options.hpp"
#include "train/tree_features.hpp"
#include "tune/labelled_set.hpp"

namespace bagwood {
namespace {

constexpr std::size_t kTreesInRound = 4;

/// The rate rises along a chain. The first trees face the largest errors, and whatever is rough in
/// their steps would stay in the model. The rates of all the trees have a mean of 1.
double relative_rate(std::size_t tree, std::size_t trees) {
  constexpr double kFirst = 0.15;
  return kFirst + (1 - kFirst) * static_cast<double>(2 * tree + 1) / static_cast<double>(trees);
}

bool is_random_turn(const Trial& trial, std::size_t turn) {
  const auto before = static_cast<double>(turn);
  return std::floor((before + 1) * trial.random_share) > std::floor(before * trial.random_share);
}

/// Each of the judge's rows, as predicted by the chain that left its fold out.
std::vector<double> held_out_predictions(const Judge& judge, const Chain* by_fold) {
  const Problem& problem = judge.problem;
  std::vector<double> predictions(judge.rows.size() * problem.width);
  double* next = predictions.data();
  for (const std::int32_t row : judge.rows) {
    next = std::copy_n(by_fold[problem.folds[row]].prediction(row), problem.width, next);
  }
  return predictions;
}

}  // namespace

ForestOptions options_for(const Problem& problem, const Trial& trial, bool is_random) {
  ForestOptions options = problem.options;
  options.tree.splitter = is_random ? Splitter::random : Splitter::best;
  options.tree.max_features = Amount::count(static_cast<std::int64_t>(trial.max_features));
  options.tree.max_depth = trial.max_depth;
  options.tree.min_samples_leaf = Amount::count(trial.min_samples_leaf);
  options.oblique = trial.oblique;
  return options;
}

Booster::Booster(const Problem& problem, Progress& progress)
    : problem_(problem), progress_(progress), set_(labelled_set(problem, progress.execution())) {}

std::vector<BoostedTree> Booster::run_round(std::vector<Chain>& chains,
                                            const std::vector<Job>& jobs) {
  const Execution& execution = progress_.execution();
  const auto cells = static_cast<double>(jobs.size() * problem_.rows());
  const auto make_grower = BAGWOOD_KERNEL(make_grower);
  std::vector<RoutedTree> routed(jobs.size());
  run_parallel(jobs.size(), threads_for(60 * cells, execution), execution, [&](Worker& worker) {
    std::vector<std::uint32_t> counts;
    for (std::size_t task = 0; worker.next(task);) {
      const Job& job = jobs[task];
      const ForestOptions options =
          options_for(problem_, *job.trial, is_random_turn(*job.trial, job.turn));
      const std::uint64_t member = kMaxTrees + members_ + task;
      chains[job.chain].draw(stream_key(options.seed, member, Stream::rows), counts);
      TreeSample sample{counts.data(), nullptr, false, tree_features(options, set_.shape, member),
                        stream_key(options.seed, member, Stream::splits)};
      keep_share_of_unsummed(sample.features, set_.shape, job.trial->max_features);
      const GrowthRules rules = resolve(options.tree, set_.shape, problem_.rows(),
                                        count_tree_features(options, set_.shape));
      routed[task] = {problem_.set, make_grower(set_, rules, worker)->grow(sample)};
    }
  });

  std::vector<BoostedTree> trees(jobs.size());
  const std::size_t threads =
      threads_for(4 * cells * static_cast<double>(problem_.width), execution);
  run_parallel(chains.size(), threads, execution, [&](Worker& worker) {
    for (std::size_t chain = 0; worker.next(chain);) {
      bool has_moved = false;
      for (std::size_t task = 0; task < jobs.size(); ++task) {
        if (jobs[task].chain != chain) continue;
        trees[task] = chains[chain].add(routed[task], jobs[task].rate);
        has_moved = true;
        worker.check();
      }
      if (has_moved) chains[chain].measure_errors();
    }
  });
  members_ += jobs.size();
  progress_.add(jobs.size());
  return trees;
}

std::vector<Pilot> Booster::run_pilots(const std::vector<Trial>& trials, std::size_t trees,
                                       const Judge& judge) {
  constexpr double kMeanRate = 0.18;
  constexpr std::size_t kPatience = 12;  // In trees.
  const auto folds = static_cast<std::size_t>(judge.folds);
  std::vector<Chain> chains;
  chains.reserve(trials.size() * folds);
  for (std::size_t i = 0; i < trials.size() * folds; ++i) {
    chains.emplace_back(problem_, static_cast<int>(i % folds));
  }
  std::vector<Pilot> pilots(trials.size());
  std::vector<double> least_squared(trials.size(), kInfinity);
  std::vector<std::size_t> deadlines(trials.size(), trees);
  double distance = 0;
  for (std::size_t first = 0; first < trees; first += kTreesInRound) {
    const std::size_t end = std::min(first + kTreesInRound, trees);
    std::vector<Job> jobs;
    for (std::size_t chain = 0; chain < chains.size(); ++chain) {
      for (std::size_t tree = first; first < deadlines[chain / folds] && tree < end; ++tree) {
        jobs.push_back(
            {chain, &trials[chain / folds], tree, kMeanRate * relative_rate(tree, trees)});
      }
    }
    if (jobs.empty()) break;
    run_round(chains, jobs);
    for (std::size_t tree = first; tree < end; ++tree) {
      distance += kMeanRate * relative_rate(tree, trees);
    }
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (first >= deadlines[i]) continue;
      std::vector<double> predictions = held_out_predictions(judge, &chains[i * folds]);
      const Loss loss = judge.loss(predictions);
      if (loss.squared < least_squared[i]) deadlines[i] = end + kPatience;
      least_squared[i] = std::min(least_squared[i], loss.squared);
      if (loss < pilots[i].loss) {
        pilots[i] = {loss, std::move(predictions), distance, 10 * end > 9 * trees};
      }
    }
  }
  for (Pilot& pilot : pilots) problem_.to_scores(pilot.scores);
  return pilots;
}

Boosted Booster::run_final(const std::vector<Trial>& trials, double distance) {
  std::size_t trees = 0;
  for (const Trial& trial : trials) trees += trial.trees;
  std::vector<Chain> chain{{problem_, kFolds}};
  std::vector<std::size_t> turns(trials.size());
  const auto lateness = [&](std::size_t i) {
    return (static_cast<double>(turns[i]) + 0.5) / (static_cast<double>(trials[i].trees) + 1e-9);
  };
  Boosted boosted;
  std::vector<Job> jobs;
  for (std::size_t tree = 0; tree < trees; ++tree) {
    std::size_t next = 0;
    for (std::size_t i = 1; i < trials.size(); ++i) next = lateness(i) < lateness(next) ? i : next;
    jobs.push_back({0, &trials[next], turns[next]++,
                    distance / static_cast<double>(trees) * relative_rate(tree, trees)});
    if (jobs.size() < kTreesInRound && tree + 1 < trees) continue;
    for (BoostedTree& added : run_round(chain, jobs)) boosted.trees.push_back(std::move(added));
    jobs.clear();
  }
  boosted.gains = chain[0].gains();
  return boosted;
}

}  // namespace bagwood
