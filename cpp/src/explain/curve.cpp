#include <algorithm>
#include <cmath>

#include "explain/scales.hpp"
#include "explain/training_data.hpp"
#include "score/average.hpp"

namespace bagwood {
namespace {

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

struct Curve {
  const Forest& forest;
  const Targets& targets;
  Voting voting;
  std::vector<Scale> scales;
  std::size_t outputs;  ///< That have totals.
  std::size_t block_rows;
  std::vector<Totals> changes;  ///< Blocks by trees by outputs.
};

class Tracker final : public Visitor {
 public:
  explicit Tracker(Curve& curve)
      : curve_(curve), width_(curve.forest.shape().width()), adder_(curve.forest, curve.voting) {}

  void begin(Block block) override {
    sums_.assign(block.count * width_, 0);
    votes_.assign(block.count, 0);
    losses_.assign(block.count * curve_.outputs, 0);
  }

  void arrive(const Arrivals& arrivals) override {
    adder_.add(arrivals, sums_.data(), width_);
    const std::size_t block = arrivals.block.first / curve_.block_rows;
    Totals* changes =
        &curve_.changes[(block * curve_.forest.size() + arrivals.first_tree) * curve_.outputs];
    for (const std::uint32_t row : arrivals.rows) {
      const double votes = ++votes_[row];
      const std::size_t first = (arrivals.block.first + row) * curve_.targets.outputs;
      for (std::size_t output = 0; output < curve_.outputs; ++output) {
        double loss = 0;
        double target = 0;
        if (curve_.targets.labels != nullptr) {
          loss = is_right(&sums_[row * width_], votes, curve_.targets.labels + first) ? 0 : 1;
        } else {
          const Scale& scale = curve_.scales[output];
          const double value = curve_.targets.values[first + output];
          const double error = (value - sums_[row * width_ + output] / votes) * scale.factor;
          loss = error * error;
          target = (value - scale.mean) * scale.factor;
        }
        changes[output].loss += loss - std::exchange(losses_[row * curve_.outputs + output], loss);
        if (votes == 1) changes[output] += {1, 0, target, target * target};
      }
    }
  }

 private:
  bool is_right(const double* sums, double votes, const std::int32_t* labels) const {
    for (const std::uint32_t classes : curve_.targets.classes) {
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

  Curve& curve_;
  std::size_t width_;
  LeafAdder adder_;
  std::vector<double> sums_;
  std::vector<double> losses_;
  std::vector<std::uint32_t> votes_;
};

double score_of(const Totals& totals, bool classifies) {
  if (totals.rows < (classifies ? 1 : 2)) return std::nan("");
  if (classifies) return (totals.rows - totals.loss) / totals.rows;
  const double spread = totals.squares - totals.sum * totals.sum / totals.rows;
  return spread > 0 ? 1 - totals.loss / spread : (totals.loss > 0 ? 0 : 1);
}

}  // namespace

std::vector<double> out_of_bag_curve(const Forest& forest, const TrainingData& data, Voting voting,
                                     const Execution& execution) {
  check_shapes(forest, data);
  check_voting(forest, voting);
  const Shape& shape = forest.shape();
  const std::size_t outputs = shape.is_classifier() ? 1 : shape.outputs;
  // Blocks do not depend on the threads, so that the sums do not.
  const std::size_t block_rows =
      std::clamp<std::size_t>((std::size_t{1} << 20) / (shape.features + shape.width()), 4, 8192);
  const std::size_t blocks = divide_up(data.features.rows(), block_rows);
  Curve curve{forest,
              data.targets,
              voting,
              scales_of(data),
              outputs,
              block_rows,
              std::vector<Totals>(blocks * forest.size() * outputs)};
  const std::vector<RowSet> voters = left_out_rows(data, execution);
  walk_batch<Tracker>({forest, data.features, voters.data(), block_rows}, execution, curve);

  std::vector<double> scores(forest.size());
  std::vector<Totals> totals(outputs);
  for (std::size_t tree = 0; tree < forest.size(); ++tree) {
    for (std::size_t output = 0; output < outputs; ++output) {
      for (std::size_t block = 0; block < blocks; ++block) {
        totals[output] += curve.changes[(block * forest.size() + tree) * outputs + output];
      }
      scores[tree] +=
          score_of(totals[output], shape.is_classifier()) / static_cast<double>(outputs);
    }
  }
  return scores;
}

}  // namespace bagwood
