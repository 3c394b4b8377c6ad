#include "model/tree_writer.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <functional>

#include "base/check.hpp"
#include "model/leaves.hpp"
#include "model/split_condition.hpp"

namespace bagwood {
namespace {

template <class T>
char* append(char* at, Span<T> array) {
  if (array.size > 0) std::memcpy(at, array.data, array.size * sizeof(T));
  return at + array.size * sizeof(T);
}

template <class T>
void append(List<T>& list, Span<T> more) {
  std::copy(more.begin(), more.end(), list.extend(more.size));
}

}  // namespace

TreeWriter::TreeWriter(const Shape& shape, Criterion criterion, bool describes_inner)
    : shape_(shape),
      width_(shape.width()),
      classes_(shape.is_classifier() ? width_ : 0),
      offset_shift_(offset_shift(shape)),
      criterion_(criterion),
      describes_inner_(describes_inner),
      has_dense_leaves_(classes_ == 0 || (shape.outputs == 1 && width_ <= 2)) {
  start();
}

void TreeWriter::start() {
  current_ = {0, 0};
  parts_.depth = 0;
  waiting_.clear();
  parts_.nodes.clear();
  parts_.values.clear();
  parts_.shares.clear();
  parts_.counted_shares.clear();
  parts_.statistics.clear();
  parts_.overflow_nodes.clear();
  busy_.clear();
  busy_rows_ = 0;

  *waiting_.extend(1) = current_;
  parts_.nodes.extend(1);
  for (std::size_t cell = 0; has_dense_leaves_ && cell < classes_ * classes_; ++cell) {
    *parts_.values.extend(1) = cell % (classes_ + 1) == 0 ? 1 : 0;
  }
}

void TreeWriter::note_busy(std::uint32_t node, std::int64_t rows) {
  if (busy_.empty()) busy_rows_ = rows / (kMostTopNodes + 1);
  busy_.push_back({node, rows});
}

/// A parent has more rows than its child, so the busiest nodes are connected to the root.
std::uint64_t TreeWriter::outline_top_nodes() {
  if (busy_.size() > kMostTopNodes) {
    std::vector<std::int64_t> rows(busy_.size());
    std::transform(busy_.begin(), busy_.end(), rows.begin(), [](Busy busy) { return busy.rows; });
    std::nth_element(rows.begin(), rows.begin() + kMostTopNodes, rows.end(), std::greater<>());
    const auto is_left_out = [most = rows[kMostTopNodes]](Busy busy) { return busy.rows <= most; };
    busy_.erase(std::remove_if(busy_.begin(), busy_.end(), is_left_out), busy_.end());
  }
  std::uint64_t outline = 0;
  std::array<std::uint32_t, kMostTopNodes + 1> waiting{};
  for (std::size_t size = 1, bit = 0; size > 0; ++bit) {
    const std::uint32_t index = waiting[--size];
    const auto is_this = [index](Busy busy) { return busy.node == index; };
    if (parts_.nodes[index].is_stop() || std::none_of(busy_.begin(), busy_.end(), is_this))
      continue;
    outline |= std::uint64_t{1} << bit;
    const std::uint32_t left = index + (parts_.nodes[index].link >> offset_shift_);
    waiting[size++] = left + 1;
    waiting[size++] = left;
  }
  return outline;
}

void TreeWriter::describe(const Statistics& statistics, const double* prediction) {
  record(statistics);
  std::memcpy(parts_.statistics.extend(width_ * sizeof(double)), prediction,
              width_ * sizeof(double));
}

void TreeWriter::shares_leaf(const std::vector<Share>& shares, Statistics statistics) {
  if (!describes_inner_) statistics.impurity = 0;
  if (shares.size() == 1 && shares[0].probability == 1) {
    close_leaf(shares[0].column, statistics);
  } else if (has_dense_leaves_) {
    close_leaf(parts_.values.size() / width_, statistics);
    double* row = parts_.values.extend(width_);
    std::fill_n(row, width_, 0.0);
    for (const Share& share : shares) row[share.column] = share.probability;
  } else {
    close_leaf(width_ + parts_.values.size(), statistics);
    count_shares(shares, statistics.weight);
    for (const Share& share : shares) {
      *parts_.shares.extend(1) = share.column;
      *parts_.values.extend(1) = share.probability;
    }
    parts_.shares[parts_.shares.size() - 1] |= kLastShare;
  }
}

/// Adds the counted form only if it gives back the very same probabilities.
void TreeWriter::count_shares(const std::vector<Share>& shares, double weight) {
  List<std::uint32_t>& counted = parts_.counted_shares;
  if (counted.size() != parts_.shares.size()) return;
  const int bits = class_bits(width_);
  double total = 0;
  for (const Share& share : shares) {
    const double count = std::floor(share.probability * weight + 0.5);
    if (!(count > 0 && count < kLastShare >> bits && count / weight == share.probability)) break;
    *counted.extend(1) = static_cast<std::uint32_t>(count) << bits | share.column;
    total += count;
  }
  if (total == weight && counted.size() == parts_.shares.size() + shares.size()) {
    counted[counted.size() - 1] |= kLastShare;
  } else {
    counted.clear();
  }
}

void TreeWriter::leaf(const double* prediction, const Statistics& statistics) {
  if (classes_ == 0) {
    close_leaf(parts_.values.size() / width_, statistics);
    std::copy_n(prediction, width_, parts_.values.extend(width_));
    return;
  }
  shares_.clear();
  for (std::uint32_t column = 0; column < width_; ++column) {
    if (prediction[column] != 0) shares_.push_back({column, prediction[column]});
  }
  if (shares_.empty()) shares_.push_back({0, 0});
  shares_leaf(shares_, statistics);
}

std::vector<std::uint32_t> TreeWriter::category_words(const CategoryTables& tables) {
  std::vector<std::uint32_t> words = tables.sets;
  std::vector<std::uint32_t> orders;
  if (!tables.orders.empty()) {
    std::vector<bool> is_used(shape_.split_features());
    for (const Node node : parts_.nodes.span()) {
      if (node.is_leaf()) continue;
      is_used[decode_split(span_of(parts_.overflow_nodes), shape_, node).condition.feature] = true;
    }
    for (const auto& [feature, keys] : tables.orders) {
      if (!is_used[feature]) continue;
      const bool is_listed = keys.size() < categorical(shape_, feature)->size();
      orders.insert(orders.end(), {feature, static_cast<std::uint32_t>(words.size()) |
                                                std::uint32_t{is_listed} << 31});
      words.insert(words.end(), keys.begin(), keys.end());
    }
  }
  words.insert(words.end(), orders.begin(), orders.end());
  if (!words.empty()) words.push_back(static_cast<std::uint32_t>(orders.size() / 2));
  return words;
}

std::shared_ptr<const Tree> TreeWriter::finish(const CategoryTables& tables) {
  const std::vector<std::uint32_t> words = category_words(tables);
  require<InvalidData>(
      width_ + parts_.shares.size() < Node::kOverflow && words.size() < Node::kOverflow,
      "One tree holds more than 2^31 probabilities or categories");
  const bool is_counted =
      !has_dense_leaves_ && parts_.counted_shares.size() == parts_.shares.size();
  const Span<double> values = is_counted ? Span<double>() : parts_.values.span();
  const Span<std::uint32_t> shares = (is_counted ? parts_.counted_shares : parts_.shares).span();
  const TreeHeader header{parts_.nodes.size(),
                          values.size,
                          parts_.overflow_nodes.size(),
                          static_cast<std::uint32_t>(shares.size),
                          static_cast<std::uint32_t>(words.size()),
                          parts_.statistics.size(),
                          outline_top_nodes(),
                          parts_.depth,
                          criterion_,
                          describes_inner_};
  std::shared_ptr<void> block = slab_.take(header.block_size());
  char* const begin = static_cast<char*>(block.get());
  char* at = append(begin, Span<TreeHeader>{&header, 1});
  at = append(at, parts_.nodes.span());
  at = append(at, values);
  at = append(at, span_of(parts_.overflow_nodes));
  at = append(at, shares);
  at = append(at, span_of(words));
  at = append(at, parts_.statistics.span());
  std::fill(at, begin + header.block_size(), 0);
  start();
  return std::make_shared<const Tree>(std::move(block));
}

TreeParts TreeWriter::take_subtree() {
  TreeParts subtree = std::exchange(parts_, TreeParts());
  start();
  return subtree;
}

/// Offsets are relative, so only the root's link and the payloads change.
void TreeWriter::splice(const TreeParts& subtree, std::int64_t rows) {
  const std::size_t pure_leaves = classes_;  // They keep their payloads.
  const std::size_t pure_values = has_dense_leaves_ ? pure_leaves * width_ : 0;
  const std::size_t leaf_shift =
      has_dense_leaves_ ? (parts_.values.size() - pure_values) / width_ : parts_.values.size();
  const auto moved_leaf = [&](Node node) {
    return Node{
        static_cast<std::uint32_t>(node.payload + (node.payload < pure_leaves ? 0 : leaf_shift)),
        0};
  };
  const Span<Node> nodes = subtree.nodes.span();
  const NodeAtDepth root = current_;
  if (nodes.size == 1) {
    parts_.nodes[root.node] = moved_leaf(nodes[0]);
  } else {
    split(decode_split(span_of(subtree.overflow_nodes), shape_, nodes[0]).condition, rows);
    waiting_.pop();
    const std::size_t skipped = nodes[0].is_overflow() ? 1 : 0;
    const auto overflow_shift = static_cast<std::uint32_t>(parts_.overflow_nodes.size() - skipped);
    parts_.overflow_nodes.insert(parts_.overflow_nodes.end(),
                                 subtree.overflow_nodes.begin() + skipped,
                                 subtree.overflow_nodes.end());
    std::transform(nodes.begin() + 1, nodes.end(), parts_.nodes.extend(nodes.size - 3) - 2,
                   [&](Node node) {
                     if (node.is_overflow()) node.payload += overflow_shift;
                     return node.is_leaf() ? moved_leaf(node) : node;
                   });
  }
  current_ = waiting_.pop();
  parts_.depth = std::max(parts_.depth, root.depth + subtree.depth);
  if (parts_.counted_shares.size() == parts_.shares.size()) {
    append(parts_.counted_shares, subtree.counted_shares.span());
  }
  append(parts_.shares, subtree.shares.span());
  append(parts_.values,
         {subtree.values.span().data + pure_values, subtree.values.size() - pure_values});
  append(parts_.statistics, subtree.statistics.span());
}

}  // namespace bagwood
