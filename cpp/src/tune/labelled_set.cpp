#include "tune/labelled_set.hpp"

#include <algorithm>
#include <numeric>

#include "base/memory.hpp"
#include "base/parallel.hpp"

namespace bagwood {
namespace {

/// Points the column into new memory, which it returns, and which has its rows twice over.
std::shared_ptr<void> repeat_rows(EncodedColumn& column, std::size_t rows) {
  const bool has_list = column.listed != EncodedColumn::kNotListed;
  const std::size_t listed = has_list ? column.listed : 0;
  const auto room = round_up<std::size_t>(2 * listed, 8);
  const Codes source = column.codes;
  std::shared_ptr<void> memory =
      allocate(8 * room + (source.bytes != nullptr ? source.bytes_for(2 * rows) : 0));
  auto* const list = static_cast<std::int32_t*>(memory.get());
  if (source.bytes != nullptr) {
    column.codes.fill(
        reinterpret_cast<std::uint8_t*>(list + 2 * room), 2 * rows,
        [source, rows](std::size_t row) {
          return source.word(static_cast<std::int32_t>(row < rows ? row : row - rows));
        });
  }
  if (!has_list) return memory;

  std::fill_n(list, 2 * room, 0);
  for (std::size_t i = 0; i < listed; ++i) {
    list[i] = column.listed_rows[i];
    list[listed + i] = column.listed_rows[i] + static_cast<std::int32_t>(rows);
    list[room + i] = list[room + listed + i] = column.listed_codes[i];
  }
  column.listed *= 2;
  column.listed_rows = list;
  column.listed_codes = list + room;
  return memory;
}

std::vector<std::int32_t> twice(const std::vector<std::int32_t>& by_row) {
  std::vector<std::int32_t> both = by_row;
  both.insert(both.end(), by_row.begin(), by_row.end());
  return both;
}

void repeat_rows(std::map<std::uint32_t, LevelCensus>& censuses) {
  using Shared = std::shared_ptr<const std::vector<std::int32_t>>;
  std::map<Shared, Shared> repeated;
  for (auto& [column, census] : censuses) {
    census.records = twice(census.records);
    census.cells = twice(census.cells);
    if (!census.patterns) continue;
    Shared& patterns = repeated[census.patterns];
    if (!patterns) patterns = std::make_shared<std::vector<std::int32_t>>(twice(*census.patterns));
    census.patterns = patterns;
  }
}

}  // namespace

TrainingSet labelled_set(const Problem& problem, const Execution& execution) {
  TrainingSet set = problem.set;
  if (!problem.classifies) {
    run_parallel(1, 1, execution, [&](Worker& worker) {
      for (EncodedColumn& column : set.features.columns) {
        set.features.memory.push_back(repeat_rows(column, problem.rows()));
        worker.check();
      }
    });
    repeat_rows(set.censuses);
    set.shape.classes = {2};
    set.values = {};
    set.labels.assign(problem.rows(), 0);
    set.labels.resize(2 * problem.rows(), 1);
  }
  // Counts are then read in order. The table is not read again, as the columns kept their values.
  set.source_rows.resize(set.labels.size());
  std::iota(set.source_rows.begin(), set.source_rows.end(), 0);
  return set;
}

}  // namespace bagwood
