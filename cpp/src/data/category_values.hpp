// The numbers that stand for the categories of an encoded column.
#pragma once

#include <cstddef>
#include <vector>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "data/encoded_column.hpp"

namespace bagwood {

/// The distinct values of the table's column `index`, ascending. Throws InvalidData.
inline std::vector<double> category_values_of(const EncodedColumn& column, std::size_t index) {
  require<InvalidData>(!column.has_lows, "Column ", index,
                       " has categories that a double cannot hold");
  std::vector<double> values(column.levels);
  for (std::int32_t code = 0; code < column.levels; ++code) values[code] = column.value(code).high;
  return values;
}

}  // namespace bagwood
