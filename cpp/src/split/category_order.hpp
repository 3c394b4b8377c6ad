// Putting categories in an order, so that the search for a threshold finds a subset.
//
// For two classes or one value, the best subset is a cut in the order of the categories' mean
// targets (Fisher, 1958). With more, the means are vectors, and they are ordered along the
// direction in which they differ most (Coppersmith, Hong and Hosking, 1999).
#pragma once

#include <cstdint>
#include <vector>

#include "base/random.hpp"
#include "split/in_bag_sample.hpp"
#include "split/level_posterior.hpp"

namespace bagwood {

/// Some of an InBagSample's rows, in order, with their codes in one categorical feature.
struct CodedRows {
  const std::int32_t* rows;
  const std::int32_t* tags;
  const std::int32_t* codes;
  int size;
  int categories;  ///< It is also the code of a missing one.
};

class CategoryOrderer {
 public:
  /// The rank of a category that none of the rows has.
  static constexpr std::int32_t kAbsent = -1;

  explicit CategoryOrderer(const InBagSample& data);

  /// Writes a rank for each category, by its mean. A missing one's code is its own rank.
  void rank_by_mean(const CodedRows& rows, std::uint64_t key, std::int32_t* ranks);

  /// Likewise for a whole sample, by a draw from what its true mean may be. A category that the
  /// tree is to treat as missing is absent. Returns the fewest rows in a node that may split on
  /// the feature.
  int rank_by_posterior(const CodedRows& rows, const LevelCensus& census, std::uint64_t key,
                        std::int32_t* ranks);

 private:
  /// The weighted sum of one column of the predictions, over some rows of one category.
  struct Cell {
    std::int32_t code;
    std::int32_t column;
    double sum;
  };

  /// The weight of a row and its copies, and the weighted sum of their targets.
  struct Record {
    double weight = 0;
    double sum = 0;
    double squared_weights = 0;
  };

  /// The variance of the targets within some groups of rows, and its degrees of freedom.
  struct Within {
    double variance;
    double repeats;
  };

  Within within(const CodedRows& rows, const std::vector<std::int32_t>& groups);
  double explained_in_leaves(const CodedRows& rows, const LevelCensus& census);
  double judge_other_columns(const CodedRows& rows, const LevelCensus& census, double enough) const;
  void add_records(const CodedRows& rows, const LevelCensus& census);
  void measure(const CodedRows& rows, Random& random);
  void add_class_cells(const CodedRows& rows);
  void add_value_cells(const CodedRows& rows);
  void project();
  void turn_to_principal_direction(Random& random);
  void write_ranks(std::int32_t* ranks);

  double weight(const CodedRows& rows, int index) const;
  double target(const CodedRows& rows, int index) const;

  template <class Term>
  void add_cells(const CodedRows& rows, int begin, int end, std::int32_t column, const Term& term);

  const InBagSample& data_;
  std::size_t width_;
  int categories_ = 0;
  double weight_scale_ = 1;
  double value_scale_ = 1;
  std::vector<double> centres_;    ///< By output.
  std::vector<double> direction_;  ///< By column; all 0 but for those in `columns_`.
  std::vector<std::int32_t> columns_;
  std::vector<Cell> cells_;
  std::vector<double> pending_;      ///< By code; all 0 between calls.
  std::vector<double> weights_;      ///< By code.
  std::vector<double> means_;        ///< By code, along the direction.
  std::vector<LevelSample> levels_;  ///< By code.
  std::vector<Record> records_;      ///< By row; all 0 between calls.
  std::vector<std::pair<double, std::int32_t>> sorted_;
};

}  // namespace bagwood
