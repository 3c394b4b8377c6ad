// What an isolation forest learns of its columns from all the rows, before it samples any.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "bagwood/derived.hpp"
#include "bagwood/forest.hpp"
#include "data/encode.hpp"

namespace bagwood {

/// How common each category of a column is.
///
/// The categories with very few rows are taken as one, the rare category, which every unseen one
/// joins. So a column of ids is constant, and in a long tail a new name is like the other rare
/// ones.
struct CountedCategories {
  Codes codes;  ///< Each row's category by its number, or past the last where it is missing.

  /// By number: 0 for the rare category. Any other has at least 1, and 1 more for each doubling of
  /// its rows.
  std::vector<float> commonness;

  std::uint32_t missing_flag = 0;  ///< Its derived `is_missing` feature, if any row needs one.
};

struct IsolationColumns {
  /// Only the rows that `present` marks with 1 count. `derived` are the calendar parts and numeric
  /// orders on offer. Throws InvalidData.
  IsolationColumns(const Table& table, const std::vector<char>& present,
                   const std::vector<std::uint32_t>& categorical,
                   const std::vector<DerivedFeature>& derived, const Execution& execution);

  Shape shape;

  // Each of these is by column. A column that is in neither is cut as it is.

  std::map<std::uint32_t, CountedCategories> categories;

  /// The ordered split features to draw from, with repeats for those that are drawn more often.
  std::map<std::uint32_t, std::vector<std::uint32_t>> alternatives;

 private:
  EncodedTable encoded_;
};

}  // namespace bagwood
