#include "model/rewrite.hpp"

#include <cmath>
#include <map>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "model/test.hpp"
#include "model/unfold.hpp"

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
                                    const std::vector<std::uint32_t>& places) {
  PlainTree plain = unfold(tree, from, Predictions::keep);
  plain.tables = {};
  std::map<std::uint32_t, std::uint32_t> order_sources;
  for (PlainNode& node : plain.nodes) {
    if (node.is_leaf()) continue;
    const Test old = node.test;
    const std::uint32_t place = node.test.feature = places[old.feature];
    require<InvalidData>(place < to.features, "A feature in use has no place");
    const CategoricalFeature* before = categorical(from, old.feature);
    const CategoricalFeature* after = categorical(to, place);
    require<InvalidData>((before == nullptr) == (after == nullptr), "Column ", place,
                         " is categorical in one model and ordered in another");
    if (after == nullptr) {
      if (from.rounds_to_float && !to.rounds_to_float) {
        node.test.threshold = before_rounding(old.threshold);
      }
      continue;
    }
    const auto old_number = [&](std::uint32_t number) {
      return before->number_of({after->values[number], 0});
    };
    if (old.kind == Test::Kind::rank &&
        order_sources.emplace(place, old.feature).first->second == old.feature) {
      std::vector<std::uint32_t>& keys = plain.tables.orders[place];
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
        node.test);
  }
  TreeWriter writer(to, tree.header().criterion, tree.header().describes_inner != 0);
  return fold(plain, writer);
}

}  // namespace bagwood
