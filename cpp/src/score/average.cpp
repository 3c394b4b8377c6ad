#include "score/average.hpp"

#include <algorithm>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "model/leaves.hpp"
#include "score/kind.hpp"
#include "score/ranked.hpp"
#include "score/row.hpp"

namespace bagwood {
namespace {

using Pair __attribute__((vector_size(16))) = double;

template <std::size_t Width>
using Row = std::conditional_t<Width == 1, double, Pair>;

/// Adds the dense leaves of `Trees` trees, of which `first` has the first's.
template <std::size_t Width, std::size_t Trees, bool Weighted>
void add_dense(const Forest& forest, const Arrivals& first, const double* weights, double* sums,
               std::size_t stride) {
  const double* values[Trees];
  double factors[Trees];
  for (std::size_t t = 0; t < Trees; ++t) {
    values[t] = forest.tree(first.first_tree + t).values.data;
    factors[t] = Weighted ? weights[first.first_tree + t] : 1;
  }
  const Span<std::uint32_t> rows = first.rows;
  const Node* const* leaves = first.leaves;
  for (std::size_t i = 0; i < rows.size; ++i) {
    double* to = sums + rows[i] * stride;
    auto sum = read_unaligned<Row<Width>>(to);
#pragma GCC unroll 4
    for (std::size_t t = 0; t < Trees; ++t) {
      const auto leaf =
          read_unaligned<Row<Width>>(values[t] + Width * leaves[t * rows.size + i]->payload);
      sum += Weighted ? leaf * factors[t] : leaf;
    }
    std::memcpy(to, &sum, sizeof sum);
  }
}

class Combiner final : public Visitor {
 public:
  Combiner(const Batch& batch, double* predictions, Voting voting)
      : batch_(batch),
        kind_(kind_of(batch.forest)),
        predictions_(predictions),
        width_(batch.forest.shape().width()),
        stride_(kind_.moments() > 0 ? kind_.moments() : width_),
        adder_(batch.forest, voting) {}

  void begin(Block block) override {
    sums_ = kind_.moments() > 0 ? moments_.reserve(block.count * stride_)
                                : predictions_ + block.first * width_;
    std::fill_n(sums_, block.count * stride_, 0.0);
    if (batch_.voters != nullptr) votes_.assign(block.count, 0);
  }

  void arrive(const Arrivals& one_tree) override { arrive_together(one_tree); }

  void arrive_together(const Arrivals& arrivals) override {
    kind_.add(adder_, arrivals, sums_, stride_);
    if (batch_.voters == nullptr) return;
    for (const std::uint32_t row : arrivals.rows) ++votes_[row];
  }

  void end(Block block, Worker& /*worker*/) override {
    kind_.finish({sums_, block.count, stride_, batch_.forest.size(),
                  batch_.voters != nullptr ? votes_.data() : nullptr},
                 predictions_ + block.first * width_);
  }

 private:
  const Batch& batch_;
  const ForestKind& kind_;
  double* predictions_;
  std::size_t width_;
  std::size_t stride_;
  LeafAdder adder_;
  Buffer<double> moments_;
  double* sums_ = nullptr;  ///< Of the block.
  std::vector<std::uint32_t> votes_;
};

class MemberWriter final : public Visitor {
 public:
  MemberWriter(const Forest& forest, double* predictions)
      : predictions_(predictions),
        width_(forest.shape().width()),
        stride_(forest.size() * width_),
        adder_(forest, Voting::soft) {}

  void begin(Block block) override {
    std::fill_n(predictions_ + block.first * stride_, block.count * stride_, 0.0);
  }

  void arrive(const Arrivals& arrivals) override {
    adder_.add(arrivals,
               predictions_ + arrivals.block.first * stride_ + arrivals.first_tree * width_,
               stride_);
  }

