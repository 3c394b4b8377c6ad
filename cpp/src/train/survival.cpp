// Growing a survival forest: log-rank scores for its splits, and the rows' times for its leaves.

#include "bagwood/survival.hpp"

#include <algorithm>
#include <tuple>

#include "kinds/survival.hpp"
#include "strategies/leaf_rule.hpp"
#include "train/options.hpp"
#include "train/row_weights.hpp"
#include "train/trainer.hpp"

namespace bagwood {
namespace {

/// The value or else 0, with no branch.
double kept_if(bool condition, double value) {
  using Words __attribute__((vector_size(16))) = std::int64_t;
  using Pair __attribute__((vector_size(16))) = double;
  return Pair(Words(Pair{value, value}) & Words{-static_cast<std::int64_t>(condition), 0})[0];
}

/// A row's log-rank score is 1 if it had its event, less the node's Nelson-Aalen hazard up to its
/// time. The scores on one side of a split add up to the observed less the expected events there.
/// So the fall in their squared error is the log-rank statistic with its permutation variance (Peto
/// and Peto, 1972), up to a factor that is the same for all the node's splits.
class LogRankScores final : public Relabeler {
 public:
  /// The given targets are the codes of the rows' outcomes.
  bool relabel(const NodeSample& node, double* scores) override {
    // Neither loop branches on the outcomes, which cannot be predicted.
    const auto outcome = [&](int i) { return Outcome{static_cast<std::uint32_t>(node.target(i))}; };
    double at_risk = 0;
    double tied = 0;
    Outcome own = outcome(node.size() - 1);
    for (int i = node.size(); i-- > 0;) {
      const Outcome earlier = i > 0 ? outcome(i - 1) : Outcome{0};  // No row has that code.
      const double weight = node.weight(i);
      at_risk += weight;
      tied += weight;
      const bool is_first = earlier.code != own.code;
      scores[i] = kept_if(is_first, kept_if(own.is_event(), tied / at_risk));
      tied = kept_if(!is_first, tied);
      own = earlier;
    }
    double hazard = 0;
    bool varies = false;
    for (int i = 0; i < node.size(); ++i) {
      hazard += scores[i];
      scores[i] = kept_if(outcome(i).is_event(), 1) - hazard;
      varies |= scores[i] != 0;
    }
    return varies;
  }
};

/// The training rows as cases.
struct RankedRows {
  Cases cases;
  std::vector<double> codes;           ///< By row, as targets for the trees.
  std::vector<std::uint32_t> indices;  ///< By row, its case.
  std::vector<std::uint32_t> order;    ///< The rows of positive weight, by ascending case.
};

RankedRows rank_rows(const SurvivalTargets& targets, const RowWeights& weights) {
  struct Row {
    double time;
    bool is_censored;
    double weight;
    std::uint32_t row;
  };
  std::vector<Row> rows;
  for (std::uint32_t row = 0; row < targets.rows; ++row) {
    if (weights.present()[row] == 0) continue;
    const double weight = weights.in_trees() != nullptr ? weights.in_trees()[row] : 1;
    rows.push_back({targets.times[row] + 0.0, targets.events[row] == 0, weight, row});
  }
  std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) {
    return std::tie(a.time, a.is_censored, a.weight) < std::tie(b.time, b.is_censored, b.weight);
  });

  RankedRows ranked{
      {}, std::vector<double>(targets.rows), std::vector<std::uint32_t>(targets.rows), {}};
  auto& [times, codes, case_weights] = ranked.cases;
  for (const auto [time, is_censored, weight, row] : rows) {
    if (!is_censored && (times.empty() || times.back() != time)) times.push_back(time);
    const std::uint32_t code = Outcome::of(times.size(), !is_censored).code;
    if (codes.empty() || codes.back() != code || case_weights.back() != weight) {
      codes.push_back(code);
      case_weights.push_back(weight);
    }
    ranked.order.push_back(row);
    ranked.codes[row] = code;
    ranked.indices[row] = static_cast<std::uint32_t>(codes.size() - 1);
  }
  require<InvalidData>(!times.empty(), "Input y has no event: all its ", rows.size(),
                       rows.size() < targets.rows ? " rows of positive weight" : " rows",
                       " are censored");
  const auto is_one = [](double weight) { return weight == 1; };
  if (std::all_of(case_weights.begin(), case_weights.end(), is_one)) case_weights.clear();
  return ranked;
}

