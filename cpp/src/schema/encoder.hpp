// From the cells of one column to the numbers that trees compare.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "bagwood/schema.hpp"
#include "base/check.hpp"
#include "schema/category_index.hpp"
#include "schema/values.hpp"

namespace bagwood {

struct EncodedCell {
  Number number{kMissingValue};
  std::int32_t utc_offset = 0;  ///< Of a timestamp, for its calendar parts.
};

/// Its functions throw ColumnError.
struct ColumnEncoder::State {
  explicit State(std::shared_ptr<const Feature> given)
      : owner(std::move(given)), feature(*owner), categories(feature) {}

  bool has_names() const {
    return feature.kind == Feature::Kind::text || feature.kind == Feature::Kind::digits;
  }

  /// In cell.cpp.
  EncodedCell encode(const Value& value, OnUnknown on_unknown) const;

  /// In column.cpp. A buffer of plain numbers is viewed, and not copied.
  OwnedColumn encode(const RawColumn& column, OnUnknown on_unknown) const;

  std::shared_ptr<const Feature> owner;
  const Feature& feature;
  CategoryIndex categories;
};

/// How an error refers to a column: by its name in quotes, or else by its index.
std::string subject_of(std::string_view name, std::size_t index);

/// Calls work(), and puts the column's name in front of any ColumnError.
template <class Work>
auto naming_column(const Feature& feature, std::size_t index, const Work& work) {
  try {
    return work();
  } catch (const ColumnError& error) {
    fail<InvalidData>(subject_of(feature.name, index), " ", error.what(), ".");
  }
}

}  // namespace bagwood
