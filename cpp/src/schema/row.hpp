// Encoding a single row, without the tables that a batch builds.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "bagwood/schema.hpp"
#include "schema/encoder.hpp"

namespace bagwood {

class EncodedRow {
 public:
  template <class ValueAt>
  EncodedRow(const Schema& schema, std::size_t size, OnUnknown on_unknown, const ValueAt& value_at)
      : size_(size), heap_(size > kMostOnStack ? size : 0) {
    require<InvalidData>(size == schema.size(), "X has ", size, " columns, but the model has ",
                         schema.size(), ".");
    double* const numbers = heap_.empty() ? stack_ : heap_.data();
    for (std::size_t column = 0; column < size; ++column) {
      const ColumnEncoder::State& state = schema[column].state();
      const Value& value = value_at(column);
      if (value.type == Value::Type::real && state.feature.kind == Feature::Kind::number) {
        numbers[column] = value.real;
        continue;
      }
      const EncodedCell cell = naming_column(state.feature, column, [&] {
        try {
          return state.encode(value, on_unknown);
        } catch (const ColumnError& error) {
          fail<ColumnError>(error.what(), " (row 0)");
        }
      });
      numbers[column] = cell.number.high;
      const bool has_offset = state.feature.notation.has_written_offsets;
      if (cell.number.low != 0 || has_offset) {
        extras_.push_back(
            {column, cell, has_offset, cell.number.low != 0 ? bits_of(cell.number) : 0});
      }
    }
  }

  /// A view, which lasts as long as this does.
  Table table() const {
    const double* const numbers = heap_.empty() ? stack_ : heap_.data();
    if (extras_.empty()) return Table::row_major(numbers, 1, size_);
    std::vector<Column> columns(size_);
    for (std::size_t column = 0; column < size_; ++column)
      columns[column] = Column::of(numbers + column);
    for (const Extra& extra : extras_) {
      if (extra.cell.number.low == 0) continue;
      columns[extra.column] = {&extra.bits,
                               extra.cell.number < Number{0x1p63} ? Type::i64 : Type::u64, 8};
    }
    Table view = Table::of_columns(std::move(columns), 1);
    for (const Extra& extra : extras_) {
      if (extra.has_offset) view.set_utc_offsets(extra.column, &extra.cell.utc_offset);
    }
    return view;
  }

 private:
  static constexpr std::size_t kMostOnStack = 256;

  /// A cell that is more than a double: a large integer, or a time with its own offset.
  struct Extra {
    std::size_t column;
    EncodedCell cell;
    bool has_offset;
    std::uint64_t bits;
  };

  std::size_t size_;
  double stack_[kMostOnStack];
  std::vector<double> heap_;
  std::vector<Extra> extras_;
};

}  // namespace bagwood
