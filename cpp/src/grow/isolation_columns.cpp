#include "grow/isolation_columns.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/logarithm.hpp"
#include "data/category_values.hpp"
#include "model/categories.hpp"

namespace bagwood {
namespace {

using Kind = DerivedFeature::Kind;

/// Encodes the categorical columns alone, with every row in its place.
EncodedTable encode_categories(const Table& table, const std::vector<std::uint32_t>& categorical,
                               const Execution& execution) {
  if (categorical.empty()) return {};
  std::vector<Column> columns;
  EncodeOptions options;
  for (const std::uint32_t column : categorical) {
    options.categorical.push_back(static_cast<std::uint32_t>(columns.size()));
    columns.push_back(table.column(column));
  }
  std::vector<std::uint32_t> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return encode(Table::of_columns(std::move(columns), table.rows()), rows, options, execution);
}

/// Fills in the commonness, and returns the share of the known cells that are of the rare category.
double count_categories(const EncodedColumn& column, const std::vector<char>& present,
                        CountedCategories& counted) {
  constexpr double kMostRareRows = 8;
  constexpr double kMostRareShare = 1. / 64;
  std::vector<std::uint32_t> counts(column.levels + 1);
  for (std::int32_t row = 0; row < static_cast<std::int32_t>(present.size()); ++row) {
    counts[column.codes[row]] += present[row];
  }
  counts.pop_back();
  const double known = std::accumulate(counts.begin(), counts.end(), 0.0);
  const double rare_rows = std::clamp(known * kMostRareShare, 1.0, kMostRareRows);
  double rare = 0;
  for (const std::uint32_t count : counts) {
    const bool is_rare = count <= rare_rows;
    rare += is_rare ? count : 0;
    counted.commonness.push_back(
        is_rare ? 0
                : static_cast<float>(1 + baseline::log(count / rare_rows) * baseline::kBitsPerNat));
  }
  return rare / std::max(known, 1.0);
}

}  // namespace

IsolationColumns::IsolationColumns(const Table& table, const std::vector<char>& present,
                                   const std::vector<std::uint32_t>& categorical,
                                   const std::vector<DerivedFeature>& derived,
                                   const Execution& execution)
    : shape{table.columns(), 1, {}}, encoded_(encode_categories(table, categorical, execution)) {
  std::vector<DerivedFeature> used;
  const auto use = [&](const DerivedFeature& feature) {
    used.push_back(feature);
    return static_cast<std::uint32_t>(table.columns() + used.size() - 1);
  };

  CategoryValues values;
  std::map<std::uint32_t, double> rare_shares;
  for (std::size_t i = 0; i < categorical.size(); ++i) {
    const std::uint32_t index = categorical[i];
    const EncodedColumn& column = encoded_.columns[i];
    values[index] = category_values_of(column, index);
    CountedCategories& counted = categories[index];
    counted.codes = column.codes;
    rare_shares[index] = count_categories(column, present, counted);
    if (column.has_missing) counted.missing_flag = use({Kind::is_missing, {{index}}});
  }

  for (const DerivedFeature& feature : derived) {
    const std::uint32_t column = feature.terms[0].column;
    if (feature.is_calendar_part()) {
      // Half of a date's cuts are on the instant.
      alternatives[column].insert(alternatives[column].end(), {column, use(feature)});
    } else if (rare_shares[column] > 0.5) {  // Digits that seldom repeat are amounts, not codes.
      alternatives[column] = {use(feature)};
      categories.erase(column);
    }
  }
  for (const auto& [column, counted] : categories) {
    const bool has_many = counted.commonness.size() > kMostMasked;
    if (has_many && rare_shares[column] == 1) shape.id_columns.push_back(column);
  }
  shape.set_category_values(std::move(values));
  shape.set_derived_features(std::move(used));
}

}  // namespace bagwood
