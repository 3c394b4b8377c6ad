// Deciding how a column is read. These functions throw ColumnError.
#pragma once

#include <string>
#include <vector>

#include "bagwood/schema.hpp"

namespace bagwood {

/// What the caller says of a column. SchemaOptions explains them.
struct ColumnRules {
  bool is_categorical = false;
  bool takes_categories = true;
  bool digits_are_numbers = false;
};

/// The feature has no name.
Feature learn_feature(const RawColumn& column, const ColumnRules& rules);

/// `known` with the categories of the column that it lacks.
ColumnEncoder gain_categories(const ColumnEncoder& known, const RawColumn& column);

/// Gives a feature all the names in these lists, in the order for its kind. Names that differ only
/// in padding become one category, as do digits of one value, unless one list has several of them.
void set_categories(Feature& feature, const std::vector<const std::vector<std::string>*>& lists);

/// Gives a feature the categories among these values.
void set_categories(Feature& feature, const std::vector<const Value*>& values);

}  // namespace bagwood
