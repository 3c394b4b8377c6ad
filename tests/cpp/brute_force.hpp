// The oracle: impurities straight from their definitions, in long double, for every possible cut.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <vector>

#include "cases.hpp"
#include "sampling/feature_draw.hpp"

namespace bagwood::test {

class BruteForce {
 public:
  using Real = long double;
  using Rows = std::vector<std::size_t>;

  explicit BruteForce(const Case& made) : case_(made), weights_(made.weights) {
    if (weights_.empty()) weights_.assign(made.rows, 1);
    if (made.options.sample) {
      std::vector<std::uint32_t> counts;
      Sampler(made.rows, {}, made.options.seed).count(0, counts);
      weights_.assign(counts.begin(), counts.end());
    }
    std::vector<std::uint32_t> features(made.columns);
    std::iota(features.begin(), features.end(), 0);
    draw_.set_features(features, features.size());
  }

  /// Checks every node of the case's one tree: its statistics, and that no split beats its own.
  void check(const Forest& forest) {
    tree_ = node_table(forest, 0);
    Rows rows;
    for (std::size_t row = 0; row < case_.rows; ++row) {
      if (weights_[row] > 0) rows.push_back(row);
    }
    min_weight_ = case_.options.tree.min_weight_fraction_leaf * weight(rows);
    check_node(0, rows, stream_key(member_seed(case_.options.seed, 0), 0, Stream::splits));
  }

 private:
  static constexpr Real kNotAllowed = std::numeric_limits<Real>::infinity();

  Criterion criterion() const { return *case_.options.tree.criterion; }

  Real weight(const Rows& rows) const {
    Real total = 0;
    for (const std::size_t row : rows) total += weights_[row];
    return total;
  }

  /// The impurity times the weight, summed over the outputs.
  Real risk(const Rows& rows) const {
    Real total = 0;
    for (std::size_t output = 0; output < case_.outputs; ++output) {
      std::map<Real, Real> by_target;
      for (const std::size_t row : rows) {
        const std::size_t cell = row * case_.outputs + output;
        by_target[case_.classes.empty() ? case_.values[cell] : case_.labels[cell]] += weights_[row];
      }
      total += risk_of_output(by_target, weight(rows));
    }
    return total;
  }

  Real risk_of_output(const std::map<Real, Real>& by_target, Real total) const {
    const Real least = by_target.begin()->first;
    Real excess = 0;
    Real median = least;
    Real below = 0;
    for (const auto& [target, share] : by_target) {
      excess += share * (target - least) / total;
      if (2 * below < total) median = target;
      below += share;
    }
    const Real mean = least + excess;
    Real sum = 0;
    for (const auto& [target, share] : by_target) {
      const Real residual = (target - least) - excess;
      switch (criterion()) {
        case Criterion::gini:
          sum += share * (1 - share / total);
          break;
        case Criterion::entropy:
          sum -= share * std::log2(share / total);
          break;
        case Criterion::squared_error:
          sum += share * residual * residual;
          break;
        case Criterion::absolute_error:
          sum += share * std::abs(target - median);
          break;
        case Criterion::poisson:
          sum += share * ((target > 0 ? target * std::log1p(residual / mean) : 0) - residual);
      }
    }
    return sum;
  }

  bool is_allowed(const Rows& side) const {
    if (static_cast<double>(side.size()) < case_.options.tree.min_samples_leaf.value) return false;
    for (std::size_t output = 0; criterion() == Criterion::poisson && output < case_.outputs;
         ++output) {
      const auto is_zero = [&](std::size_t row) {
        return case_.values[row * case_.outputs + output] == 0;
      };
      if (std::all_of(side.begin(), side.end(), is_zero)) return false;
    }
    return weight(side) >= min_weight_;
  }

  Real risk_of_split(const Rows& left, const Rows& right) const {
    return is_allowed(left) && is_allowed(right) ? risk(left) + risk(right) : kNotAllowed;
  }

  std::vector<double> distinct_values(const Rows& rows, std::size_t feature) const {
    std::vector<double> values;
    for (const std::size_t row : rows) {
      values.push_back(std::isnan(case_.at(row, feature)) ? HUGE_VAL : case_.at(row, feature));
    }
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
    return values;
  }

  Real best_risk(const Rows& rows, std::size_t feature) const {
    const std::vector<double> values = distinct_values(rows, feature);
    Real best = kNotAllowed;
    for (const double cut : values) {
      for (const bool missing_left : {false, true}) {
        if (missing_left && values.back() != HUGE_VAL) continue;
        Rows sides[2];
        for (const std::size_t row : rows) {
          const double value = case_.at(row, feature);
          sides[(std::isnan(value) ? missing_left : value <= cut) ? 0 : 1].push_back(row);
        }
        best = std::min(best, risk_of_split(sides[0], sides[1]));
      }
    }
    return best;
  }

  Real best_risk_of_drawn(const Rows& rows, std::uint64_t key, std::vector<std::int64_t>& drawn) {
    Real best = kNotAllowed;
    bool varies = false;
    for (draw_.restart(key); draw_.left() > 0;) {
      if (varies && static_cast<double>(drawn.size()) >= case_.options.tree.max_features->value) {
        break;
      }
      drawn.push_back(draw_.next());
      varies = varies || distinct_values(rows, drawn.back()).size() > 1;
      best = std::min(best, best_risk(rows, drawn.back()));
    }
    return best;
  }

  void check_node(std::size_t node, const Rows& rows, std::uint64_t key) {
    ASSERT_EQ(tree_.n_node_samples[node], static_cast<std::int64_t>(rows.size()));
    const Real own_risk = risk(rows);
    const auto total = static_cast<double>(weight(rows));
    ASSERT_NEAR(tree_.weighted_n_node_samples[node], total, 1e-12 * total);
    // Reported figures come from the leaves' means, and with an offset of 1e11 those are rounded.
    const bool has_offset = !case_.values.empty() && std::abs(case_.values[0] - 1e11) < 100;
    const auto impurity = static_cast<double>(own_risk / total / case_.outputs);
    ASSERT_NEAR(tree_.impurity[node], impurity, has_offset ? 1e-4 : 1e-7 * impurity + 1e-300);

    std::vector<std::int64_t> drawn;
    const Real best = best_risk_of_drawn(rows, key, drawn);
    if (tree_.children_left[node] < 0) {
      ASSERT_TRUE(tree_.impurity[node] == 0 || best == kNotAllowed) << "node " << node;
      return;
    }
    const std::int64_t feature = tree_.feature[node];
    ASSERT_NE(std::find(drawn.begin(), drawn.end(), feature), drawn.end());
    Rows sides[2];
    for (const std::size_t row : rows) {
      sides[child_of(tree_, node, case_.at(row, feature)) == node + 1 ? 0 : 1].push_back(row);
    }
    ASSERT_LE(risk_of_split(sides[0], sides[1]), best + 1e-9L * own_risk) << "node " << node;
    if (distinct_values(rows, feature).back() != HUGE_VAL) {
      ASSERT_EQ(tree_.missing_go_to_left[node] != 0, sides[0].size() > sides[1].size());
    }
    check_node(node + 1, sides[0], Random::derive(key, 0));
    check_node(tree_.children_right[node], sides[1], Random::derive(key, 1));
  }

  const Case& case_;
  std::vector<double> weights_;
  Real min_weight_ = 0;
  FeatureDraw draw_;
  NodeTable tree_;
};

}  // namespace bagwood::test
