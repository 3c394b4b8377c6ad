#include "model/tree_writer.hpp"

#include <array>
#include <cstring>
#include <functional>

#include "base/check.hpp"

namespace bagwood {
namespace {

template <class T>
char* append(char* at, Span<T> array) {
  if (array.size > 0) std::memcpy(at, array.data, array.size * sizeof(T));
  return at + array.size * sizeof(T);
}

}  // namespace

TreeWriter::TreeWriter(const Shape& shape, Criterion criterion, bool describes_inner)
    : shape_(shape),
      width_(shape.width()),
      offset_shift_(offset_shift(shape)),
      criterion_(criterion),
      describes_inner_(describes_inner) {
  start();
}

void TreeWriter::start() {
  current_ = {0, 0};
  depth_ = 0;
  waiting_.clear();
  nodes_.clear();
  values_.clear();
  columns_.clear();
  statistics_.clear();
  detours_.clear();
  busy_.clear();
  busy_rows_ = 0;

  *waiting_.extend(1) = current_;
  nodes_.extend(1);
  if (shape_.is_classifier() && has_dense_leaves(shape_)) {
    for (std::size_t cell = 0; cell < width_ * width_; ++cell) {
      *values_.extend(1) = cell % (width_ + 1) == 0 ? 1 : 0;
    }
  }
}

void TreeWriter::note_busy(std::int64_t rows) {
  if (busy_.empty()) busy_rows_ = rows / (kMostInCrown + 1);
  busy_.push_back({current_.node, rows});
}

/// A parent has more rows than its child, so the busiest nodes are connected to the root.
std::uint64_t TreeWriter::outline_crown() {
  if (busy_.size() > kMostInCrown) {
    std::vector<std::int64_t> rows(busy_.size());
    std::transform(busy_.begin(), busy_.end(), rows.begin(), [](Busy busy) { return busy.rows; });
    std::nth_element(rows.begin(), rows.begin() + kMostInCrown, rows.end(), std::greater<>());
    const auto is_left_out = [most = rows[kMostInCrown]](Busy busy) { return busy.rows <= most; };
    busy_.erase(std::remove_if(busy_.begin(), busy_.end(), is_left_out), busy_.end());
  }
  std::uint64_t outline = 0;
  std::array<std::uint32_t, kMostInCrown + 1> waiting{};
  for (std::size_t size = 1, bit = 0; size > 0; ++bit) {
    const std::uint32_t index = waiting[--size];
    const auto is_this = [index](Busy busy) { return busy.node == index; };
    if (nodes_[index].is_stop() || std::none_of(busy_.begin(), busy_.end(), is_this)) continue;
    outline |= std::uint64_t{1} << bit;
    const std::uint32_t left = index + (nodes_[index].link >> offset_shift_);
    waiting[size++] = left + 1;
    waiting[size++] = left;
  }
  return outline;
}

void TreeWriter::describe(const Statistics& statistics, const double* prediction) {
  record(statistics);
  std::memcpy(statistics_.extend(width_ * sizeof(double)), prediction, width_ * sizeof(double));
}

void TreeWriter::shares_leaf(const std::vector<Share>& shares, const Statistics& statistics) {
  if (shares.size() == 1 && shares[0].probability == 1) {
    close_leaf(shares[0].column, statistics);
  } else if (has_dense_leaves(shape_)) {
    close_leaf(values_.size() / width_, statistics);
    double* row = values_.extend(width_);
    std::fill_n(row, width_, 0.0);
    for (const Share& share : shares) row[share.column] = share.probability;
  } else {
    close_leaf(width_ + values_.size(), statistics);
    for (const Share& share : shares) {
      *columns_.extend(1) = share.column;
      *values_.extend(1) = share.probability;
    }
    columns_[columns_.size() - 1] |= kLastShare;
  }
}

void TreeWriter::leaf(const double* prediction, const Statistics& statistics) {
  if (!shape_.is_classifier()) {
    close_leaf(values_.size() / width_, statistics);
    std::copy_n(prediction, width_, values_.extend(width_));
    return;
  }
  shares_.clear();
  for (std::uint32_t column = 0; column < width_; ++column) {
    if (prediction[column] != 0) shares_.push_back({column, prediction[column]});
  }
  if (shares_.empty()) shares_.push_back({0, 0});
  shares_leaf(shares_, statistics);
}

std::shared_ptr<const Tree> TreeWriter::finish() {
  require<InvalidData>(width_ + columns_.size() < Node::kDetour,
                       "The leaves of one tree hold more than 2^31 probabilities");
  const TreeHeader header{nodes_.size(),   values_.size(),     detours_.size(),
                          columns_.size(), statistics_.size(), outline_crown(),
                          depth_,          criterion_,         describes_inner_};
  std::shared_ptr<void> block = slab_.take(header.block_size());
  char* const begin = static_cast<char*>(block.get());
  char* at = append(begin, Span<TreeHeader>{&header, 1});
  at = append(at, nodes_.span());
  at = append(at, values_.span());
  at = append(at, span_of(detours_));
  at = append(at, columns_.span());
  at = append(at, statistics_.span());
  std::fill(at, begin + header.block_size(), 0);
  start();
  return std::make_shared<const Tree>(std::move(block));
}

}  // namespace bagwood
