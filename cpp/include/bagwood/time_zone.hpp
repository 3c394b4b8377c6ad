// A time zone as its table of offsets, so that a model needs no zone database.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace bagwood {

/// Times here are whole seconds from the start of 1970. The default value is UTC.
struct TimeZone {
  /// Such as "Europe/Oslo" or "+01:00", for display. It is empty for times that had no zone.
  std::string name;

  /// The instants at which the offset changes, in ascending order.
  std::vector<std::int64_t> transitions{};

  /// Seconds east of UTC: before the first transition, and then from each transition on.
  std::vector<std::int32_t> offsets{0};

  /// What to add to an instant to get the time on the zone's clocks.
  std::int32_t offset_at(std::int64_t instant) const {
    const auto next = std::upper_bound(transitions.begin(), transitions.end(), instant);
    return offsets[static_cast<std::size_t>(next - transitions.begin())];
  }

  /// What to subtract from a time on the zone's clocks to get its instant. A time that the clocks
  /// skip or show twice gets the offset from before the change.
  std::int32_t offset_of_local(std::int64_t local) const;

  /// Whether there is one more offset than transitions, which ascend, and each is under a day.
  bool is_valid() const;

  friend bool operator==(const TimeZone& a, const TimeZone& b) {
    return a.transitions == b.transitions && a.offsets == b.offsets;
  }
  friend bool operator!=(const TimeZone& a, const TimeZone& b) { return !(a == b); }
};

}  // namespace bagwood
