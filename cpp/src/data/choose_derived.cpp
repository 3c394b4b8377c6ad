#include "data/choose_derived.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <utility>

#include "bagwood/error.hpp"
#include "base/calendar.hpp"
#include "base/check.hpp"
#include "base/parallel.hpp"
#include "data/derive.hpp"
#include "data/oblique_sums.hpp"

namespace bagwood {
namespace {

using Kind = DerivedFeature::Kind;

/// Whether the feature has two values in the rows that are present.
bool varies(const DerivedFeature& feature, const Table& table, const std::vector<char>& present,
            Worker& worker) {
  float values[kDerivedRows];
  float seen = std::nanf("");
  for (std::size_t first = 0; first < table.rows(); first += kDerivedRows) {
    const std::size_t count = std::min(kDerivedRows, table.rows() - first);
    derive(feature, table, first, count, values);
    for (std::size_t i = 0; i < count; ++i) {
      if (present[first + i] == 0 || std::isnan(values[i])) continue;
      if (values[i] != seen && !std::isnan(seen)) return true;
      seen = values[i];
    }
    worker.check();
  }
  return false;
}

/// The days from the column's first time to its last, in the rows that are present.
double days_spanned(const Table& table, std::size_t column, const std::vector<char>& present) {
  double first = kInfinity;
  double last = -kInfinity;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const double time = number_at(table, row, column).high;
    if (present[row] == 0 || std::isnan(time)) continue;
    first = std::min(first, time);
    last = std::max(last, time);
  }
  return (last - first) / (double{kSecondsPerDay} * kNanosecondsPerSecond);
}

/// Over a short stretch of its cycle, a part only repeats what the instant says, and would mislead
/// about the rest of the cycle. Each comes here with the days that the data must span.
constexpr std::array<std::pair<Kind, double>, 5> kCalendarParts{{{Kind::weekday, 3},
                                                                 {Kind::month, 180},
                                                                 {Kind::day_of_month, 14},
                                                                 {Kind::day_of_year, 180},
                                                                 {Kind::time_of_day, 0.25}}};

/// What each column may be used for.
struct Roles {
  Roles(const Table& table, const ForestOptions& options)
      : is_categorical(table.columns()), is_plain(table.columns(), true) {
    const std::vector<int>& constraints = options.tree.monotonic_cst;
    is_constrained.assign(constraints.begin(), constraints.end());
    is_constrained.resize(table.columns());
    for (const std::size_t column : options.categorical_features) {
      is_categorical.at(column) = true;
      is_plain[column] = false;
    }
    for (const auto& [column, zone] : options.date_features) {
      require<InvalidOption>(column < table.columns() && !is_categorical[column] && zone.is_valid(),
                             "date_features: column ", column,
                             " must be a column of X that is not categorical, with a valid zone");
      is_plain[column] = false;
    }
    for (const std::size_t column : options.ordered_categories) {
      require<InvalidOption>(column < table.columns() && is_categorical[column],
                             "ordered_categories: column ", column,
                             " is not among the categorical_features");
    }
  }

  std::vector<bool> is_categorical;
  std::vector<bool> is_constrained;
  std::vector<bool> is_plain;  ///< Neither categories nor dates.
};

}  // namespace

std::vector<DerivedFeature> choose_derived_features(const Table& table,
                                                    const std::vector<char>& present,
                                                    const ForestOptions& options,
                                                    const Execution& execution) {
  std::vector<DerivedFeature> chosen;
  const bool has_dates = options.date_parts && !options.date_features.empty();
  if (!has_dates && options.ordered_categories.empty() && !options.oblique) return chosen;
  require<InvalidOption>(!table.is_sparse(), options.oblique ? "Oblique splits" : "Calendar parts",
                         " need a dense X, and sparse input is not supported");
  const Roles roles(table, options);
  run_parallel(1, 1, execution, [&](Worker& worker) {
    const auto offer = [&](const DerivedFeature& feature) {
      if (varies(feature, table, present, worker)) chosen.push_back(feature);
    };
    for (const auto& [column, zone] : options.date_features) {
      if (!options.date_parts || roles.is_constrained[column]) continue;
      const auto shared = std::make_shared<const TimeZone>(zone);
      const double days = days_spanned(table, column, present);
      for (const auto& [kind, least_days] : kCalendarParts) {
        if (days >= least_days) offer({kind, {{static_cast<std::uint32_t>(column)}}, shared});
      }
    }
    for (const std::uint32_t column : options.ordered_categories) {
      offer({Kind::numeric_order, {{column}}});
    }
    if (!options.oblique) return;
    std::vector<std::uint32_t> summed;
    for (std::uint32_t column = 0; column < table.columns(); ++column) {
      if (roles.is_plain[column] && !roles.is_constrained[column]) summed.push_back(column);
    }
    const std::vector<DerivedFeature> sums =
        draw_sums(table, present, summed, options.seed, worker);
    chosen.insert(chosen.end(), sums.begin(), sums.end());
  });
  return chosen;
}

}  // namespace bagwood
