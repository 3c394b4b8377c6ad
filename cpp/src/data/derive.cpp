#include "data/derive.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/calendar.hpp"
#include "base/parallel.hpp"

namespace bagwood {
namespace {

using Kind = DerivedFeature::Kind;

/// Rounded down. Times beyond an int64 of nanoseconds come as doubles, which are less precise.
std::int64_t whole_seconds(Number nanoseconds) {
  constexpr double kMostExact = 9e18;
  constexpr double kMostSeconds = 1e15;
  if (std::abs(nanoseconds.high) < kMostExact) {
    return divide_down(static_cast<std::int64_t>(std::floor(nanoseconds.high)) +
                           static_cast<std::int64_t>(nanoseconds.low),
                       kNanosecondsPerSecond);
  }
  // Half a millisecond undoes the rounding of a whole second to a double.
  const double seconds = std::floor(nanoseconds.high / kNanosecondsPerSecond + 0.0005);
  return static_cast<std::int64_t>(std::clamp(seconds, -kMostSeconds, kMostSeconds));
}

int calendar_part(Kind kind, std::int64_t local_seconds) {
  const std::int64_t days = divide_down(local_seconds, kSecondsPerDay);
  if (kind == Kind::time_of_day) return static_cast<int>(local_seconds - days * kSecondsPerDay);
  if (kind == Kind::weekday) return weekday_from_days(days);
  const CivilDate date = civil_from_days(days);
  if (kind == Kind::month) return date.month;
  return kind == Kind::day_of_month ? date.day : day_of_year(date);
}

/// Calls use(i, cell) for `count` cells of a column, from the row `first`.
template <class Use>
void for_each_cell(const Column& column, std::size_t first, std::size_t count, const Use& use) {
  const Column cells = from_row(column, first);
  visit_type(cells.type, [&](auto type) {
    for (std::size_t i = 0; i < count; ++i) use(i, Number::of(cell<decltype(type)>(cells, i)));
  });
}

}  // namespace

void derive(const DerivedFeature& feature, const Table& table, std::size_t first, std::size_t count,
            float* values) {
  if (feature.kind == Kind::sum) {
    double sums[kDerivedRows];
    std::fill_n(sums, count, 0.0);
    for (const DerivedFeature::Term term : feature.terms) {
      for_each_cell(table.column(term.column), first, count, [&](std::size_t i, Number cell) {
        sums[i] += (cell.high - term.centre) * term.scale;
      });
    }
    std::transform(sums, sums + count, values, to_derived_value);
    return;
  }
  const std::size_t column = feature.terms[0].column;
  if (feature.kind == Kind::is_missing) {
    return for_each_cell(table.column(column), first, count, [&](std::size_t i, Number cell) {
      values[i] = std::isnan(cell.high) ? 1 : 0;
    });
  }
  const std::int32_t* offsets = table.utc_offsets(column);
  for_each_cell(table.column(column), first, count, [&](std::size_t i, Number cell) {
    if (feature.kind == Kind::numeric_order || std::isnan(cell.high)) {
      values[i] = cell.high >= 0 ? to_derived_value(cell.high) : std::nanf("");
      return;
    }
    const std::int64_t instant = whole_seconds(cell);
    const std::int32_t offset =
        offsets != nullptr ? offsets[first + i] : feature.zone->offset_at(instant);
    values[i] = static_cast<float>(calendar_part(feature.kind, instant + offset));
  });
}

void append_derived_columns(Span<DerivedFeature> features, const Table& table,
                            const Execution& execution, std::vector<Column>& columns,
                            std::vector<Buffer<float>>& memory) {
  if (features.size == 0) return;
  const std::size_t threads =
      threads_for(10.0 * static_cast<double>(features.size * table.rows()), execution);
  const std::size_t start = memory.size();
  for (std::size_t i = 0; i < features.size; ++i) {
    columns.push_back(Column::of(memory.emplace_back(table.rows()).data()));
  }
  run_parallel(divide_up(table.rows(), kDerivedRows), threads, execution, [&](Worker& worker) {
    for (std::size_t task = 0; worker.next(task);) {
      const std::size_t first = task * kDerivedRows;
      for (std::size_t i = 0; i < features.size; ++i) {
        derive(features[i], table, first, std::min(kDerivedRows, table.rows() - first),
               memory[start + i].data() + first);
      }
    }
  });
}

}  // namespace bagwood
