#include "model/rewrite.hpp"

#include <cmath>
#include <map>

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

}  // namespace

std::shared_ptr<const Tree> rewrite(const Tree& tree, const Shape& from, const Shape& to,
                                    const std::vector<std::uint32_t>& indices) {
  PlainTree plain = unpack(tree, from, Predictions::keep);
  plain.tables = {};
  std::map<std::uint32_t, std::uint32_t> order_sources;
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
    const auto old_number = [&](std::uint32_t number) {
      return before->number_of({after->values[number], 0});
    };
    if (old.kind == SplitCondition::Kind::rank &&
        order_sources.emplace(index, old.feature).first->second == old.feature) {
      std::vector<std::uint32_t>& keys = plain.tables.orders[index];
      if (!keys.empty()) continue;
      for (std::uint32_t number = 0; number < after->size(); ++number) {
        keys.push_back(tree.order_of(old.feature)[old_number(number)]);
      }
      keys.push_back(kMissingKey);
      continue;
    }
    plain.tables.make_subset(
        *after,
        [&](std::uint32_t number) {
          return category_goes_right(tree, *before, old, old_number(number));
        },
        node.condition);
  }
  TreeWriter writer(to, tree.header().criterion, tree.header().describes_inner != 0);
  return pack(plain, writer);
}

}  // namespace bagwood
