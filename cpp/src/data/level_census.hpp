// How many records stand behind each level of a categorical column. It never reads the targets.
//
// A level's rows are evidence about the level only if they are different records. Rows that repeat
// a record share their target because they share everything else. Two rows that are nearly equal
// count as one record. Three or more are a series, such as a firm's years, and each is a record.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "bagwood/execution.hpp"
#include "bagwood/forest.hpp"
#include "data/encode.hpp"

namespace bagwood {

struct LevelCensus {
  enum class Size : std::uint8_t {
    scarce,  ///< One or two records: worth a rank only if the rare levels differ in their targets.
    rare,    ///< Enough records to matter together with another column.
    common,
  };

  struct Level {
    Size size = Size::scarce;

    /// The chance that a tree treats it as missing, and so learns what to do with unseen levels.
    float chance_hidden = 0;

    /// The chance that a tree ranks it at random, as an arbitrary code would.
    float chance_shuffled = 0;
  };

  std::vector<Level> levels;

  static constexpr std::int32_t kOnlyRow = -1;

  /// For each row, the row that stands for its record, or kOnlyRow if the record has no other. It
  /// is empty if that holds for all.
  std::vector<std::int32_t> records;

  /// Whether the other columns have so few values that they leave many rows together in a leaf.
  /// This column could then part rows that are better averaged.
  bool refines_leaves = false;

  /// If so, for each row, the row that stands for all those that equal it in the other columns; and
  /// likewise for those that also share its level. They are absent if all the other columns have
  /// many levels too.
  std::shared_ptr<const std::vector<std::int32_t>> patterns;
  std::vector<std::int32_t> cells;

  /// Whether the column names records, and does not group them. A tree then splits on it only in
  /// nodes where all other features are constant.
  bool names_records = false;

  /// Whether it does so with few rows to a name. Users know such a column as an id.
  bool is_id = false;

  /// Whether no other column varies, so that hiding a level would leave nothing to learn from.
  bool is_alone = false;
};

/// By column, for those with too many levels to be trusted without one. `source_rows` has the
/// caller's number for each encoded row; the result does not depend on their order.
std::map<std::uint32_t, LevelCensus> count_levels(const EncodedTable& table, const Shape& shape,
                                                  const std::vector<std::uint32_t>& source_rows,
                                                  const Execution& execution);

}  // namespace bagwood
