// A forest with the names of its columns and classes: what a model file holds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "bagwood/execution.hpp"
#include "bagwood/forest.hpp"
#include "bagwood/query.hpp"
#include "bagwood/raw_table.hpp"
#include "bagwood/schema.hpp"
#include "bagwood/score.hpp"
#include "bagwood/table.hpp"

namespace bagwood {

/// A column of text as categories, to train on. An empty string is missing. learn_schema() reads
/// whole tables, with their numbers and dates.
struct CodedText {
  /// Finds the distinct cells, and gives each cell its code.
  CodedText(std::string name, const std::vector<std::string>& cells);

  Feature feature;           ///< For the Description.
  std::vector<float> codes;  ///< For the Table: each cell's index among the categories.
};

/// What a model knows besides its trees.
struct Description {
  std::vector<Feature> features;    ///< One for each column, or none.
  std::vector<std::string> labels;  ///< One for each class of each output, or none.
  Voting voting = Voting::soft;

  /// Any other bytes, by name. Python keeps its estimator's parameters here.
  std::map<std::string, std::string> attachments{};
};

/// How a file is opened.
enum class Loading : std::uint8_t {
  read,  ///< The model owns its memory, and nothing done to the file can hurt it.
  map,   ///< Processes share one copy. The file may be replaced, as save() does, but not changed.
};

/// How a file is written.
enum class Saving : std::uint8_t {
  plain,       ///< The trees as they are scored, so the file opens fastest and can be mapped.
  compressed,  ///< Several times smaller, and loses nothing, but it cannot be mapped.
};

/// A forest that can read raw rows, and be saved. It is immutable, so copies are cheap and threads
/// may share it.
class Model {
 public:
  /// Throws InvalidData if the description does not fit the forest.
  explicit Model(Forest forest, Description description = {});

  /// These check everything that scoring relies on, and throw FormatError otherwise. A file that
  /// cannot be read or written gives std::filesystem::filesystem_error. They take both
  /// the plain and the compressed form. For the latter, Loading::map throws InvalidOption, and a
  /// model that would expand beyond the memory that the process may use throws TooLarge.
  static Model load(const std::filesystem::path& path, Loading loading = Loading::read);
  static Model from_bytes(std::string_view bytes);

  /// Replaces the file in one step: after any failure or crash, the earlier one is whole. The new
  /// one keeps its owner, group and permissions. `execution` can cancel compressing.
  void save(const std::filesystem::path& path, Saving saving = Saving::plain,
            const Execution& execution = {}) const;

  /// The versioned, checksummed form that docs/format.md describes.
  std::string to_bytes(Saving saving = Saving::plain, const Execution& execution = {}) const;

  /// The trees, and what the model knows besides them.
  const Forest& forest() const { return forest_; }
  const Description& description() const;

  /// How its columns are read. Without described features, all are numbers.
  const Schema& schema() const;

  /// The same model, which takes a category that training did not have as missing, or throws
  /// InvalidData with its column and value.
  Model with(OnUnknown on_unknown) const;
  OnUnknown on_unknown() const { return on_unknown_; }

  /// The index in a row of the column with this name. Throws InvalidData if there is none.
  std::size_t column(std::string_view name) const;

  /// The number to put in a row for a category: NaN, which is missing, for one never seen. For
  /// an isolation forest, see Feature::marks_unseen.
  double category(std::size_t column, std::string_view name) const;

  /// Raw rows as numbers, for any call that takes a Table: `model.encode(rows).table()`. Throws
  /// InvalidData, which names the column and the row of a cell that cannot be read.
  OwnedTable encode(const RawTable& rows, const Execution& execution = {}) const;

  /// Under OnUnknown::raise, throws if a categorical column has a number that is no category.
  /// encode() and the calls that predict do this themselves.
  void check_categories(const Table& rows) const;

  /// bagwood::predict() with the model's voting, and its columns' names in errors.
  void predict(const Table& rows, double* predictions, const Execution& execution = {}) const;

  /// The same for cells as they stand in a CSV file, row by row, in the model's order of columns.
  /// A null or empty cell is missing.
  void predict_text(const char* const* cells, std::size_t rows, std::size_t columns,
                    double* predictions, const Execution& execution = {}) const;

  /// The same for a record batch, whose columns are matched by name. The caller still owns it.
  void predict_arrow(const ArrowSchema& schema, const ArrowArray& batch, double* predictions,
                     const Execution& execution = {}) const;

  /// The same for one row of values of any types. It starts no thread.
  void predict_values(const Value* cells, std::size_t size, double* prediction) const;

  /// bagwood::predict_classes() with the model's voting, and its columns' names in errors.
  void predict_classes(const Table& rows, std::int64_t* classes,
                       const Execution& execution = {}) const;

  /// A further output, such as Query::interval(0.9), as rows by query_width(forest(), query).
  void predict(const Table& rows, const Query& query, double* results,
               const Execution& execution = {}) const;

  /// bagwood::shap_values() likewise: rows by columns by forest().shape().width() numbers, against
  /// the `background` unless that is null.
  void shap_values(const Table& rows, double* values, const Table* background = nullptr,
                   const Execution& execution = {}) const;

  /// What those values add up from.
  std::vector<double> expected_value(const Table* background = nullptr,
                                     const Execution& execution = {}) const;

  /// Writes forest().shape().width() numbers. It allocates nothing and starts no thread.
  template <class T>
  void predict_row(const T* cells, std::size_t size, double* prediction) const {
    predict(Table::row_major(cells, 1, size), prediction);
  }

 private:
  struct Names;

  Forest forest_;
  std::shared_ptr<Names> names_;
  OnUnknown on_unknown_ = OnUnknown::missing;
};

}  // namespace bagwood
