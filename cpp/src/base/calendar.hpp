// The Gregorian calendar, extended to all years. Days are counted from 1 January 1970.
#pragma once

#include <cstdint>

namespace bagwood {

inline constexpr std::int64_t kSecondsPerDay = 86'400;
inline constexpr std::int64_t kNanosecondsPerSecond = 1'000'000'000;

/// Rounds toward minus infinity. `divisor` is positive.
constexpr std::int64_t divide_down(std::int64_t value, std::int64_t divisor) {
  return value / divisor - static_cast<std::int64_t>(value % divisor < 0);
}

struct CivilDate {
  std::int64_t year;
  int month;  ///< From 1.
  int day;    ///< From 1.
};

constexpr int days_in_month(std::int64_t year, int month) {
  if (month != 2) return 30 + ((month + month / 8) & 1);
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
}

// Both conversions count years from March, so that a leap day is the last day of its year and the
// months before it follow a pattern of 153 days in five.
inline constexpr std::int64_t kDaysFromMarchOfYearZero = 719'468;

constexpr std::int64_t days_from_civil(const CivilDate& date) {
  const std::int64_t year = date.year - static_cast<int>(date.month <= 2);
  const std::int64_t leap_days =
      divide_down(year, 4) - divide_down(year, 100) + divide_down(year, 400);
  const int months = (date.month + 9) % 12;
  return 365 * year + leap_days + (153 * months + 2) / 5 + date.day - 1 - kDaysFromMarchOfYearZero;
}

constexpr CivilDate civil_from_days(std::int64_t days) {
  // In quarter days, a century is 146,097 long and a year is 1,461.
  const std::int64_t quarters = 4 * (days + kDaysFromMarchOfYearZero) + 3;
  const std::int64_t century = divide_down(quarters, 146'097);
  const int of_century = static_cast<int>(quarters - century * 146'097) | 3;
  const int from_march = of_century % 1461 / 4;
  const int months = (5 * from_march + 2) / 153;
  return {100 * century + of_century / 1461 + static_cast<int>(months >= 10), (months + 2) % 12 + 1,
          from_march - (153 * months + 2) / 5 + 1};
}

/// 0 for Monday, and 6 for Sunday.
constexpr int weekday_from_days(std::int64_t days) {
  return static_cast<int>(days + 3 - 7 * divide_down(days + 3, 7));
}

/// From 1.
constexpr int day_of_year(const CivilDate& date) {
  return static_cast<int>(days_from_civil(date) - days_from_civil({date.year, 1, 0}));
}

}  // namespace bagwood
