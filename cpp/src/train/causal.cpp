// Training a causal forest: centring, growing, and the average effect.

#include "kinds/causal.hpp"

#include <algorithm>
#include <cmath>

#include "bagwood/inspect.hpp"
#include "base/random.hpp"
#include "strategies/effect_gradient.hpp"
#include "train/honest_trainer.hpp"

namespace bagwood {
namespace {

/// A row overlaps with the other arm if its treatment varies by this share of what all rows' does.
constexpr double kLeastVariance = 0.05;

/// The weighted mean of term(row) over the rows that have weight.
template <class Term>
double mean_over_rows(const HonestData& data, const Term& term) {
  double total = 0;
  for (std::size_t row = 0; row < data.rows(); ++row) total += data.weight(row);
  double mean = 0;
  for (std::size_t row = 0; row < data.rows(); ++row) {
    if (data.weight(row) > 0) mean += data.weight(row) / total * term(row);
  }
  return mean;
}

void check_range(const double* values, std::size_t rows, const char* name) {
  for (std::size_t row = 0; row < rows; ++row) {
    require<InvalidData>(!std::isnan(values[row]), "Input ", name, " contains NaN at row ", row);
    require<InvalidData>(std::abs(values[row]) <= kMaxCausalValue, "Input ", name, " is ",
                         values[row], " at row ", row, "; the limit is ", kMaxCausalValue,
                         " in magnitude");
  }
}

struct Treatment {
  /// Throws InvalidData if it is constant.
  Treatment(const HonestData& data, const double* given) : values(given) {
    const std::vector<double> present = data.set().in_set_order(given);
    least = *std::min_element(present.begin(), present.end());
    greatest = *std::max_element(present.begin(), present.end());
    require<InvalidData>(least < greatest, "The treatment is ", least, " in every row, so there ",
                         "is nothing to compare it with");
    const auto count = [&](double value) {
      return std::count(present.begin(), present.end(), value);
    };
    const auto rows = static_cast<std::ptrdiff_t>(present.size());
    is_binary = count(least) + count(greatest) == rows;
    const auto rarer = std::min(count(least), count(greatest));
    require<InvalidData>(!is_binary || rarer >= 2, "Only one row has the treatment ",
                         count(least) == 1 ? least : greatest, ", which is too few for an effect");
    if (is_binary) rarer_share = static_cast<double>(rarer) / static_cast<double>(rows);
    const double mean = mean_over_rows(data, [&](std::size_t row) { return given[row]; });
    variance = mean_over_rows(
        data, [&](std::size_t row) { return (given[row] - mean) * (given[row] - mean); });
  }

  const double* values;
  double least = 0;
  double greatest = 0;
  bool is_binary = false;
  double rarer_share = 0.5;
  double variance = 0;
};

/// Predicts values from the features, out of bag, by honest forests smaller than the causal one.
class Centring {
 public:
  Centring(const HonestData& data, const ForestOptions& options, const Execution& execution)
      : data_(data), options_(options), execution_(with_progress_at(0, execution)) {
    options_.n_estimators = std::max<std::int64_t>(50, options.n_estimators / 4);
    options_.tree = {};
    options_.tree.max_features = options.tree.max_features;
    options_.tree.min_samples_leaf = Amount::count(5);
  }

  /// `set` has the values as its targets. Rows of weight 0 get NaN.
  std::vector<double> expect(const TrainingSet& set, const double* values) {
    options_.seed = Random::derive(Random(options_.seed).next(), 0);
    const auto fill = [&](std::size_t /*tree*/, Span<std::uint32_t> rows, const Leaf& leaf) {
      fill_with_mean(data_, values, rows, leaf);
    };
    last_forest_ =
        std::make_unique<const Forest>(grow_honestly(data_, set, options_, {}, fill, execution_));
    const std::vector<RowSet> left_out = rows_outside_bags(data_, options_, execution_);
    std::vector<double> expected(data_.rows());
    average_trees({*last_forest_, data_.table(), left_out.data()}, expected.data(), Voting::soft,
                  execution_);
    const double mean = mean_over_rows(data_, [&](std::size_t row) { return values[row]; });
    for (const std::uint32_t row : set.source_rows) {
      if (std::isnan(expected[row])) expected[row] = mean;  // Every bag drew it.
    }
    return expected;
  }

  std::vector<double> expect(const double* values) {
    return expect({data_.set(), Targets::regression(values, data_.rows()), execution_}, values);
  }

  /// The column that told most about the values that were last predicted.
  std::size_t chief_column() const {
    const std::vector<double> shares = feature_importances(*last_forest_, execution_);
    return std::max_element(shares.begin(), shares.end()) - shares.begin();
  }

