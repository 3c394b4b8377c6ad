// Reading whole tables: matching their columns, sharing them among threads, and gathering errors.

#include "bagwood/schema.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "bagwood/train.hpp"
#include "base/check.hpp"
#include "base/parallel.hpp"
#include "schema/encoder.hpp"
#include "schema/learn.hpp"

namespace bagwood {
namespace {

constexpr double kNanosecondsPerCell = 10;

/// Calls work(column, raw) for each of the table's columns at `sources`. It goes on after a column
/// that cannot be read, so that one error can name them all.
template <class NameOf, class Work>
void for_each_column(const RawTable& table, const std::vector<std::size_t>& sources,
                     const Execution& execution, const NameOf& name_of_column, const Work& work) {
  std::vector<std::string> errors(sources.size());
  const double cost =
      kNanosecondsPerCell * static_cast<double>(table.rows) * static_cast<double>(sources.size());
  run_parallel(sources.size(), threads_for(cost, execution), execution, [&](Worker& worker) {
    for (std::size_t column = 0; worker.next(column);) {
      const RawTable::Source& source = table.columns[sources[column]];
      try {
        const RawColumn raw = source.read();
        require<ColumnError>(raw.rows == table.rows, "has ", raw.rows, " rows, but the table has ",
                             table.rows);
        work(column, raw);
      } catch (const ColumnError& error) {
        errors[column] =
            (source.subject.empty() ? subject_of(name_of_column(column), column) : source.subject) +
            " " + error.what() + ".";
      }
      worker.check();
    }
  });
  std::string message;
  for (const std::string& error : errors)
    message += (message.empty() || error.empty() ? "" : "\n") + error;
  if (!message.empty()) throw InvalidData(message);
}

std::vector<std::size_t> in_order(std::size_t count) {
  std::vector<std::size_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

constexpr std::size_t kRepeated = ~std::size_t{0};

std::unordered_map<std::string_view, std::size_t> index_by_name(const RawTable& table) {
  std::unordered_map<std::string_view, std::size_t> indices;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const auto [found, is_new] = indices.emplace(table.columns[i].name, i);
    if (!is_new) found->second = kRepeated;
  }
  return indices;
}

/// Where the table has each of these columns.
std::vector<std::size_t> match_by_name(const RawTable& table,
                                       const std::vector<std::string>& names) {
  const auto indices = index_by_name(table);
  std::vector<std::size_t> sources;
  std::string lacking;
  for (const std::string& name : names) {
    const auto found = indices.find(name);
    if (found == indices.end()) {
      lacking += (lacking.empty() ? "" : ", ") + quote(name);
      continue;
    }
    require<InvalidData>(found->second != kRepeated, "X has more than one column named ",
                         quote(name), ".");
    sources.push_back(found->second);
  }
  require<InvalidData>(lacking.empty(), "X lacks the columns [", lacking, "].");
  const std::optional<std::string> next = next_default_name(names);
  require<InvalidData>(!next || indices.count(*next) == 0, "X has ", table.columns.size(),
                       " columns, but the model has ", names.size(), ". Their names are only ",
                       "positions, so they cannot tell which are extra.");
  return sources;
}

}  // namespace

std::string subject_of(std::string_view name, std::size_t index) {
  return "Column " + (name.empty() ? std::to_string(index) : quote(name)) + " of X";
}

std::optional<std::string> next_default_name(const std::vector<std::string>& names) {
  // From pandas, Polars, Arrow, DuckDB and Spark.
  for (const std::string prefix : {"", "column_", "f", "column", "_c"}) {
    const std::size_t first = !names.empty() && !prefix.empty() && names[0] == prefix + "1" ? 1 : 0;
    std::size_t count = 0;
    while (count < names.size() && names[count] == prefix + std::to_string(first + count)) ++count;
    if (count > 0 && count == names.size()) return prefix + std::to_string(first + count);
  }
  return std::nullopt;
}

Table OwnedTable::table() const {
  std::vector<Column> cells;
  cells.reserve(columns.size());
  for (const OwnedColumn& column : columns) cells.push_back(column.cells);
  Table view = Table::of_columns(std::move(cells), rows);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].utc_offsets.empty()) view.set_utc_offsets(i, columns[i].utc_offsets.data());
  }
  return view;
}

std::vector<Feature> Schema::features() const {
  std::vector<Feature> all;
  all.reserve(size());
  for (const ColumnEncoder& column : columns_) all.push_back(column.feature());
  return all;
}

void Schema::configure(ForestOptions& options) const {
  options.categorical_features.clear();
  options.ordered_categories.clear();
  options.date_features.clear();
  for (std::size_t i = 0; i < size(); ++i) {
    const Feature& feature = columns_[i].feature();
    if (feature.is_categorical) options.categorical_features.push_back(i);
    if (feature.kind == Feature::Kind::digits) options.ordered_categories.push_back(i);
    if (feature.kind == Feature::Kind::timestamp && !feature.is_categorical) {
      options.date_features[i] = feature.zone;
    }
  }
}

OwnedTable Schema::encode(const RawTable& table, OnUnknown on_unknown,
                          const Execution& execution) const {
  std::vector<std::string> names;
  for (std::size_t i = 0; table.has_names && i < size(); ++i)
    names.push_back(columns_[i].feature().name);
  const bool is_by_name = std::any_of(names.begin(), names.end(),
                                      [](const std::string& name) { return !name.empty(); });
  require<InvalidData>(is_by_name || table.columns.size() == size(), "X has ", table.columns.size(),
                       " columns, but the model has ", size(), ".");
  OwnedTable encoded{table.rows, std::vector<OwnedColumn>(size())};
  for_each_column(
      table, is_by_name ? match_by_name(table, names) : in_order(size()), execution,
      [&](std::size_t column) -> std::string_view { return columns_[column].feature().name; },
      [&](std::size_t column, const RawColumn& raw) {
        encoded.columns[column] = columns_[column].state().encode(raw, on_unknown);
      });
  return encoded;
}

LearnedTable learn_schema(const RawTable& table, const SchemaOptions& options,
                          const Execution& execution) {
  const std::size_t size = table.columns.size();
  if (table.has_names) {
    for (const auto& [name, index] : index_by_name(table)) {
      require<InvalidData>(index != kRepeated, "X has more than one column named ", quote(name),
                           ".");
    }
  }
  std::vector<ColumnRules> rules(size,
                                 {false, options.takes_categories, options.digits_are_numbers});
  for (const std::size_t column : options.categorical_features) {
    require<InvalidOption>(column < size, "categorical_features has the column ", column,
                           ", but X has ", size);
    rules[column].is_categorical = true;
  }
  std::vector<ColumnEncoder> encoders(size, ColumnEncoder());
  OwnedTable encoded{table.rows, std::vector<OwnedColumn>(size)};
  for_each_column(
      table, in_order(size), execution,
      [&](std::size_t column) -> std::string_view { return table.columns[column].name; },
      [&](std::size_t column, const RawColumn& raw) {
        const auto known = options.known.find(column);
        if (known != options.known.end() && known->second.feature().kind != Feature::Kind::empty) {
          encoders[column] = gain_categories(known->second, raw);
        } else {
          Feature feature = learn_feature(raw, rules[column]);
          feature.name = table.columns[column].name;
          encoders[column] = ColumnEncoder(std::move(feature));
        }
        encoded.columns[column] = encoders[column].state().encode(raw, OnUnknown::missing);
      });
  return {Schema(std::move(encoders)), std::move(encoded)};
}

}  // namespace bagwood
