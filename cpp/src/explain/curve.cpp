// The out-of-bag score after each tree, from the change that the tree makes to its rows' losses.

#include <algorithm>
#include <cmath>
#include <utility>

#include "explain/out_of_bag_score.hpp"
#include "explain/training_data.hpp"
#include "score/kind.hpp"

namespace bagwood {
namespace {

struct Curve {
  const Forest& forest;
  const DefaultMetric& metric;
  Voting voting;
  std::size_t block_rows;
  std::vector<Totals> changes;  ///< Blocks by trees by the metric's parts.
};

class Tracker final : public Visitor {
 public:
  explicit Tracker(Curve& curve)
      : curve_(curve),
        width_(curve.forest.shape().width()),
        parts_(curve.metric.parts()),
        adder_(curve.forest, curve.voting) {}

  void begin(Block block) override {
    sums_.assign(block.count * width_, 0);
    votes_.assign(block.count, 0);
    losses_.assign(block.count * parts_, 0);
  }

  void arrive(const Arrivals& arrivals) override {
    adder_.add(arrivals, sums_.data(), width_);
    const std::size_t block = arrivals.block.first / curve_.block_rows;
    Totals* changes =
        &curve_.changes[(block * curve_.forest.size() + arrivals.first_tree) * parts_];
    for (const std::uint32_t row : arrivals.rows) {
      const double votes = ++votes_[row];
      for (std::size_t part = 0; part < parts_; ++part) {
        const Totals own =
            curve_.metric.of_row(arrivals.block.first + row, part, &sums_[row * width_], votes);
        changes[part].loss += own.loss - std::exchange(losses_[row * parts_ + part], own.loss);
        if (votes == 1) changes[part] += {1, 0, own.sum, own.squares};
      }
    }
  }

 private:
  Curve& curve_;
  std::size_t width_;
  std::size_t parts_;
  LeafAdder adder_;
  std::vector<double> sums_;
  std::vector<double> losses_;
  std::vector<std::uint32_t> votes_;
};

/// How many trees, from the first, are still too few for the guard. More trees never cover less.
std::size_t too_few_trees(const TrainingData& data, const std::vector<RowSet>& voters) {
  const std::vector<std::uint32_t> first = first_votes(voters, data.targets.rows);
  if (coverage_of(data, first, 1).is_enough()) return 0;
  std::size_t too_few = 1;
  for (std::size_t enough = voters.size() + 1; too_few + 1 < enough;) {
    const std::size_t middle = (too_few + enough) / 2;
    (coverage_of(data, first, middle).is_enough() ? enough : too_few) = middle;
  }
  return too_few;
}

}  // namespace

std::vector<double> out_of_bag_curve(const Forest& forest, const TrainingData& data, Voting voting,
                                     const Execution& execution) {
  require_combination(forest, Combination::mean, "out_of_bag_curve");
  check_shapes(forest, data);
  check_voting(forest, voting);
  const Shape& shape = forest.shape();
  const DefaultMetric metric(data.targets, data.weights);
  const std::size_t parts = metric.parts();
  // Blocks do not depend on the threads, so that the sums do not.
  const std::size_t block_rows =
      std::clamp<std::size_t>((std::size_t{1} << 20) / (shape.features + shape.width()), 4, 8192);
  const std::size_t blocks = divide_up(data.features.rows(), block_rows);
  Curve curve{forest, metric, voting, block_rows,
              std::vector<Totals>(blocks * forest.size() * parts)};
  const std::vector<RowSet> voters = left_out_rows(data, execution);
  walk_batch<Tracker>({forest, data.features, voters.data(), block_rows}, execution, curve);

  std::vector<double> scores(forest.size());
  std::vector<Totals> totals(parts);
  for (std::size_t tree = 0; tree < forest.size(); ++tree) {
    for (std::size_t part = 0; part < parts; ++part) {
      for (std::size_t block = 0; block < blocks; ++block) {
        totals[part] += curve.changes[(block * forest.size() + tree) * parts + part];
      }
    }
    scores[tree] = metric.score(totals);
  }
  std::fill_n(scores.begin(), too_few_trees(data, voters), std::nan(""));
  return scores;
}

}  // namespace bagwood