 private:
  const HonestData& data_;
  ForestOptions options_;
  Execution execution_;
  std::unique_ptr<const Forest> last_forest_;
};

/// The variance of each row's treatment, given its features. Throws InvalidData if too many rows
/// have next to none, since nothing then tells the effect from the features' own.
std::vector<double> treatment_variances(const HonestData& data, const Treatment& treatment,
                                        const std::vector<double>& expected, Centring& centring) {
  std::vector<double> variances(data.rows());
  for (const std::uint32_t row : data.set().source_rows) {
    const double residual = treatment.values[row] - expected[row];
    variances[row] = residual * residual;
  }
  const double unexplained =
      mean_over_rows(data, [&](std::size_t row) { return variances[row]; }) / treatment.variance;
  const auto refuse = [&](const char* problem, const auto&... more) {
    fail<InvalidData>(problem, " do not overlap: X, and chiefly its column ",
                      centring.chief_column(), ", explains ", std::round(100 * (1 - unexplained)),
                      "% of the treatment's variance", more...,
                      ". Leave out any column that records or follows from the treatment, such as ",
                      "a row number, and keep only rows that could have had another treatment");
  };
  if (!treatment.is_binary) {
    if (unexplained < kLeastVariance) refuse("Rows with different doses");
    return centring.expect(variances.data());
  }

  constexpr double kMostWithoutOverlap = 0.2;
  for (const std::uint32_t row : data.set().source_rows) {
    variances[row] = (expected[row] - treatment.least) * (treatment.greatest - expected[row]);
  }
  const double apart = mean_over_rows(data, [&](std::size_t row) {
    return variances[row] < kLeastVariance * treatment.variance ? 1.0 : 0.0;
  });
  if (apart > kMostWithoutOverlap || unexplained < 4 * kLeastVariance) {
    refuse("Treated and untreated rows", ", and makes it all but certain for ",
           std::round(100 * apart), "% of the rows");
  }
  return variances;
}

/// The value in a tree's own leaf is its share of the numerator, over the forest's denominator.
/// That is a rough effect, whose differences between leaves give the features their importances.
Forest grow_causal_trees(const HonestData& data, const std::vector<Residuals>& residuals,
                         const Treatment& treatment, ForestOptions options,
                         const Execution& execution) {
  Amount& leaf_size = options.tree.min_samples_leaf;
  const auto all_rows = static_cast<double>(data.set().rows());
  const double least =
      std::min(leaf_size.rule == Amount::Rule::count ? leaf_size.value : leaf_size.value * all_rows,
               all_rows);
  leaf_size = Amount::count(static_cast<std::int64_t>(std::ceil(least / treatment.rarer_share)));
  const std::vector<Residuals> in_set_order = data.set().in_set_order(residuals.data());
  const auto relabeler = [&] {
    return std::make_unique<EffectGradient>(in_set_order, static_cast<int>(2 * least));
  };

  const double variance = mean_over_rows(
      data, [&](std::size_t row) { return residuals[row].treatment * residuals[row].treatment; });
  std::vector<std::vector<Moments>> leaves(options.n_estimators);
  const auto fill = [&](std::size_t tree, Span<std::uint32_t> rows, const Leaf& leaf) {
    Moments& moments = leaves[tree].emplace_back();
    for (const std::uint32_t row : rows) {
      const auto [y, w] = residuals[row];
      moments.add({y, w, y * w, w * w}, data.weight(row) / leaf.statistics.weight);
    }
    *leaf.prediction = moments.yw / variance;
  };
  const Forest trees = grow_honestly(data, data.set(), options, relabeler, fill, execution);
  return trees.with_kind(std::make_shared<const CausalKind>(std::move(leaves)));
}

/// Each row's score is its predicted effect, corrected by its own residual. Their mean is right if
/// either the effects and outcomes or the expected treatments are. Its error is clustered by unit.
void average_effects(const HonestData& data, const std::vector<Residuals>& residuals,
                     const std::vector<double>& variances, CausalFit& fit) {
  const auto mean_of = [&](const auto& term) {
    return mean_over_rows(data, [&](std::size_t row) { return term(residuals[row]); });
  };
  const double variance = mean_of([](Residuals one) { return one.treatment * one.treatment; });
  const double slope =
      mean_of([](Residuals one) { return one.outcome * one.treatment; }) / variance;
  std::vector<double> scores(data.rows());
  double total = 0;
  for (const std::uint32_t row : data.set().source_rows) {
    const auto [y, w] = residuals[row];
    const double effect = std::isfinite(fit.predictions[row]) ? fit.predictions[row] : slope;
    scores[row] =
        effect + w / std::max(variances[row], kLeastVariance * variance) * (y - effect * w);
    total += data.weight(row);
  }
  fit.average_effect = mean_over_rows(data, [&](std::size_t row) { return scores[row]; });

  std::vector<double> by_unit(data.rows());
  for (const std::uint32_t row : data.set().source_rows) {
    by_unit[data.units()[row]] += data.weight(row) / total * (scores[row] - fit.average_effect);
  }
  double squares = 0;
  for (const double sum : by_unit) squares += sum * sum;
  const auto units = static_cast<double>(data.unit_count());
  fit.average_effect_std = std::sqrt(squares * units / (units - 1));
}

}  // namespace

CausalFit train_causal(const Table& features, const Targets& outcomes, const double* treatments,
                       const HonestOptions& options, const Execution& execution) {
  require<InvalidData>(treatments != nullptr, "A causal forest needs a treatment for each row");
  check_range(treatments, features.rows(), "treatment");
  const HonestData data(features, outcomes, options, execution);
  check_range(outcomes.values, data.rows(), "y");
  const Treatment treatment(data, treatments);

  Centring centring(data, options, execution);
  std::vector<double> expected_treatments = centring.expect(treatments);
  const std::vector<double> variances =
      treatment_variances(data, treatment, expected_treatments, centring);
  std::vector<double> expected_outcomes = centring.expect(data.set(), outcomes.values);
  std::vector<Residuals> residuals(data.rows());
  for (const std::uint32_t row : data.set().source_rows) {
    residuals[row] = {outcomes.values[row] - expected_outcomes[row],
                      treatments[row] - expected_treatments[row]};
  }

  const Forest forest = grow_causal_trees(data, residuals, treatment, options, execution);
  CausalFit fit{with_out_of_bag(data, forest, options, execution), 0, 0,
                std::move(expected_treatments), std::move(expected_outcomes)};
  average_effects(data, residuals, variances, fit);
  return fit;
}

}  // namespace bagwood
