// Encoding a whole column: a buffer in one pass, and other cells once for each distinct value.

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "data/cells.hpp"
#include "schema/encoder.hpp"

namespace bagwood {
namespace {

using Holds = RawColumn::Holds;
using Kind = Feature::Kind;
using State = ColumnEncoder::State;

template <class T, class At>
OwnedColumn fill_column(std::size_t rows, const At& at, Type type = type_of<T>()) {
  const auto buffer = std::make_shared<Buffer<T>>(rows);
  T* const cells = buffer->data();
  for (std::size_t row = 0; row < rows; ++row) cells[row] = at(row);
  return {{cells, type, sizeof(T)}, buffer};
}

template <class T, class Convert>
OwnedColumn gather_as(const RawColumn& column, const std::vector<EncodedCell>& encoded,
                      const Convert& convert, Type type = type_of<T>()) {
  std::vector<T> table;
  table.reserve(encoded.size());
  for (const EncodedCell& one : encoded) table.push_back(static_cast<T>(convert(one.number)));
  const auto buffer = std::make_shared<Buffer<T>>(column.rows);
  gather(column, table, buffer->data());
  return {{buffer->data(), type, sizeof(T)}, buffer};
}

/// The integer type that holds all the numbers, if there is one.
std::optional<Type> integer_type_for(const std::vector<EncodedCell>& encoded, bool has_missing) {
  Number least;
  Number greatest;
  for (const EncodedCell& one : encoded) {
    if (std::isnan(one.number.high)) continue;
    if (one.number.high != std::floor(one.number.high)) return std::nullopt;
    least = std::min(least, one.number);
    greatest = std::max(greatest, one.number);
  }
  if (Number{-0x1p63} < least && greatest < Number{0x1p63}) return Type::i64_with_gaps;
  const bool is_signed = Number{-0x1p63} <= least && greatest < Number{0x1p63};
  if (!is_signed && !(least.high >= 0 && greatest < Number{0x1p64})) return std::nullopt;
  require<ColumnError>(!has_missing,
                       "has missing values among integers of 64 bits. Subtract an offset from it");
  return is_signed ? Type::i64 : Type::u64;
}

void refuse_rounding_together(std::vector<EncodedCell> encoded) {
  const auto is_small = [](const EncodedCell& one) {
    return !(std::abs(one.number.high) >= kExactIntegers);
  };
  encoded.erase(std::remove_if(encoded.begin(), encoded.end(), is_small), encoded.end());
  std::sort(encoded.begin(), encoded.end(),
            [](const EncodedCell& a, const EncodedCell& b) { return a.number < b.number; });
  for (std::size_t i = 1; i < encoded.size(); ++i) {
    const Number a = encoded[i - 1].number;
    const Number b = encoded[i].number;
    require<ColumnError>(a.high != b.high || a.low == b.low,
                         "has numbers that neither float64 nor int64 can tell apart. Round them");
  }
}

/// Each row's number, in the narrowest type that loses nothing.
OwnedColumn gather_numbers(const RawColumn& column, const std::vector<EncodedCell>& encoded,
                           Kind kind, bool has_missing) {
  const auto high_of = [](Number number) { return number.high; };
  if (kind == Kind::text) return gather_as<float>(column, encoded, high_of);
  const bool is_time = kind == Kind::timestamp || kind == Kind::duration;
  if (is_time || std::any_of(encoded.begin(), encoded.end(),
                             [](const EncodedCell& one) { return one.number.low != 0; })) {
    const std::optional<Type> type = integer_type_for(encoded, has_missing && !is_time);
    if (type && (!is_time || type == Type::i64_with_gaps)) {
      return gather_as<std::uint64_t>(column, encoded, bits_of, *type);
    }
    if (!is_time) refuse_rounding_together(encoded);
  }
  return gather_as<double>(column, encoded, high_of);
}

OwnedColumn encode_indices(const RawColumn& column, const State& state, OnUnknown on_unknown) {
  const std::vector<Value>& values = column.values;
  const std::vector<std::size_t> firsts = first_rows(column);
  // Among text, a number is one more category. A column with no text is some other column.
  const bool is_text =
      state.has_names() && std::any_of(values.begin(), values.end(), [](const Value& value) {
        return value.type == Value::Type::text;
      });
  bool has_missing = firsts.back() < column.rows;
  std::vector<EncodedCell> encoded(values.size() + 1);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (firsts[i] == column.rows) continue;
    try {
      const Value& value = values[i];
      const bool is_stray = is_text && value.type != Value::Type::text &&
                            value.type != Value::Type::missing &&
                            !state.categories.has_type_of(value);
      const std::string name = is_stray ? name_of(value) : std::string();
      encoded[i + 1] = state.encode(is_stray ? Value::of_text(name) : value, on_unknown);
    } catch (const ColumnError& error) {
      fail<ColumnError>(error.what(), " (row ", firsts[i], ")");
    }
    has_missing = has_missing || std::isnan(encoded[i + 1].number.high);
  }
  OwnedColumn numbers = gather_numbers(column, encoded, state.feature.kind, has_missing);
  if (state.feature.notation.has_written_offsets) {
    std::vector<std::int32_t> offsets;
    offsets.reserve(encoded.size());
    for (const EncodedCell& one : encoded) offsets.push_back(one.utc_offset);
    numbers.utc_offsets.resize(column.rows);
    gather(column, offsets, numbers.utc_offsets.data());
  }
  return numbers;
}

std::optional<OwnedColumn> encode_numbers(const RawColumn& column) {
  if (column.is_missing == nullptr) return OwnedColumn{column.cells, column.memory};
  if (has_large_integers(column)) return std::nullopt;
  return visit_type(column.cells.type, [&](auto type) {
    using T = decltype(type);
    using Wide = std::conditional_t<std::is_same_v<T, float>, float, double>;
    return fill_column<Wide>(column.rows, [&](std::size_t row) {
      const double number = Number::of(cell<T>(column.cells, row)).high;
      return static_cast<Wide>(column.is_missing[row] != 0 ? kMissingValue : number);
    });
  });
}

/// For times that need no offset, if all fit in whole nanoseconds.
std::optional<OwnedColumn> encode_ticks(const RawColumn& column) {
  if (column.tick == 1) return OwnedColumn{column.cells, column.memory};
  bool overflows = false;
  OwnedColumn scaled = fill_column<std::int64_t>(
      column.rows,
      [&](std::size_t row) {
        std::int64_t time = cell<std::int64_t>(column.cells, row);
        if (time != kMissingInteger) overflows |= __builtin_mul_overflow(time, column.tick, &time);
        return time;
      },
      Type::i64_with_gaps);
  return overflows ? std::nullopt : std::optional(std::move(scaled));
}

/// Empty if the buffer must be read value by value.
std::optional<OwnedColumn> encode_buffer(const RawColumn& column, const Feature& feature) {
  if (column.holds == Holds::numbers && feature.kind == Kind::number) return encode_numbers(column);
  const bool are_instants =
      column.holds == Holds::timestamps && feature.kind == Kind::timestamp &&
      !feature.notation.has_written_offsets &&
      (column.zone || (feature.zone == TimeZone{} && !feature.notation.has_mixed_offsets));
  const bool are_durations = column.holds == Holds::durations && feature.kind == Kind::duration;
  return are_instants || are_durations ? encode_ticks(column) : std::nullopt;
}

/// A model that learned from written local times needs those of a column that has a zone too.
void require_local_times(const TimeZone& zone, const Notation& notation) {
  if (!notation.has_written_offsets) return;
  require<ColumnError>(!zone.offsets.empty() && (zone != TimeZone{} || !notation.has_mixed_offsets),
                       "holds times in ", quote(zone.name), ", but the model needs each time's ",
                       "local offset, as its training had. Pass the column as text with offsets");
}

}  // namespace

OwnedColumn State::encode(const RawColumn& column, OnUnknown on_unknown) const {
  if (feature.kind == Kind::empty) {
    return fill_column<float>(column.rows,
                              [](std::size_t) { return static_cast<float>(kMissingValue); });
  }
  if (column.zone) require_local_times(*column.zone, feature.notation);
  if (column.holds == Holds::indices) return encode_indices(column, *this, on_unknown);
  if (auto encoded = encode_buffer(column, feature)) return std::move(*encoded);
  return encode_indices(as_indices(column), *this, on_unknown);
}

}  // namespace bagwood
