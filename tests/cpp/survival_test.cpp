#include <gtest/gtest.h>

#include <numeric>

#include "bagwood/bagwood.h"
#include "cases.hpp"

namespace bagwood::test {
namespace {

/// Times that depend on the first column, of which about `distinct` differ.
struct Lives : Case {
  Lives(std::uint64_t seed, std::size_t count, double distinct) {
    Random random(seed);
    rows = count;
    columns = 3;
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t i = 0; i < columns; ++i) cells.push_back(std::floor(random.unit() * 40));
      times.push_back(std::floor(distinct * random.unit() * (at(row, 0) < 15 ? 0.5 : 1)));
      events.push_back(row == 0 || random.below(3) > 0 ? 1 : 0);
      weights.push_back(seed % 2 == 0 ? 1 : 0.1 + random.unit());
    }
    options = SurvivalOptions();
  }

  SurvivalTargets outcomes() const { return {times.data(), events.data(), rows}; }
  Forest grow(int threads = 1) const {
    return train_survival(table(), outcomes(), all_options(), {threads, {}});
  }

  /// The weight of the events at a time, as a share of the weight at risk.
  double hazard_at(double time, const std::vector<double>& own_weights) const {
    double died = 0;
    double at_risk = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      died += times[row] == time && events[row] != 0 ? own_weights[row] : 0;
      at_risk += times[row] >= time ? own_weights[row] : 0;
    }
    return died > 0 ? died / at_risk : 0;
  }

  std::vector<double> times;
  std::vector<std::uint8_t> events;
};

std::vector<double> curves_of(const Forest& forest, const Table& table, const Query& query) {
  std::vector<double> curves(table.rows() * query_width(forest, query));
  predict(forest, table, query, curves.data());
  return curves;
}

/// The forest's curves for a row are Kaplan-Meier's and Nelson-Aalen's with these weights.
void expect_curves(const Lives& lives, const Forest& forest, std::size_t row,
                   const std::vector<double>& weights) {
  const std::vector<double>& times = event_times(forest);
  const Table one = Table::row_major(&lives.cells[row * lives.columns], 1, lives.columns);
  const std::vector<double> survival = curves_of(forest, one, Query::survival(times));
  const std::vector<double> hazard = curves_of(forest, one, Query::cumulative_hazard(times));
  double alive = 1;
  double sum = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double step = lives.hazard_at(times[i], weights);
    ASSERT_NEAR(survival[i], alive *= 1 - step, 1e-12) << i;
    ASSERT_NEAR(hazard[i], sum += step, 1e-12) << i;
  }
}

TEST(Survival, OneLeafGivesKaplanMeierAndNelsonAalen) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Lives lives(seed, 2000, std::pow(100.0, static_cast<double>(1 + seed / 2)) / 20);
    lives.options.sample = std::nullopt;
    lives.options.n_estimators = 2;
    lives.options.tree.min_samples_split = Amount::count(5000);
    expect_curves(lives, lives.grow(), 0, lives.weights);
  }
}

TEST(Survival, CurvesWeighTheRowsThatShareALeaf) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Lives lives(seed, 600, 300);
    lives.options.n_estimators = 5;
    if (seed >= 2) lives.options.tree.max_depth = 1;
    const Forest forest = lives.grow();
    std::vector<std::int64_t> leaves(lives.rows * forest.size());
    apply(forest, lives.table(), leaves.data());
    std::vector<double> weights(lives.rows);
    for (std::size_t tree = 0; tree < forest.size(); ++tree) {
      std::vector<std::uint32_t> counts;
      sampler_for(lives.rows, lives.all_options()).count(tree, counts);
      std::vector<double> shares(lives.rows);
      for (std::size_t row = 0; row < lives.rows; ++row) {
        if (leaves[row * forest.size() + tree] != leaves[tree]) continue;
        shares[row] = counts[row] * lives.weights[row];
      }
      const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
      for (std::size_t row = 0; row < lives.rows; ++row) weights[row] += shares[row] / total;
    }
    expect_curves(lives, forest, 0, weights);
  }
}

