// Growing chains of boosted trees.
//
// A chain advances in rounds. The few trees of a round take their splits from the same errors, so
// threads can grow them together; their leaves are then fitted one tree after another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagwood/auto_forest.hpp"
#include "grow/grower.hpp"
#include "tune/chain.hpp"
#include "tune/judge.hpp"
#include "tune/progress.hpp"

namespace bagwood {

/// What a short chain of one sort of tree achieved, at its best round.
struct Pilot {
  Loss loss;
  std::vector<double> scores;  ///< Of the judge's rows.
  double distance = 0;         ///< The sum of the learning rates so far.
  bool is_cut_short = false;   ///< Whether it was still improving near its end.
};

/// A chain on all the rows. Its scores are the problem's prior scores plus its trees' steps.
struct Boosted {
  std::vector<BoostedTree> trees;
  std::vector<double> gains;  ///< By split feature.
};

class Booster {
 public:
  Booster(const Problem& problem, Progress& progress);

  /// For each trial, grows a chain of up to `trees` trees without each of the judge's folds. One
  /// that has stopped improving is not continued.
  std::vector<Pilot> run_pilots(const std::vector<Trial>& trials, std::size_t trees,
                                const Judge& judge);

  /// One chain in which the trials' sorts of tree take turns, each with its Trial::trees. Its
  /// learning rates add up to `distance`.
  Boosted run_final(const std::vector<Trial>& trials, double distance);

  /// The shape that the trees' splits are packed for.
  const Shape& shape() const { return set_.shape; }

 private:
  /// A tree to be grown.
  struct Job {
    std::size_t chain;
    const Trial* trial;
    std::size_t turn;  ///< How many of the trial's trees came before it in the chain.
    double rate;
  };

  /// Each chain's jobs must be together, and in order.
  std::vector<BoostedTree> run_round(std::vector<Chain>& chains, const std::vector<Job>& jobs);

  const Problem& problem_;
  Progress& progress_;
  TrainingSet set_;
  std::uint64_t members_ = 0;  ///< The trees grown so far, which numbers their random draws.
};

/// The options of one of a trial's trees.
ForestOptions options_for(const Problem& problem, const Trial& trial, bool is_random);

}  // namespace bagwood
