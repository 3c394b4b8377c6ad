#include "bagwood/score.hpp"
#include "base/parallel.hpp"
#include "model/unpack.hpp"
#include "score/batch.hpp"

namespace bagwood {
namespace {

using Numbers = std::vector<std::vector<std::uint32_t>>;

class LeafWriter final : public Visitor {
 public:
  LeafWriter(const Forest& forest, const Numbers& numbers, std::int64_t* leaves)
      : forest_(forest), numbers_(numbers), leaves_(leaves) {}

  void arrive(const Arrivals& arrivals) override {
    const Node* root = forest_.tree(arrivals.first_tree).nodes.data;
    const std::uint32_t* numbers = numbers_[arrivals.first_tree].data();
    const std::size_t trees = forest_.size();
    std::int64_t* column = leaves_ + arrivals.block.first * trees + arrivals.first_tree;
    for (std::size_t i = 0; i < arrivals.rows.size; ++i) {
      column[i * trees] = numbers[arrivals.leaves[i] - root];
    }
  }

 private:
  const Forest& forest_;
  const Numbers& numbers_;
  std::int64_t* leaves_;
};

}  // namespace

void apply(const Forest& forest, const Table& features, std::int64_t* leaves,
           const Execution& execution) {
  Numbers numbers(forest.size());
  const double nanoseconds = 5.0 * static_cast<double>(forest.size() * forest.tree(0).nodes.size);
  run_parallel(forest.size(), threads_for(nanoseconds, execution), execution, [&](Worker& worker) {
    for (std::size_t tree = 0; worker.next(tree);) {
      numbers[tree] = preorder_numbers(forest.tree(tree), forest.shape());
    }
  });
  walk_batch<LeafWriter>({forest, features}, execution, forest, numbers, leaves);
}

}  // namespace bagwood
