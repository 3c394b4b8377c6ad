// Choosing each row's most probable class, without the trees that could no longer change it.
//
// A tree adds from 0 to 1 to each class. So a row is settled once one class leads by more than the
// number of trees that remain, which for most rows is soon after half of them. That makes a
// batch on 100 trees from 1.1 times as fast (mnist) to 1.8 times (shuttle).

#include <algorithm>
#include <vector>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "score/average.hpp"
#include "score/kind.hpp"
#include "score/ranked.hpp"
#include "score/row.hpp"

namespace bagwood {
namespace {

/// Writes the first of the greatest probabilities of each output, for each row.
void choose_classes(const Shape& shape, const double* probabilities, std::size_t rows,
                    std::int64_t* classes) {
  const Span<std::uint32_t> sizes = span_of(shape.classes);
  for (std::size_t row = 0; row < rows; ++row) {
    for (const std::int64_t size : sizes) {
      std::int64_t best = 0;
      double greatest = -1;
      for (std::int64_t column = 0; column < size; ++column) {
        best += (column - best) & -static_cast<std::int64_t>(probabilities[column] > greatest);
        greatest = std::max(greatest, probabilities[column]);
      }
      probabilities += size;
      *classes++ = best;
    }
  }
}

/// Whether the greatest of some sums, none of them negative, leads by more than `margin`.
bool leads_by(const double* sums, std::size_t size, double margin) {
  double first = 0;
  double second = 0;
  for (std::size_t i = 0; i < size; ++i) {
    second = std::max(second, std::min(first, sums[i]));
    first = std::max(first, sums[i]);
  }
  return first - second > margin;
}

class ClassChooser final : public Visitor {
 public:
  ClassChooser(const Forest& forest, std::int64_t* classes, Voting voting)
      : forest_(forest),
        kind_(kind_of(forest)),
        classes_(classes),
        width_(forest.shape().width()),
        stride_(kind_.moments() > 0 ? kind_.moments() : width_),
        adder_(forest, voting) {
    const Shortcuts* shortcuts = Shortcuts::if_ready(forest);
    settles_ = !forest.kind() && shortcuts != nullptr && shortcuts->leaves_are_probabilities;
  }

  void begin(Block block) override {
    std::fill_n(sums_.reserve(block.count * stride_), block.count * stride_, 0.0);
  }

  void arrive(const Arrivals& one_tree) override { arrive_together(one_tree); }

  void arrive_together(const Arrivals& arrivals) override {
    kind_.add(adder_, arrivals, sums_.data(), stride_);
  }

  /// Most rows settle at the first look, and ever fewer after it. Trees are added in fours.
  std::size_t drop_rows(std::size_t trees_done, std::vector<std::uint32_t>& rows) override {
    if (!settles_) return SIZE_MAX;
    const std::size_t half = forest_.size() / 2;
    if (trees_done <= half) return round_up<std::size_t>(half + 1, 4);
    drop_settled(trees_done, rows);
    return round_up<std::size_t>(trees_done + (trees_done - half) / 2 + 2, 4);
  }

  /// A settled row's sums are short of some trees, but have the same greatest.
  void end(Block block, Worker& /*worker*/) override {
    double* probabilities =
        kind_.moments() > 0 ? probabilities_.reserve(block.count * width_) : sums_.data();
    kind_.finish({sums_.data(), block.count, stride_, forest_.size()}, probabilities);
    const Shape& shape = forest_.shape();
    choose_classes(shape, probabilities, block.count, classes_ + block.first * shape.outputs);
  }

 private:
  void drop_settled(std::size_t trees_done, std::vector<std::uint32_t>& rows) {
    // The second term exceeds all the rounding in the additions to come and in the division.
    const auto trees = static_cast<double>(forest_.size());
    const double margin = trees - static_cast<double>(trees_done) + trees * trees * 0x1p-48;
    const Span<std::uint32_t> sizes = span_of(forest_.shape().classes);
    open_.resize(rows.size());
    std::size_t kept = 0;
    for (const std::uint32_t row : rows) {
      const double* sums = sums_.data() + row * stride_;
      bool is_settled = true;
      for (const std::uint32_t size : sizes) {
        is_settled &= leads_by(sums, size, margin);
        sums += size;
      }
      open_[kept] = row;
      kept += static_cast<std::size_t>(!is_settled);
    }
    // The rows that go on have their columns copied again, which a few settled ones do not repay.
    open_.resize(kept);
    if (8 * kept < 7 * rows.size()) rows = open_;
  }

  const Forest& forest_;
  const ForestKind& kind_;
  std::int64_t* classes_;
  std::size_t width_;
  std::size_t stride_;
  LeafAdder adder_;
  bool settles_ = false;
  Buffer<double> sums_;  ///< Of the block.
  Buffer<double> probabilities_;
  std::vector<std::uint32_t> open_;
};

}  // namespace

void predict_classes(const Forest& forest, const Table& features, std::int64_t* classes,
                     Voting voting, const Execution& execution) {
  const Shape& shape = forest.shape();
  require<InvalidOption>(shape.is_classifier(), "The model is a regressor, so it has no classes");
  if (is_scored_by_row(features)) {
    std::vector<double> probabilities(features.rows() * shape.width());
    predict(forest, features, probabilities.data(), voting, execution);
    return choose_classes(shape, probabilities.data(), features.rows(), classes);
  }
  check_voting(forest, voting);
  check_table(forest, features);
  const std::optional<RankedBatch> ranked = rank_thresholds(forest, features, execution);
  Batch batch = ranked ? Batch{ranked->forest, ranked->table} : Batch{forest, features};
  // The sums of a block stay within 32 MiB.
  batch.most_rows = std::clamp<std::size_t>((1 << 22) / shape.width(), 1, batch.most_rows);
  walk_batch<ClassChooser>(batch, execution, batch.forest, classes, voting);
}

}  // namespace bagwood
