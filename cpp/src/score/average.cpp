#include "score/average.hpp"

#include <algorithm>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "model/leaves.hpp"
#include "score/row.hpp"

namespace bagwood {
namespace {

class Averager final : public Visitor {
 public:
  Averager(const Batch& batch, double* predictions, Voting voting)
      : batch_(batch),
        predictions_(predictions),
        width_(batch.forest.shape().width()),
        adder_(batch.forest, voting) {}

  void begin(Block block) override {
    std::fill_n(predictions_ + block.first * width_, block.count * width_, 0.0);
    if (batch_.voters != nullptr) votes_.assign(block.count, 0);
  }

  void arrive(const Arrivals& arrivals) override {
    adder_.add(arrivals, predictions_ + arrivals.block.first * width_, width_);
    if (batch_.voters == nullptr) return;
    for (const std::uint32_t row : arrivals.rows) ++votes_[row];
  }

  void end(Block block, Worker& /*worker*/) override {
    double* sums = predictions_ + block.first * width_;
    for (std::size_t row = 0; row < block.count; ++row) {
      const auto trees = static_cast<double>(votes_.empty() ? batch_.forest.size() : votes_[row]);
      for (std::size_t column = 0; column < width_; ++column) *sums++ /= trees;
    }
  }

 private:
  const Batch& batch_;
  double* predictions_;
  std::size_t width_;
  LeafAdder adder_;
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
    adder_.add(arrivals, predictions_ + arrivals.block.first * stride_ + arrivals.tree * width_,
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
  require<InvalidOption>(voting == Voting::soft || forest.shape().is_classifier(),
                         "The 'voting' parameter can be hard only for a classifier");
}

void LeafAdder::add(const Arrivals& arrivals, double* sums, std::size_t stride) {
  const Tree& tree = forest_.tree(arrivals.tree);
  const auto for_each_row = [&](const auto& add_leaf) {
    for (std::size_t i = 0; i < arrivals.rows.size; ++i) {
      add_leaf(arrivals.leaves[i]->payload, sums + arrivals.rows[i] * stride);
    }
  };
  const auto add = [&](const Leaves& leaves) {
    for_each_row([&](std::size_t payload, double* sum) {
      leaves.read(payload, [&](std::size_t column, double value) { sum[column] += value; });
    });
  };
  if (voting_ == Voting::hard) {
    return for_each_row([&, leaves = Leaves(tree, width_)](std::size_t payload, double* sum) {
      read_votes(leaves, forest_.shape(), payload, [&](std::size_t column) { sum[column] += 1; });
    });
  }
  // The usual shapes get loops with constant bounds.
  if (leaf_form(tree) != LeafForm::dense) return add({tree, width_});
  if (width_ == 1) return add({tree, 1, LeafForm::dense});
  if (width_ == 2) return add({tree, 2, LeafForm::dense});
  add({tree, width_, LeafForm::dense});
}

void average_trees(const Batch& batch, double* predictions, Voting voting,
                   const Execution& execution) {
  check_voting(batch.forest, voting);
  walk_batch<Averager>(batch, execution, batch, predictions, voting);
}

void predict(const Forest& forest, const Table& features, double* predictions, Voting voting,
             const Execution& execution) {
  constexpr std::size_t kMostRowByRow = 8;
  if (features.rows() > (features.is_sparse() ? 1 : kMostRowByRow)) {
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
