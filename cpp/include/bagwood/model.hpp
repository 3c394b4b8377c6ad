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
#include "bagwood/score.hpp"
#include "bagwood/table.hpp"

namespace bagwood {

/// What the numbers in a column stand for. All text is UTF-8.
struct Feature {
  enum class Kind : std::uint8_t {
    number,
    text,       ///< An index into `categories`.
    timestamp,  ///< Nanoseconds since the start of 1970, in UTC.
    duration,   ///< Nanoseconds.
  };

  std::string name;
  Kind kind = Kind::number;
  std::vector<std::string> categories{};
};

/// A column of text as numbers, to train on. An empty string is missing.
struct CodedText {
  CodedText(std::string name, const std::vector<std::string>& cells);

  Feature feature;
  std::vector<float> codes;
};

struct Description {
  std::vector<Feature> features;    ///< One for each column, or none.
  std::vector<std::string> labels;  ///< One for each class of each output, or none.
  Voting voting = Voting::soft;

  /// Any other bytes, by name. Python keeps its estimator's parameters here.
  std::map<std::string, std::string> attachments{};
};

enum class Loading : std::uint8_t {
  read,  ///< The model owns its memory, and nothing done to the file can hurt it.
  map,   ///< Processes share one copy. The file may be replaced, as save() does, but not changed.
};

enum class Saving : std::uint8_t {
  plain,       ///< The trees as they are scored, so the file opens fastest and can be mapped.
  compressed,  ///< Several times smaller, and loses nothing, but it cannot be mapped.
};

/// It is immutable, so copies are cheap and threads may share it.
class Model {
 public:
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

  const Forest& forest() const { return forest_; }
  const Description& description() const;

  /// The index in a row of the column with this name. Throws InvalidData if there is none.
  std::size_t column(std::string_view name) const;

  /// The number to put in a row for a category: NaN, which is missing, for one never seen.
  double category(std::size_t column, std::string_view name) const;

  /// bagwood::predict() with the model's voting, and its columns' names in errors.
  void predict(const Table& rows, double* predictions, const Execution& execution = {}) const;

  /// Writes forest().shape().width() numbers. It allocates nothing and starts no thread.
  template <class T>
  void predict_row(const T* cells, std::size_t size, double* prediction) const {
    predict(Table::row_major(cells, 1, size), prediction);
  }

 private:
  struct Names;

  Forest forest_;
  std::shared_ptr<Names> names_;
};

}  // namespace bagwood
