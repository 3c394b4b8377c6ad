#include "data/reorder.hpp"

#include <algorithm>
#include <utility>

#include "base/memory.hpp"
#include "base/parallel.hpp"

#include "base/padding.hpp"

namespace bagwood {
namespace {

/// Points the column into new memory, which it returns. `new_rows` is the inverse of `order`.
std::shared_ptr<void> reorder_column(EncodedColumn& column, const std::vector<std::uint32_t>& order,
                                     const std::vector<std::int32_t>& new_rows) {
  const bool has_list = column.listed != EncodedColumn::kNotListed;
  const std::size_t room = has_list ? round_up<std::size_t>(column.listed, kPad) : 0;
  const Codes source = column.codes;
  std::shared_ptr<void> memory =
      allocate(8 * room + (source.bytes != nullptr ? source.bytes_for(order.size()) : 0));
  auto* const list = static_cast<std::int32_t*>(memory.get());
  if (source.bytes != nullptr) {
    column.codes.fill(reinterpret_cast<std::uint8_t*>(list + 2 * room), order.size(),
                      [source, rows = order.data()](std::size_t row) {
                        return source.word(static_cast<std::int32_t>(rows[row]));
                      });
  }
  if (!has_list) return memory;

  std::vector<std::pair<std::int32_t, std::int32_t>> entries(column.listed);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    entries[i] = {new_rows[column.listed_rows[i]], column.listed_codes[i]};
  }
  std::sort(entries.begin(), entries.end());
  entries.resize(room);
  for (std::size_t i = 0; i < room; ++i) std::tie(list[i], list[room + i]) = entries[i];
  column.listed_rows = list;
  column.listed_codes = list + room;
  return memory;
}

}  // namespace

EncodedTable reorder(const EncodedTable& table, const std::vector<std::uint32_t>& order,
                     const Execution& execution) {
  std::vector<std::int32_t> new_rows(order.size());
  for (std::size_t row = 0; row < order.size(); ++row) {
    new_rows[order[row]] = static_cast<std::int32_t>(row);
  }
  EncodedTable result = table;  // The values stay where they are.
  const std::size_t columns = table.columns.size();
  result.memory.resize(table.memory.size() + columns);
  const double nanoseconds = 2.0 * static_cast<double>(columns * order.size());
  run_parallel(columns, threads_for(nanoseconds, execution), execution, [&](Worker& worker) {
    for (std::size_t i = 0; worker.next(i);) {
      result.memory[table.memory.size() + i] = reorder_column(result.columns[i], order, new_rows);
    }
  });
  return result;
}

}  // namespace bagwood
