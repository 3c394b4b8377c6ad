// What a model knows of its columns, and the one way from a cell to the number that trees compare.
//
//   const auto [schema, rows] = learn_schema(RawTable::of_text(cells, count, columns, header));
//   ForestOptions options;
//   schema.configure(options);
//   const Model model(train(rows.table(), targets, options), {schema.features(), labels});
//
// docs/tables.md gives the rules by which columns are read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bagwood/execution.hpp"
#include "bagwood/forest.hpp"
#include "bagwood/raw_table.hpp"
#include "bagwood/table.hpp"
#include "bagwood/time_zone.hpp"

namespace bagwood {

struct ForestOptions;

/// How to read a date such as 03/04/05.
enum class DateOrder : std::uint8_t { unknown, day_first, month_first, year_first };

/// How a column was written in training, which settles how later text is read.
struct Notation {
  bool was_text = false;
  char decimal_mark = 0;  ///< '.' or ',', or 0 if no cell told.
  std::string unit{};     ///< Such as "$", "%" or "kg", or empty.
  DateOrder date_order = DateOrder::unknown;

  /// Whether text such as "NA" is a category. It is if it stood beside other missing values.
  bool keeps_na = false;

  /// Whether a time's calendar parts follow its own offset from UTC, and not the column's zone.
  bool has_written_offsets = false;

  /// Whether training had several zones, so that a time without an offset cannot be read.
  bool has_mixed_offsets = false;
};

/// What the numbers in a column stand for. All text is UTF-8.
struct Feature {
  enum class Kind : std::uint8_t {
    number,
    text,       ///< An index into `categories`.
    timestamp,  ///< Nanoseconds since the start of 1970, in UTC.
    duration,   ///< Nanoseconds.
    digits,     ///< Codes such as "02134", as 2134. Any other category is -1 minus its index.
    empty,      ///< It was all missing in training, so its cells are ignored.
  };

  std::string name;
  Kind kind = Kind::number;
  std::vector<std::string> categories{};

  /// Whether trees split it by subsets. Text that is not has its categories in their own order.
  bool is_categorical = false;

  /// Text from training that differs from one of the categories only in padding.
  std::vector<std::string> other_spellings{};

  Notation notation{};
  TimeZone zone{};  ///< In which a timestamp that has no zone is read.

  /// Whether a category that training did not have becomes a number that stands for none, and not
  /// NaN. A Model sets it for an isolation forest, to which unseen and missing are not the same.
  bool marks_unseen = false;

  /// How the column is read, in words, such as "dates, day first, in Europe/Oslo".
  std::string describe() const;

  /// The versioned form that docs/format.md describes. Reading throws FormatError.
  std::string to_bytes() const;
  static Feature from_bytes(std::string_view bytes);
};

/// Whether two features are the same in all but their names.
bool read_alike(const Feature& a, const Feature& b);

/// What becomes of a category that training did not have.
enum class OnUnknown : std::uint8_t { missing, raise };

/// A column of numbers, with the memory that it is in.
struct OwnedColumn {
  Column cells;
  std::shared_ptr<const void> memory{};
  std::vector<std::int32_t> utc_offsets{};  ///< For each row, if the feature has written offsets.
};

/// Encoded rows, for any call that takes a Table. Plain numbers are still views of the raw table.
struct OwnedTable {
  std::size_t rows = 0;
  std::vector<OwnedColumn> columns{};

  /// A view, which lasts as long as this does.
  Table table() const;
};

/// A feature, with the tables that find its categories. It is immutable, so copies are cheap and
/// threads may share it.
class ColumnEncoder {
 public:
  /// Prepares to read cells as the feature says. By default they are plain numbers.
  explicit ColumnEncoder(Feature feature = {});
  explicit ColumnEncoder(std::shared_ptr<const Feature> feature);

  /// How it reads its column.
  const Feature& feature() const;

  /// The number to put in a row for a category. For one that training did not have it is NaN, or
  /// among digits their own number.
  double category(std::string_view name, OnUnknown on_unknown = OnUnknown::missing) const;

  /// The category that a number stands for, if the feature has names for them.
  std::optional<std::string_view> category_name(double number) const;

  /// The tables, for the library itself.
  struct State;
  const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

/// How each column of a table becomes numbers.
class Schema {
 public:
  /// A schema of no columns, or of these, in order.
  Schema() = default;
  explicit Schema(std::vector<ColumnEncoder> columns) : columns_(std::move(columns)) {}

  /// The number of columns, and the encoder of each.
  std::size_t size() const { return columns_.size(); }
  const ColumnEncoder& operator[](std::size_t column) const { return columns_[column]; }

  /// For a Description.
  std::vector<Feature> features() const;

  /// Tells training which columns are categories and which are dates.
  void configure(ForestOptions& options) const;

  /// The table's rows as numbers, in this schema's order. If both have names, columns are matched
  /// by them and extra ones are ignored. One InvalidData names every column that cannot be read.
  OwnedTable encode(const RawTable& table, OnUnknown on_unknown = OnUnknown::missing,
                    const Execution& execution = {}) const;

 private:
  std::vector<ColumnEncoder> columns_;
};

/// What learn_schema() is told. Everything else it finds out from the cells.
struct SchemaOptions {
  /// Columns that are categorical whatever they hold.
  std::vector<std::size_t> categorical_features{};

  /// If false, no column is categorical, and text that is neither numbers nor times is refused.
  bool takes_categories = true;

  /// Whether text that is all digits is numbers, and not codes.
  bool digits_are_numbers = false;

  /// Columns whose reading is already settled, as in a warm start. They only gain categories.
  std::map<std::size_t, ColumnEncoder> known{};
};

/// A schema, and the table that it was learned from, as numbers.
struct LearnedTable {
  Schema schema;
  OwnedTable rows;
};

/// Decides how to read each column from all its cells, and encodes the table. One InvalidData
/// names every column that is ambiguous, with a cell of each and the remedy.
LearnedTable learn_schema(const RawTable& table, const SchemaOptions& options = {},
                          const Execution& execution = {});

/// For a table in many parts: a few rows that show every way in which this column is written. What
/// is learned from those rows of all the parts holds for the whole column, but may lack categories.
std::vector<std::size_t> deciding_rows(const RawColumn& column);

/// A feature that reads the cells of all these, with all their categories. Throws InvalidData,
/// whose message starts with `subject`, if they are of different kinds.
ColumnEncoder unite(const std::vector<ColumnEncoder>& columns, const std::string& subject);

/// A forest that was trained with the first of each pair, for rows encoded by the second, which
/// unite() gave.
Forest recode(const Forest& forest,
              const std::map<std::size_t, std::pair<ColumnEncoder, ColumnEncoder>>& columns);

/// If these names are those that a CSV reader makes up, such as 0, 1, 2, the one that would come
/// next. A table that has it too has an extra column somewhere, so its names mean other columns.
std::optional<std::string> next_default_name(const std::vector<std::string>& names);

}  // namespace bagwood
