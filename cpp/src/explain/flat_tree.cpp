#include "bagwood/flat_tree.hpp"

#include <stdexcept>

#include "base/check.hpp"
#include "model/leaves.hpp"
#include "model/split_condition.hpp"
#include "model/unpack.hpp"
#include "score/average.hpp"

namespace bagwood {
namespace {

/// Adds what a split needs beyond its threshold.
FlatTree::Rule add_split(const Tree& tree, const Shape& shape, const SplitCondition& condition,
                         FlatTree& flat) {
  if (condition.kind == SplitCondition::Kind::value) return FlatTree::by_value;
  const CategoricalFeature& feature = *categorical(shape, condition.feature);
  if (condition.kind == SplitCondition::Kind::rank) {
    std::vector<float>& ranks = flat.ranks[condition.feature];
    const OrderKeys keys = tree.order_of(condition.feature);
    while (ranks.size() < feature.size()) {
      const std::uint32_t key = keys[static_cast<std::uint32_t>(ranks.size())];
      ranks.push_back(key == kMissingKey ? NAN : from_order_key<float>(key));
    }
    return FlatTree::by_rank;
  }
  for (std::uint32_t number = 0; number < feature.size(); ++number) {
    if (category_goes_right(tree, feature, condition, number) == (condition.missing_left != 0)) {
      flat.subsets.push_back(number);
    }
  }
  return FlatTree::by_subset;
}

}  // namespace

FlatTree flat_tree(const Forest& forest, std::size_t tree, Voting voting) {
  const Shape& shape = forest.shape();
  require<std::out_of_range>(tree < forest.size(), "The forest has no tree ", tree);
  check_voting(forest, voting);
  const Leaves leaves(forest.tree(tree), shape.width());
  FlatTree flat;
  const auto add_value = [&](std::size_t index, double value = 1) {
    if (value == 0) return;
    flat.values.push_back(value);
    flat.value_indices.push_back(static_cast<std::int64_t>(index));
  };
  for (const PlainNode& node : unpack(forest.tree(tree), shape, Predictions::drop).nodes) {
    const std::size_t subsets_before = flat.subsets.size();
    const std::size_t values_before = flat.values.size();
    const SplitCondition condition = node.is_leaf() ? SplitCondition() : node.condition;
    FlatTree::Rule rule = FlatTree::leaf;
    if (!node.is_leaf()) {
      rule = add_split(forest.tree(tree), shape, condition, flat);
    } else if (voting == Voting::hard) {
      read_votes(leaves, shape, node.payload, add_value);
    } else {
      leaves.read(node.payload, add_value);
    }
    flat.rule.push_back(rule);
    flat.right.push_back(static_cast<std::int64_t>(node.right));
    flat.feature.push_back(condition.feature);
    flat.threshold.push_back(condition.threshold.high);
    flat.remainder.push_back(condition.threshold.low);
    flat.missing_left.push_back(condition.missing_left);
    flat.subset_size.push_back(static_cast<std::int64_t>(flat.subsets.size() - subsets_before));
    flat.prediction_size.push_back(static_cast<std::int64_t>(flat.values.size() - values_before));
  }
  return flat;
}

}  // namespace bagwood
