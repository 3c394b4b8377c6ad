// Columns and record batches from Arrow's C data interface.

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/check.hpp"
#include "schema/arrow_type.hpp"
#include "schema/values.hpp"

namespace bagwood {
namespace {

using Chunks = std::vector<const ArrowArray*>;
using Zone = std::shared_ptr<const TimeZone>;
using Layout = ArrowType::Layout;

constexpr std::int64_t kDictionaryIsOrdered = 1;

/// Calls visit(cells, row in the chunk, row in the column) for every row.
template <class Visit>
void for_each_row(const ArrowType& type, const Chunks& chunks, const Visit& visit) {
  std::size_t first = 0;
  for (const ArrowArray* chunk : chunks) {
    const ArrowCells cells(type, *chunk);
    for (std::size_t row = 0; row < cells.size(); ++row) visit(cells, row, first + row);
    first += cells.size();
  }
}

RawColumn read_numbers(const ArrowType& type, const Chunks& chunks, std::size_t rows) {
  struct Storage {
    Buffer<char> cells;
    std::vector<std::uint8_t> is_missing;
  };
  const auto storage = std::make_shared<Storage>();
  RawColumn column{rows, {nullptr, type.number, static_cast<std::ptrdiff_t>(type.width)}};
  column.memory = storage;
  const bool is_copied = chunks.size() != 1 || rows == 0;
  if (is_copied)
    column.cells.data = storage->cells.reserve(std::max<std::size_t>(rows, 1) * type.width);
  std::size_t first = 0;
  for (const ArrowArray* chunk : chunks) {
    const ArrowCells cells(type, *chunk);
    if (cells.size() == 0) continue;
    if (is_copied) {
      std::memcpy(&storage->cells[first * type.width], cells.address(0), cells.size() * type.width);
    } else {
      column.cells.data = cells.address(0);
    }
    if (cells.has_nulls()) {
      storage->is_missing.resize(rows);
      column.is_missing = storage->is_missing.data();
      for (std::size_t row = 0; row < cells.size(); ++row) {
        storage->is_missing[first + row] = static_cast<std::uint8_t>(cells.is_null(row));
      }
    }
    first += cells.size();
  }
  return column;
}

RawColumn read_times(const ArrowType& type, const Chunks& chunks, std::size_t rows) {
  const auto buffer = std::make_shared<Buffer<std::int64_t>>(rows);
  std::int64_t* const ticks = buffer->data();
  for_each_row(type, chunks, [&](const ArrowCells& cells, std::size_t row, std::size_t at) {
    const char* const cell = cells.address(row);
    const std::int64_t time =
        type.width == 8 ? read_unaligned<std::int64_t>(cell) : read_unaligned<std::int32_t>(cell);
    ticks[at] = cells.is_null(row) ? kMissingInteger : time;
  });
  const bool is_timestamp = type.time == Value::Type::timestamp;
  RawColumn column{rows,
                   {ticks, Type::i64_with_gaps, 8},
                   is_timestamp ? RawColumn::Holds::timestamps : RawColumn::Holds::durations};
  column.tick = type.tick;
  column.zone = type.zone;
  column.memory = buffer;
  return column;
}

/// For booleans, halves and decimals. Empty if a decimal has too many digits for a double.
std::optional<RawColumn> read_as_doubles(const ArrowType& type, const Chunks& chunks,
                                         std::size_t rows) {
  const auto buffer = std::make_shared<Buffer<double>>(rows);
  std::string digits;
  for_each_row(type, chunks, [&](const ArrowCells& cells, std::size_t row, std::size_t at) {
    if (!digits.empty()) return;
    const Value value = cells.value(row, digits);
    (*buffer)[at] = value.type == Value::Type::missing
                        ? kMissingValue
                        : value.real + static_cast<double>(value.integer);
  });
  RawColumn column{rows, Column::of(buffer->data())};
  column.memory = buffer;
  return digits.empty() ? std::optional(std::move(column)) : std::nullopt;
}

RawColumn read_values(const ArrowType& type, const Chunks& chunks, std::size_t rows) {
  DistinctValues distinct(rows);
  std::int32_t* const indices = distinct.indices();
  if (type.layout >= Layout::text) {
    for_each_row(type, chunks, [&](const ArrowCells& cells, std::size_t row, std::size_t at) {
      indices[at] = cells.is_null(row) ? -1 : distinct.index_of_text(cells.text(row));
    });
  } else {
    std::string digits;
    for_each_row(type, chunks, [&](const ArrowCells& cells, std::size_t row, std::size_t at) {
      indices[at] = distinct.index_of(cells.value(row, digits));
    });
  }
  return std::move(distinct).finish();
}

/// Each chunk has its own dictionary. An entry is read when a row first has it, or at once if the
/// dictionary gives an order.
RawColumn read_dictionary(const ArrowSchema& schema, const Chunks& chunks, std::size_t rows,
                          const Zone& zone) {
  constexpr std::int32_t kUnread = -2;
  const ArrowType index_type(&schema);
  const ArrowType type(schema.dictionary, zone);
  if (index_type.layout != Layout::number || schema.dictionary->dictionary != nullptr) {
    ArrowCells::refuse("its indices are not integers, or its values are indices");
  }
  const bool is_ordered = (schema.flags & kDictionaryIsOrdered) != 0;
  DistinctValues distinct(rows);
  std::int32_t* indices = distinct.indices();
  std::string digits;
  for (const ArrowArray* chunk : chunks) {
    if (chunk->dictionary == nullptr) ArrowCells::refuse("it lacks its dictionary");
    const ArrowCells cells(index_type, *chunk);
    const ArrowCells entries(type, *chunk->dictionary);
    std::vector<std::int32_t> read(entries.size(), kUnread);
    const auto index_of = [&](std::size_t entry) {
      if (entry >= read.size()) ArrowCells::refuse("an index is outside its dictionary");
      if (read[entry] == kUnread) read[entry] = distinct.index_of(entries.value(entry, digits));
      return read[entry];
    };
    for (std::size_t entry = 0; is_ordered && entry < read.size(); ++entry) index_of(entry);
    for (std::size_t row = 0; row < cells.size(); ++row) {
      *indices++ = cells.is_null(row) ? -1 : index_of(static_cast<std::size_t>(cells.integer(row)));
    }
  }
  RawColumn column = std::move(distinct).finish();
  column.declared =
      is_ordered ? RawColumn::Declared::ordered_categories : RawColumn::Declared::categories;
  column.zone = type.zone;
  return column;
}

RawColumn read_runs(const ArrowSchema& schema, const Chunks& chunks, std::size_t rows,
                    const Zone& zone) {
  if (schema.n_children != 2 || schema.children == nullptr) ArrowCells::refuse("it lacks its runs");
  const ArrowType end_type(schema.children[0]);
  const ArrowType type(schema.children[1], zone);
  if (end_type.layout != Layout::number || schema.children[1]->dictionary != nullptr) {
    ArrowCells::refuse("its runs do not end at integers, or its values are indices");
  }
  DistinctValues distinct(rows);
  std::int32_t* indices = distinct.indices();
  std::string digits;
  for (const ArrowArray* chunk : chunks) {
    if (chunk->n_children != 2 || chunk->children == nullptr)
      ArrowCells::refuse("it lacks its runs");
    const ArrowCells ends(end_type, *chunk->children[0]);
    const ArrowCells values(type, *chunk->children[1]);
    const std::int64_t last = chunk->offset + chunk->length;
    std::int64_t row = chunk->offset;
    for (std::size_t run = 0; row < last; ++run) {
      if (run >= std::min(ends.size(), values.size())) ArrowCells::refuse("its runs end early");
      const std::int64_t end = std::clamp(ends.integer(run), row, last);
      if (end > row)
        indices = std::fill_n(indices, end - row, distinct.index_of(values.value(run, digits)));
      row = end;
    }
  }
  RawColumn column = std::move(distinct).finish();
  column.zone = type.zone;
  return column;
}

/// A batch's offset and length apply to its columns too.
RawColumn read_child(const ArrowSchema& schema, const ArrowArray& batch, const ArrowArray& child) {
  if (child.length < batch.offset + batch.length)
    ArrowCells::refuse("it is shorter than its batch");
  ArrowArray part = child;
  part.offset += batch.offset;
  part.length = batch.length;
  return RawColumn::of_arrow(schema, {&part});
}

}  // namespace

RawColumn RawColumn::of_arrow(const ArrowSchema& schema, const Chunks& chunks, const Zone& zone) {
  std::size_t rows = 0;
  for (const ArrowArray* chunk : chunks) {
    if (chunk->length < 0 || chunk->offset < 0)
      ArrowCells::refuse("its length or offset is negative");
    rows += static_cast<std::size_t>(chunk->length);
  }
  if (schema.dictionary != nullptr) return read_dictionary(schema, chunks, rows, zone);
  if (format_of(&schema) == "+r") return read_runs(schema, chunks, rows, zone);
  const ArrowType type(&schema, zone);
  if (type.layout == Layout::number) return read_numbers(type, chunks, rows);
  if (type.layout == Layout::time) return read_times(type, chunks, rows);
  if (type.layout <= Layout::decimal) {
    if (auto doubles = read_as_doubles(type, chunks, rows)) return std::move(*doubles);
  }
  return read_values(type, chunks, rows);
}

RawTable RawTable::of_arrow(const ArrowSchema& schema, const ArrowArray& batch) {
  require<InvalidData>(schema.release != nullptr && batch.release != nullptr,
                       "The Arrow schema or batch has been released");
  require<InvalidData>(schema.format != nullptr && std::string_view(schema.format) == "+s",
                       "Expected an Arrow record batch, whose format is '+s'");
  require<InvalidData>(
      batch.n_children == schema.n_children && batch.length >= 0 && batch.offset >= 0 &&
          (schema.n_children == 0 || (schema.children != nullptr && batch.children != nullptr)),
      "The Arrow batch does not match its schema");
  if (batch.null_count != 0 && batch.n_buffers > 0 && batch.buffers[0] != nullptr) {
    const auto* valid = static_cast<const std::uint8_t*>(batch.buffers[0]);
    for (std::int64_t at = batch.offset; at < batch.offset + batch.length; ++at) {
      require<InvalidData>(((valid[at / 8] >> (at % 8)) & 1) != 0, "Row ", at - batch.offset,
                           " of the Arrow batch is null as a whole");
    }
  }
  RawTable table{static_cast<std::size_t>(batch.length), {}, true};
  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    const ArrowSchema* field = schema.children[i];
    const ArrowArray* child = batch.children[i];
    require<InvalidData>(field != nullptr && child != nullptr, "Column ", i,
                         " of the Arrow batch is null");
    table.columns.push_back({field->name != nullptr ? field->name : "",
                             [field, child, &batch] { return read_child(*field, batch, *child); }});
  }
  return table;
}

}  // namespace bagwood
