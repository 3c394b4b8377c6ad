#include "bagwood/time_zone.hpp"

#include <functional>

#include "base/calendar.hpp"

namespace bagwood {

std::int32_t TimeZone::offset_of_local(std::int64_t local) const {
  const std::int32_t before = offset_at(local - kSecondsPerDay);
  if (offset_at(local - before) == before) return before;
  const std::int32_t after = offset_at(local + kSecondsPerDay);
  return offset_at(local - after) == after ? after : before;
}

bool TimeZone::is_valid() const {
  const auto is_under_a_day = [](std::int32_t offset) {
    return -kSecondsPerDay < offset && offset < kSecondsPerDay;
  };
  return offsets.size() == transitions.size() + 1 &&
         std::all_of(offsets.begin(), offsets.end(), is_under_a_day) &&
         std::adjacent_find(transitions.begin(), transitions.end(), std::greater_equal<>()) ==
             transitions.end();
}

}  // namespace bagwood