 private:
  double* predictions_;
  std::size_t width_;
  std::size_t stride_;
  LeafAdder adder_;
};

}  // namespace

void check_voting(const Forest& forest, Voting voting) {
  if (voting == Voting::soft) return;
  require<InvalidOption>(forest.shape().is_classifier(),
                         "The 'voting' parameter can be hard only for a classifier");
  require_combination(forest, Combination::mean, "Hard voting");
}

LeafAdder::LeafAdder(const Forest& forest, Voting voting)
    : forest_(forest),
      voting_(voting),
      width_(forest.shape().width()),
      shortcuts_(Shortcuts::if_ready(forest)) {
  if (voting == Voting::soft && shortcuts_ != nullptr && !shortcuts_->leaf_rows.empty()) {
    add_leaf_rows_ = BAGWOOD_KERNEL(add_leaf_rows);
  }
}

void LeafAdder::add(const Arrivals& arrivals, double* sums, std::size_t stride) const {
  if (add_leaf_rows_ != nullptr)
    return add_leaf_rows_(forest_, *shortcuts_, arrivals, sums, stride);
  add_trees<false>(arrivals, nullptr, sums, stride);
}

void LeafAdder::add_weighted(const Arrivals& arrivals, const double* weights, double* sums,
                             std::size_t stride) const {
  add_trees<true>(arrivals, weights, sums, stride);
}

template <bool Weighted>
void LeafAdder::add_trees(const Arrivals& arrivals, const double* weights, double* sums,
                          std::size_t stride) const {
  const auto is_dense = [&](std::size_t i) {
    return leaf_form(forest_.tree(arrivals.first_tree + i)) == LeafForm::dense;
  };
  for (std::size_t i = 0; i < arrivals.trees;) {
    // The usual shapes get loops with constant bounds, without which a batch takes 1.3 times as
    // long on regression trees of depth 6.
    const bool is_usual = voting_ == Voting::soft && width_ <= 2 && is_dense(i);
    if (is_usual && i + 4 <= arrivals.trees && is_dense(i + 1) && is_dense(i + 2) &&
        is_dense(i + 3)) {
      (width_ == 1 ? add_dense<1, 4, Weighted>
                   : add_dense<2, 4, Weighted>)(forest_, arrivals.only(i), weights, sums, stride);
      i += 4;
    } else if (is_usual) {
      (width_ == 1 ? add_dense<1, 1, Weighted>
                   : add_dense<2, 1, Weighted>)(forest_, arrivals.only(i++), weights, sums, stride);
    } else {
      add_any<Weighted>(arrivals.only(i++), weights, sums, stride);
    }
  }
}

template <bool Weighted>
void LeafAdder::add_any(const Arrivals& one_tree, const double* weights, double* sums,
                        std::size_t stride) const {
  const double factor = Weighted ? weights[one_tree.first_tree] : 1;
  const Leaves leaves(forest_.tree(one_tree.first_tree), width_);
  const bool is_hard = voting_ == Voting::hard;
  for (std::size_t i = 0; i < one_tree.rows.size; ++i) {
    double* sum = sums + one_tree.rows[i] * stride;
    const std::uint32_t payload = one_tree.leaves[i]->payload;
    if (is_hard) {
      read_votes(leaves, forest_.shape(), payload,
                 [&](std::size_t column) { sum[column] += factor; });
    } else {
      leaves.read(payload,
                  [&](std::size_t column, double value) { sum[column] += value * factor; });
    }
  }
}

void average_trees(const Batch& batch, double* predictions, Voting voting,
                   const Execution& execution) {
  check_voting(batch.forest, voting);
  check_table(batch.forest, batch.table);
  const std::optional<RankedBatch> ranked = rank_thresholds(batch.forest, batch.table, execution);
  const Batch walked = ranked ? Batch{ranked->forest, ranked->table, batch.voters} : batch;
  walk_batch<Combiner>(walked, execution, walked, predictions, voting);
}

void predict(const Forest& forest, const Table& features, double* predictions, Voting voting,
             const Execution& execution) {
  if (!is_scored_by_row(features)) {
    return average_trees({forest, features}, predictions, voting, execution);
  }
  check_voting(forest, voting);
  check_table(forest, features);
  for (std::size_t row = 0; row < features.rows(); ++row) {
    predict_one(forest, features, row, voting, predictions + row * forest.shape().width());
  }
}

void predict_members(const Forest& forest, const Table& features, double* predictions,
                     const Execution& execution) {
  walk_batch<MemberWriter>({forest, features}, execution, forest, predictions);
}

}  // namespace bagwood
