#include "model/unpack.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "model/impurity.hpp"
#include "model/leaves.hpp"
#include "model/split_condition.hpp"

namespace bagwood {
namespace {

/// Calls visit(index, condition) for each node in preorder, with a null condition at a leaf.
template <class Visit>
void walk(const Tree& tree, const Shape& shape, const Visit& visit) {
  std::vector<std::size_t> waiting{0};
  std::size_t next_pair = 1;
  while (!waiting.empty()) {
    std::size_t index = waiting.back();
    waiting.pop_back();
    while (!tree.nodes[index].is_leaf()) {
      const OverflowNode split = decode_split(tree.overflow_nodes, shape, tree.nodes[index]);
      require<FormatError>(index + split.offset == next_pair,
                           "The model is damaged: a tree's nodes are out of order");
      visit(index, &split.condition);
      index = next_pair;
      waiting.push_back(index + 1);
      next_pair += 2;
    }
    visit(index, static_cast<const SplitCondition*>(nullptr));
  }
}

CategoryTables tables_of(const Tree& tree, const Shape& shape) {
  CategoryTables tables;
  if (tree.words.size == 0) return tables;
  const std::size_t set_words = tree.orders.size > 0 ? tree.orders[0].start : tree.words.size - 1;
  tables.sets.assign(tree.words.begin(), tree.words.begin() + set_words);
  for (const Order& order : tree.orders) {
    const OrderKeys keys = tree.keys_of(order);
    tables.orders[order.feature].assign(
        keys.words, keys.words + keys.size(categorical(shape, order.feature)->size()));
  }
  return tables;
}

/// Derives each inner node from its children, keeping predictions only along the current path.
class Unpacker {
 public:
  Unpacker(const Tree& tree, const Shape& shape, Predictions predictions)
      : tree_(tree),
        shape_(shape),
        width_(shape.width()),
        has_classes_(shape.is_classifier()),
        leaves_(tree, width_),
        records_(tree.statistics) {
    plain_.nodes.reserve(tree.nodes.size);
    if (predictions == Predictions::drop) return;
    plain_.predictions.resize(tree.nodes.size * width_);
    plain_.tables = tables_of(tree, shape);
  }

  PlainTree run() {
    walk(tree_, shape_, [&](std::size_t index, const SplitCondition* condition) {
      if (condition != nullptr) {
        open(*condition);
      } else {
        add_leaf(tree_.nodes[index].payload);
      }
    });
    return std::move(plain_);
  }

 private:
  bool describes_inner() const { return tree_.header().describes_inner != 0; }

  double* push_prediction() {
    double* prediction = finished_.extend(width_);
    std::fill_n(prediction, width_, 0.0);
    return prediction;
  }

  void keep(std::size_t node, const double* prediction) {
    if (!plain_.predictions.empty()) {
      std::copy_n(prediction, width_, &plain_.predictions[node * width_]);
    }
  }

  void open(const SplitCondition& condition) {
    open_.push_back(plain_.nodes.size());
    plain_.nodes.push_back({condition, 0, {}});
    if (!describes_inner()) return;
    plain_.nodes.back().statistics = records_.record();
    double* prediction = push_prediction();
    std::generate_n(prediction, width_, [&] { return records_.real(); });
    keep(open_.back(), prediction);
    finished_.end_at(prediction);
  }

  void add_leaf(std::uint32_t payload) {
    double* prediction = push_prediction();
    Statistics statistics = records_.record();
    const bool derives_impurity = has_classes_ && !describes_inner();
    double terms = 0;
    leaves_.read(payload, [&](std::size_t column, double value) {
      prediction[column] = value;
      if (derives_impurity) terms += class_impurity(tree_.header().criterion, value);
    });
    if (derives_impurity) statistics.impurity = terms / static_cast<double>(shape_.outputs);
    keep(plain_.nodes.size(), prediction);
    plain_.nodes.push_back({{}, 0, statistics, payload});

    // This leaf ends the subtree of every open node whose right child has been reached.
    for (; !open_.empty() && plain_.nodes[open_.back()].right != 0; open_.pop_back()) {
      if (!describes_inner()) derive(open_.back(), prediction - width_, prediction);
      finished_.end_at(prediction);
      prediction -= width_;
    }
    if (!open_.empty()) plain_.nodes[open_.back()].right = plain_.nodes.size();
  }

  /// The node's prediction replaces its left child's.
  void derive(std::size_t index, double* left, const double* right) {
    PlainNode& node = plain_.nodes[index];
    const Statistics& a = plain_.nodes[index + 1].statistics;
    const Statistics& b = plain_.nodes[node.right].statistics;
    const double weight = a.weight + b.weight;
    const double share_a = a.weight / weight;
    const double share_b = b.weight / weight;
    const Criterion criterion = tree_.header().criterion;

    double terms = 0;
    for (std::size_t column = 0; column < width_; ++column) {
      const double x = left[column];
      const double y = right[column];
      const double mean = x == y ? x : share_a * x + share_b * y;
      terms += has_classes_ ? class_impurity(criterion, mean)
                            : share_a * deviation(criterion, x, mean) +
                                  share_b * deviation(criterion, y, mean);
      left[column] = mean;
    }
    const double within = has_classes_ ? 0 : share_a * a.impurity + share_b * b.impurity;
    node.statistics = {a.rows + b.rows, weight,
                       within + terms / static_cast<double>(shape_.outputs)};
    keep(index, left);
  }

  const Tree& tree_;
  const Shape& shape_;
  std::size_t width_;
  bool has_classes_;
  Leaves leaves_;
  RecordReader records_;
  PlainTree plain_;
  std::vector<std::size_t> open_;
  List<double> finished_;  ///< The predictions of finished subtrees whose parents are open.
};

}  // namespace

PlainTree unpack(const Tree& tree, const Shape& shape, Predictions predictions) {
  return Unpacker(tree, shape, predictions).run();
}

std::vector<std::uint32_t> preorder_numbers(const Tree& tree, const Shape& shape) {
  std::vector<std::uint32_t> numbers(tree.nodes.size);
  std::uint32_t next = 0;
  walk(tree, shape, [&](std::size_t index, const SplitCondition*) { numbers[index] = next++; });
  return numbers;
}

}  // namespace bagwood
