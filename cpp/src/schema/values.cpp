#include "schema/values.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/calendar.hpp"
#include "base/check.hpp"
#include "data/cells.hpp"
#include "schema/number_text.hpp"
#include "schema/time_text.hpp"

namespace bagwood {
namespace {

template <class T>
Value value_of(T number, std::string& digits) {
  if constexpr (std::is_floating_point_v<T>) {
    return Value::of_real(number);
  } else if constexpr (std::is_same_v<T, NullableInteger>) {
    return number.is_missing() ? Value{} : Value::of_integer(number.value);
  } else {
    if (std::is_signed_v<T> || static_cast<std::int64_t>(number) >= 0) {
      return Value::of_integer(static_cast<std::int64_t>(number));
    }
    digits = std::to_string(number);
    return {Value::Type::decimal, 0, 0, 0, digits};
  }
}

Value time_at(const RawColumn& column, std::size_t row) {
  const auto ticks = cell<std::int64_t>(column.cells, row);
  if (ticks == kMissingInteger) return {};
  const bool is_timestamp = column.holds == RawColumn::Holds::timestamps;
  return time_of_ticks(is_timestamp ? Value::Type::timestamp : Value::Type::duration, ticks,
                       column.tick, column.zone.get());
}

}  // namespace

std::string_view DistinctValues::copy(std::string_view text) {
  std::vector<std::string>& blocks = storage_->blocks;
  if (blocks.empty() || blocks.back().size() + text.size() > blocks.back().capacity()) {
    const std::size_t size = std::size_t{256} << std::min<std::size_t>(blocks.size(), 12);
    blocks.emplace_back().reserve(std::max(size, text.size()));
  }
  std::string& block = blocks.back();
  block.append(text);
  return std::string_view(block).substr(block.size() - text.size());
}

std::int32_t DistinctValues::append(const Value& value) {
  require<ColumnError>(values_.size() < kMaxRows, "has more than ", kMaxRows, " distinct values");
  values_.push_back(value);
  return static_cast<std::int32_t>(values_.size() - 1);
}

std::string_view DistinctValues::keep_text(std::string_view text) {
  const std::string_view kept = copy(text);
  text_indices_.push_back(
      append(Value::of_text(is_utf8(kept) ? kept : copy(escape_invalid(kept)))));
  return kept;
}

std::int32_t DistinctValues::index_of(const Value& value) {
  if (value.type == Value::Type::missing) return -1;
  if (value.type == Value::Type::text) return index_of_text(value.text);
  const std::int64_t fields[] = {
      value.type == Value::Type::real ? bit_cast<std::int64_t>(value.real) : value.integer,
      (std::int64_t{value.utc_offset.value_or(-kSecondsPerDay)} + kSecondsPerDay) << 40 |
          std::int64_t{value.nanoseconds} << 8 | static_cast<std::int64_t>(value.type)};
  std::string_view key(reinterpret_cast<const char*>(fields), sizeof fields);
  std::string with_text;
  if (!value.text.empty()) key = with_text.append(key).append(value.text);
  const std::uint32_t number = others_.add(key, [&] {
    const std::string_view kept = copy(key);
    Value own = value;
    own.text = kept.substr(sizeof fields);
    other_indices_.push_back(append(own));
    return kept;
  });
  return other_indices_[number];
}

RawColumn DistinctValues::finish() && {
  RawColumn column{rows_, Column::of(indices()), RawColumn::Holds::indices};
  column.values = std::move(values_);
  column.memory = std::move(storage_);
  return column;
}

RawColumn RawColumn::of_values(std::size_t rows,
                               const std::function<Value(std::size_t)>& value_at) {
  DistinctValues distinct(rows);
  std::int32_t* const indices = distinct.indices();
  for (std::size_t row = 0; row < rows; ++row) indices[row] = distinct.index_of(value_at(row));
  return std::move(distinct).finish();
}

RawTable RawTable::of_text(const char* const* cells, std::size_t rows, std::size_t columns,
                           const std::vector<std::string>& names) {
  require<InvalidData>(names.empty() || names.size() == columns, "There are ", names.size(),
                       " names for ", columns, " columns");
  require<InvalidData>(columns <= kMaxColumns, "X has ", columns, " columns; the limit is ",
                       kMaxColumns);
  RawTable table{rows, {}, !names.empty()};
  for (std::size_t column = 0; column < columns; ++column) {
    const auto value_at = [=](std::size_t row) {
      return value_of_cell(cells[row * columns + column]);
    };
    table.columns.push_back(
        {names.empty() ? "" : names[column], [=] { return RawColumn::of_values(rows, value_at); }});
  }
  return table;
}

bool is_missing_at(const RawColumn& column, std::size_t row) {
  return (column.is_missing != nullptr && column.is_missing[row] != 0) ||
         visit_type(column.cells.type, [&](auto type) {
           return std::isnan(Number::of(cell<decltype(type)>(column.cells, row)).high);
         });
}

bool has_large_integers(const RawColumn& column) {
  return visit_type(column.cells.type, [&](auto type) {
    using T = decltype(type);
    if (std::is_floating_point_v<T> || sizeof(T) < 8) return false;
    for (std::size_t row = 0; row < column.rows; ++row) {
      if (std::abs(Number::of(cell<T>(column.cells, row)).high) >= kExactIntegers &&
          !is_missing_at(column, row)) {
        return true;
      }
    }
    return false;
  });
}

RawColumn as_indices(const RawColumn& column) {
  std::string digits;
  RawColumn indexed = RawColumn::of_values(column.rows, [&](std::size_t row) {
    if (column.holds != RawColumn::Holds::numbers) return time_at(column, row);
    if (column.is_missing != nullptr && column.is_missing[row] != 0) return Value{};
    return value_at(column.cells, row, digits);
  });
  indexed.zone = column.zone;
  return indexed;
}

std::vector<std::size_t> first_rows(const RawColumn& column) {
  const std::size_t count = column.values.size();
  std::vector<std::size_t> firsts(count + 1, column.rows);
  visit_type(column.cells.type, [&](auto type) {
    if constexpr (std::is_integral_v<decltype(type)>) {
      for (std::size_t row = column.rows; row-- > 0;) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 here is a number.
        const auto index = static_cast<std::int64_t>(cell<decltype(type)>(column.cells, row));
        if (index >= static_cast<std::int64_t>(count)) {
          fail<ColumnError>("has an index past the end of its categories in row ", row);
        }
        firsts[index < 0 ? count : static_cast<std::size_t>(index)] = row;
      }
    } else {
      fail<ColumnError>("has indices that are not integers");
    }
  });
  return firsts;
}

