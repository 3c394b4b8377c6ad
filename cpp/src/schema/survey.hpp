// What the distinct values of a column have in common.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagwood/raw_table.hpp"
#include "schema/spelling.hpp"

namespace bagwood {

/// With fewer distinct values, a column loses little as categories, so doubts are settled that way.
inline constexpr std::size_t kManyValues = 10;

class Survey {
 public:
  struct Entry {
    const Value* value;
    Spelling spelling;
  };

  /// Of the values that some row has. The column holds indices, and must outlive the survey.
  explicit Survey(const RawColumn& column);

  const std::vector<Entry>& entries() const { return entries_; }
  bool has_missing() const { return has_missing_; }

  /// The number of distinct values.
  std::size_t count(Spelling::Family family) const { return of(family).count; }

  /// Whether some value of the family has one of these traits, or every value has all of them.
  bool any(Spelling::Family family, std::uint32_t traits) const {
    return (of(family).any & traits) != 0;
  }
  bool all(Spelling::Family family, std::uint32_t traits) const {
    return (of(family).all & traits) == traits;
  }

  /// Whether the values of other families are so few that they look like mistakes.
  bool is_nearly_all(Spelling::Family family) const;

  /// The first value whose spelling passes the test, or null.
  template <class Test>
  const Entry* find(const Test& test) const {
    for (const Entry& entry : entries_) {
      if (test(entry.spelling)) return &entry;
    }
    return nullptr;
  }

 private:
  struct Totals {
    std::size_t count = 0;
    std::uint32_t any = 0;
    std::uint32_t all = ~std::uint32_t{0};
  };

  const Totals& of(Spelling::Family family) const { return totals_[static_cast<int>(family)]; }

  std::vector<Entry> entries_;
  Totals totals_[static_cast<int>(Spelling::Family::other) + 1];
  bool has_missing_ = false;
};

}  // namespace bagwood
