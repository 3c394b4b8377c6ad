// It has a file of its own so that a program that only scores does not link the tree writer.

#include "bagwood/schema.hpp"
#include "base/check.hpp"
#include "schema/encoder.hpp"

namespace bagwood {

Forest recode(const Forest& forest,
              const std::map<std::size_t, std::pair<ColumnEncoder, ColumnEncoder>>& columns) {
  CategoryValues changed;
  for (auto& [column, numbers] : forest.shape().category_values()) {
    const auto found = columns.find(column);
    if (found == columns.end()) continue;
    const auto& [own, wider] = found->second;
    if (!own.state().has_names() || read_alike(own.feature(), wider.feature())) continue;
    for (double& number : numbers) {
      const std::optional<std::string_view> name = own.category_name(number);
      number = name ? wider.category(*name) : number;
    }
    changed[column] = std::move(numbers);
  }
  return changed.empty() ? forest : forest.with_category_values(changed);
}

}  // namespace bagwood
