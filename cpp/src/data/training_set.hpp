// The data that every tree of a fit reads.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "bagwood/derived.hpp"
#include "bagwood/train.hpp"
#include "data/encode.hpp"
#include "data/level_census.hpp"

namespace bagwood {

/// Rows are sorted by their first output, and stable partitions keep every node's rows so. A node
/// then has its classes in runs, and its least, middle and greatest target at known indices.
struct TrainingSet {
  /// Leaves out the rows that `present` marks with 0. Throws InvalidData.
  TrainingSet(const Table& source, const Targets& targets, const std::vector<char>& present,
              const EncodeOptions& options, std::vector<DerivedFeature> derived,
              const Execution& execution);

  /// The same rows and features with other targets, at far less cost than encoding them again.
  TrainingSet(const TrainingSet& other, const Targets& targets, const Execution& execution);

  std::size_t rows() const { return source_rows.size(); }

  /// An array with an entry for each of the caller's rows, in the order of these.
  template <class T>
  std::vector<T> in_set_order(const T* by_source_row) const {
    std::vector<T> ordered(rows());
    for (std::size_t row = 0; row < rows(); ++row) ordered[row] = by_source_row[source_rows[row]];
    return ordered;
  }

  const Table& table;
  Shape shape;
  std::vector<std::uint32_t> source_rows;  ///< Each row's number in the caller's data.

  /// Output by output. A label is its column in a prediction, so no two outputs share one.
  std::vector<std::int32_t> labels;
  std::vector<double> values;

  EncodedTable features;                          ///< The columns, and then the derived features.
  std::map<std::uint32_t, LevelCensus> censuses;  ///< For the columns with many levels.

 private:
  void encode_derived(std::size_t most_values, const Execution& execution);
  void number_categories(const std::vector<std::uint32_t>& categorical);
};

}  // namespace bagwood