/// A leaf keeps the cases of the rows that its tree drew, and predicts their risk.
class KeepOutcomes final : public LeafRule {
 public:
  KeepOutcomes(const Forest& forest, const RankedRows& rows, const RowWeights& weights,
               std::uint64_t first_member)
      : forest_(forest),
        rows_(rows),
        weights_(weights),
        first_member_(first_member),
        trees_(forest.size()) {}

  void choose_rows(std::size_t tree, std::vector<std::uint32_t>& counts) const override {
    if (weights_.sampler()) return weights_.sampler()->count(first_member_ + tree, counts);
    counts.assign(weights_.present().begin(), weights_.present().end());
  }

  std::shared_ptr<const Tree> fill(std::size_t tree, const LeafRows& leaves) override {
    LeafOutcomes& kept = trees_[tree];
    const std::vector<LeafOutcomes::Entry> sorted = sort_by_case(leaves);
    std::vector<LeafOutcomes::Entry> entries;
    std::vector<LeafStep> steps;
    return rewrite_leaves(forest_.tree(tree), forest_.shape(), [&](const Leaf& leaf) {
      require<InvalidData>(leaves.of(leaf.number).size > 0, "X was changed during the fit");
      list_cases({&sorted[leaves.starts[leaf.number]], leaves.of(leaf.number).size}, entries);
      kept.add_leaf(entries);
      kept.read(leaf.number, rows_.cases, steps);
      *leaf.prediction = risk_of(steps);
      leaf.statistics.impurity = 0;
    });
  }

  std::vector<LeafOutcomes> take_trees() { return std::move(trees_); }

 private:
  /// An entry for each of `leaves.rows`, and by ascending case within a leaf. Dealing the rows out
  /// in order is quicker than sorting each leaf.
  std::vector<LeafOutcomes::Entry> sort_by_case(const LeafRows& leaves) const {
    // The rows that the tree did not draw go to one more leaf, after the others.
    const auto spare = static_cast<std::uint32_t>(leaves.leaves());
    std::vector<std::uint32_t> leaf_of(leaves.counts.size(), spare);
    for (std::uint32_t leaf = 0; leaf < spare; ++leaf) {
      for (const std::uint32_t row : leaves.of(leaf)) leaf_of[row] = leaf;
    }
    std::vector<std::uint32_t> next = leaves.starts;
    std::vector<LeafOutcomes::Entry> sorted(leaves.counts.size());
    for (const std::uint32_t row : rows_.order) {
      sorted[next[leaf_of[row]]++] = {rows_.indices[row], leaves.counts[row]};
    }
    return sorted;
  }

  /// Joins the entries of one case.
  static void list_cases(Span<LeafOutcomes::Entry> sorted,
                         std::vector<LeafOutcomes::Entry>& entries) {
    entries.clear();
    for (const LeafOutcomes::Entry entry : sorted) {
      if (!entries.empty() && entries.back().index == entry.index) {
        entries.back().count += entry.count;
      } else {
        entries.push_back(entry);
      }
    }
  }

  /// One less the leaf's Kaplan-Meier curve, averaged over the forest's event times.
  double risk_of(const std::vector<LeafStep>& steps) const {
    const std::size_t times = rows_.cases.event_times.size();
    double alive = 1;
    double risk = 0;
    for (const auto [outcome, weight, at_risk] : steps) {
      const double loss = alive * kept_if(outcome.is_event(), weight / at_risk);
      alive -= loss;
      risk += loss * static_cast<double>(times + 1 - outcome.rank());
    }
    return risk / static_cast<double>(times);
  }

  const Forest& forest_;
  const RankedRows& rows_;
  const RowWeights& weights_;
  std::uint64_t first_member_;
  std::vector<LeafOutcomes> trees_;
};

}  // namespace

Forest train_survival(const Table& features, const SurvivalTargets& targets,
                      const ForestOptions& options, const Execution& execution) {
  check_size(features);
  require<InvalidData>(targets.rows == features.rows(), "X has ", features.rows(),
                       " rows, but y has ", targets.rows);
  check_times(targets);
  const RowWeights weights(targets.rows, options);
  RankedRows rows = rank_rows(targets, weights);
  const Growth growth{[] { return std::make_unique<LogRankScores>(); }};
  const Forest grown = grow_forest(
      prepare(features, Targets::regression(rows.codes.data(), targets.rows), options, execution),
      options, execution, growth);

  KeepOutcomes rule(grown, rows, weights, options.first_member);
  const Forest filled = fill_leaves(grown, features, rule, execution);
  return filled.with_kind(
      std::make_shared<const SurvivalKind>(std::move(rows.cases), rule.take_trees()));
}

}  // namespace bagwood