DistinctRows distinct_rows(const RawColumn& column) {
  if (column.holds != RawColumn::Holds::indices) return distinct_rows(as_indices(column));
  const std::vector<std::size_t> firsts = first_rows(column);
  DistinctRows distinct{std::vector<std::int32_t>(column.rows), {}};
  std::vector<std::int32_t> indices(column.values.size() + 1, -1);
  for (std::size_t i = 0; i < column.values.size(); ++i) {
    const Value& value = column.values[i];
    if (firsts[i] == column.rows || value.type == Value::Type::missing ||
        (value.type == Value::Type::text && value.text.empty())) {
      continue;
    }
    indices[i + 1] = static_cast<std::int32_t>(distinct.first_rows.size());
    distinct.first_rows.push_back(firsts[i]);
  }
  gather(column, indices, distinct.indices.data());
  return distinct;
}

Value Value::of_date(int year, int month, int day) {
  return {Type::timestamp, 0, days_from_civil({year, month, day}) * kSecondsPerDay};
}

Value value_at(const Column& numbers, std::size_t row, std::string& digits) {
  return visit_type(numbers.type, [&](auto type) {
    return value_of(cell<decltype(type)>(numbers, row), digits);
  });
}

Value time_of_ticks(Value::Type type, std::int64_t ticks, std::int64_t tick, const TimeZone* zone) {
  constexpr std::int64_t kMostSeconds = std::int64_t{1} << 56;  // Two billion years.
  const std::int64_t per_second = std::max<std::int64_t>(kNanosecondsPerSecond / tick, 1);
  const std::int64_t per_tick = std::max<std::int64_t>(tick / kNanosecondsPerSecond, 1);
  const std::int64_t whole = divide_down(ticks, per_second);
  require<ColumnError>(-kMostSeconds / per_tick < whole && whole < kMostSeconds / per_tick,
                       "has a time that is out of range");
  const std::int64_t rest = (ticks % per_second + per_second) % per_second;
  Value time{type, static_cast<std::int32_t>(rest * tick), whole * per_tick};
  if (zone != nullptr) {
    time.utc_offset = zone->offsets.empty() ? 0 : zone->offset_at(time.integer);
    time.integer += *time.utc_offset;
  }
  return time;
}

Number nanoseconds_of(std::int64_t seconds, std::int32_t nanoseconds) {
  // With both parts of one sign, the sum overflows only if the time does not fit.
  const bool borrows = seconds < 0 && nanoseconds > 0;
  std::int64_t total = 0;
  if (__builtin_mul_overflow(seconds + static_cast<int>(borrows), kNanosecondsPerSecond, &total) ||
      __builtin_add_overflow(total, nanoseconds - (borrows ? kNanosecondsPerSecond : 0), &total)) {
    return {static_cast<double>(seconds) * 1e9 + nanoseconds};
  }
  return Number::of(total);
}

Number number_of(const Value& value) {
  if (value.type == Value::Type::real) return {value.real};
  if (value.type != Value::Type::decimal) return Number::of(value.integer);
  const std::optional<Number> number = parse_plain_number(value.text);
  require<ColumnError>(number.has_value(), "has a number that is too large for a float");
  return number.value_or(Number{});
}

std::string name_of(const Value& value) {
  switch (value.type) {
    case Value::Type::boolean:
      return value.integer != 0 ? "True" : "False";
    case Value::Type::integer:
      return std::to_string(value.integer);
    case Value::Type::real:
      return format_number(value.real);
    case Value::Type::decimal: {
      const std::string_view whole = value.text.substr(0, value.text.find('.'));
      const bool is_whole = value.text.find_first_not_of(".0", whole.size()) == std::string::npos &&
                            whole.find_first_not_of("-0123456789") == std::string::npos;
      return is_whole ? std::string(whole) : format_number(number_of(value).high);
    }
    case Value::Type::timestamp:
    case Value::Type::duration:
      return value.text.empty() ? format_time(value) : std::string(value.text);
    default:
      return std::string(value.text);
  }
}

}  // namespace bagwood
