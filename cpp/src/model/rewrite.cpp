#include "model/rewrite.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "model/split_condition.hpp"
#include "model/unpack.hpp"

namespace bagwood {
namespace {

/// The greatest double that rounds to a float of at most `threshold`.
Number before_rounding(Number threshold) {
  const float below = float_below(threshold);
  const double middle = (double{below} + std::nextafter(below, HUGE_VALF)) / 2;
  if (!std::isfinite(middle)) return threshold;
  return {static_cast<float>(middle) == below ? middle : std::nextafter(middle, -kInfinity), 0};
}

/// Each of a feature's old categories as its new number and its old one, by ascending new number.
using Renumbering = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

Renumbering renumber(const CategoricalFeature& before, const CategoricalFeature& after,
                     const CategoryValues& replaced) {
  const auto found = replaced.find(before.feature);
  const std::vector<double>& values = found != replaced.end() ? found->second : before.values;
  Renumbering numbers;
  for (std::uint32_t old = 0; old < before.size(); ++old) {
    const std::uint32_t number = after.number_of({values[old], 0});
    numbers.emplace_back(number, old);
    if (found != replaced.end() || values[old] == std::floor(values[old])) continue;
    for (const std::uint32_t next : {number - 1, number + 1}) {  // It may be this in another width.
      if (next < after.size() && before.number_of({after.values[next], 0}) == old)
        numbers.emplace_back(next, old);
    }
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

/// The words of an OrderKeys. A list is slower to search, so it must save most of them.
std::vector<std::uint32_t> rewrite_order(OrderKeys old_keys, const Renumbering& numbers,
                                         std::uint32_t categories) {
  std::vector<std::uint32_t> list{0};
  std::vector<std::uint32_t> keys;
  for (const auto& [number, old] : numbers) {
    if (old_keys[old] == kMissingKey) continue;
    list.push_back(number);
    keys.push_back(old_keys[old]);
  }
  if (8 * keys.size() < categories) {
    list[0] = static_cast<std::uint32_t>(keys.size());
    list.insert(list.end(), keys.begin(), keys.end());
    list.push_back(kMissingKey);
    return list;
  }
  std::vector<std::uint32_t> all(categories + 1, kMissingKey);
  for (std::size_t i = 0; i < keys.size(); ++i) all[list[i + 1]] = keys[i];
  return all;
}

/// `listed` are the ascending numbers of the categories that do not go the way of a missing value.
void rewrite_subset(const std::vector<std::uint32_t>& listed, const CategoricalFeature& feature,
                    CategoryTables& tables, SplitCondition& condition) {
  if (listed.size() < feature.size() / 32) {
    condition.kind = SplitCondition::Kind::list;
    condition.threshold = Number::of(tables.sets.size());
    tables.sets.push_back(static_cast<std::uint32_t>(listed.size()));
    tables.sets.insert(tables.sets.end(), listed.begin(), listed.end());
    return;
  }
  std::vector<bool> goes_right(feature.size(), condition.missing_left == 0);
  for (const std::uint32_t number : listed) goes_right[number] = condition.missing_left != 0;
  tables.make_subset(
      feature, [&](std::uint32_t number) -> bool { return goes_right[number]; }, condition);
}

}  // namespace

std::shared_ptr<const Tree> rewrite(const Tree& tree, const Shape& from, const Shape& to,
                                    const std::vector<std::uint32_t>& indices,
                                    const CategoryValues& replaced) {
  PlainTree plain = unpack(tree, from, Predictions::keep);
  plain.tables = {};
  std::map<std::uint32_t, std::uint32_t> order_sources;
  std::map<std::uint32_t, Renumbering> renumberings;
  for (PlainNode& node : plain.nodes) {
    if (node.is_leaf()) continue;
    const SplitCondition old = node.condition;
    const std::uint32_t index = node.condition.feature = indices[old.feature];
    require<InvalidData>(index < to.split_features(), "A feature in use has no place");
    const CategoricalFeature* before = categorical(from, old.feature);
    const CategoricalFeature* after = categorical(to, index);
    require<InvalidData>((before == nullptr) == (after == nullptr), "Column ", index,
                         " is categorical in one model and ordered in another");
    if (after == nullptr) {
      if (from.rounds_to_float && !to.rounds_to_float) {
        node.condition.threshold = before_rounding(old.threshold);
      }
      continue;
    }
    Renumbering& numbers = renumberings[old.feature];
    if (numbers.empty()) numbers = renumber(*before, *after, replaced);
    if (old.kind == SplitCondition::Kind::rank &&
        order_sources.emplace(index, old.feature).first->second == old.feature) {
      std::vector<std::uint32_t>& words = plain.tables.orders[index];
      if (words.empty()) words = rewrite_order(tree.order_of(old.feature), numbers, after->size());
      continue;
    }
    std::vector<std::uint32_t> listed;
    for (const auto& [number, old_number] : numbers) {
      if (category_goes_right(tree, *before, old, old_number) == (old.missing_left != 0))
        listed.push_back(number);
    }
    rewrite_subset(listed, *after, plain.tables, node.condition);
  }
  TreeWriter writer(to, tree.header().criterion, tree.header().describes_inner != 0);
  return pack(plain, writer);
}

}  // namespace bagwood