TEST(Survival, TheRootHasTheBestLogRankSplit) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Lives lives(seed, 20 + 15 * seed, 30);
    lives.options.sample = std::nullopt;
    lives.options.n_estimators = 1;
    lives.options.tree = {};
    lives.options.tree.max_depth = 1;
    const Forest forest = lives.grow();
    std::vector<double> scores(lives.events.begin(), lives.events.end());
    for (const double time : event_times(forest)) {
      const double step = lives.hazard_at(time, lives.weights);
      for (std::size_t row = 0; row < lives.rows; ++row) {
        scores[row] -= lives.times[row] >= time ? step : 0;
      }
    }
    const auto statistic = [&](const auto& is_left) {
      double excess = 0;
      double sides[2] = {};
      for (std::size_t row = 0; row < lives.rows; ++row) {
        excess += is_left(row) ? lives.weights[row] * scores[row] : 0;
        sides[is_left(row) ? 0 : 1] += lives.weights[row];
      }
      return sides[0] * sides[1] > 0 ? excess * excess / (sides[0] * sides[1]) : 0;
    };
    double best = 0;
    for (std::size_t cell = 0; cell < lives.cells.size(); ++cell) {
      best = std::max(best, statistic([&](std::size_t row) {
                        return lives.at(row, cell % lives.columns) <= lives.cells[cell];
                      }));
    }
    std::vector<std::int64_t> leaves(lives.rows);
    apply(forest, lives.table(), leaves.data());
    EXPECT_NEAR(statistic([&](std::size_t row) { return leaves[row] == 1; }), best, 1e-9 * best);
  }
}

TEST(Survival, ConcordanceCountsEveryPair) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const Lives lives(seed, 30 + 10 * seed, 5 + seed * seed);
    std::vector<double> risks;
    for (std::size_t row = 0; row < lives.rows; ++row) {
      risks.push_back(lives.at(row, 1) == 3 ? kNaN : 7 - lives.at(row, 0));
    }
    double concordant = 0;
    double comparable = 0;
    for (std::size_t i = 0; i < lives.rows; ++i) {
      for (std::size_t j = 0; j < lives.rows; ++j) {
        const bool is_tied = lives.times[i] == lives.times[j] && lives.events[j] == 0;
        const bool is_first = lives.events[i] != 0 && (lives.times[i] < lives.times[j] || is_tied);
        if (!is_first || std::isnan(risks[i] + risks[j])) continue;
        const double weight = lives.weights[i] * lives.weights[j];
        comparable += weight;
        concordant += risks[i] > risks[j] ? weight : (risks[i] == risks[j] ? weight / 2 : 0);
      }
    }
    EXPECT_NEAR(concordance_index(lives.outcomes(), risks.data(), lives.weights.data()),
                concordant / comparable, 1e-12);
  }
}

TEST(Survival, ThreadsFilesAndMergesKeepTheBits) {
  Lives lives(1, 3000, 1e6);
  lives.options.n_estimators = 12;
  const std::string whole = lives.grow().to_bytes();
  EXPECT_TRUE(lives.grow(3).to_bytes() == whole);
  lives.options.n_estimators = 6;
  const Forest first = lives.grow();
  lives.options.first_member = 6;
  EXPECT_TRUE(Forest::merge({first, lives.grow()}).to_bytes() == whole);
  const Query query = Query::survival({3e5, 0, 1e5});
  EXPECT_EQ(curves_of(Forest::from_bytes(first.to_bytes()), lives.table(), query),
            curves_of(first, lives.table(), query));
  lives.times[0] += 0.5;
  EXPECT_THROW(Forest::merge({first, lives.grow()}), InvalidData);
  EXPECT_THROW(event_times(first.member(0)), InvalidOption);
}

TEST(Survival, CGivesTheSameCurves) {
  const Lives lives(0, 200, 50);
  const Forest forest = lives.grow();
  const std::string bytes = Model(forest).to_bytes();
  bagwood_model* model = nullptr;
  bagwood_table* rows = nullptr;
  ASSERT_EQ(bagwood_load_bytes(bytes.data(), bytes.size(), &model), 0);
  ASSERT_EQ(bagwood_read_doubles(model, lives.cells.data(), lives.rows, lives.columns, &rows), 0);
  const std::vector<double> times{20, 5};
  std::vector<double> found(2 * lives.rows);
  EXPECT_EQ(bagwood_predict_survival(model, rows, times.data(), 2, 1, found.data()), 0);
  EXPECT_EQ(found, curves_of(forest, lives.table(), Query::survival(times)));
  EXPECT_EQ(bagwood_predict_cumulative_hazard(model, rows, times.data(), 2, 1, found.data()), 0);
  EXPECT_EQ(found, curves_of(forest, lives.table(), Query::cumulative_hazard(times)));
  EXPECT_EQ(bagwood_predict_decision(model, rows, 1, found.data()), BAGWOOD_BAD_INPUT);
  bagwood_free_table(rows);
  bagwood_free(model);
}

}  // namespace
}  // namespace bagwood::test
