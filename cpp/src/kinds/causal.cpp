#include "kinds/causal.hpp"

#include <cmath>

#include "kinds/little_bags.hpp"
#include "kinds/registry.hpp"

namespace bagwood {
namespace {

/// The moments of the leaves that each row reaches, and how many those are.
struct RowMoments {
  Moments sums;
  double votes = 0;
};

class MomentAdder final : public Visitor {
 public:
  MomentAdder(const std::vector<std::vector<Moments>>& leaves, std::vector<RowMoments>& rows)
      : leaves_(leaves), rows_(rows) {}

  void arrive(const Arrivals& arrivals) override {
    const Moments* leaves = leaves_[arrivals.first_tree].data();
    RowMoments* rows = &rows_[arrivals.block.first];
    for (std::size_t i = 0; i < arrivals.rows.size; ++i) {
      rows[arrivals.rows[i]].sums.add(leaves[arrivals.leaves[i]->payload], 1);
      rows[arrivals.rows[i]].votes += 1;
    }
  }

 private:
  const std::vector<std::vector<Moments>>& leaves_;
  std::vector<RowMoments>& rows_;
};

/// How a row's slope changes, to first order, as its moments move toward those of one leaf.
class SlopeGradient {
 public:
  explicit SlopeGradient(const Moments& at) : at_(at) {
    const double slope = at.slope();
    gradient_ = Moments{-at.w, 2 * slope * at.w - at.y, 1, -slope}.divided_by(at.variance());
  }

  double toward(const Moments& leaf) const {
    return gradient_.y * (leaf.y - at_.y) + gradient_.w * (leaf.w - at_.w) +
           gradient_.yw * (leaf.yw - at_.yw) + gradient_.ww * (leaf.ww - at_.ww);
  }

 private:
  Moments at_;
  Moments gradient_;
};

}  // namespace

std::shared_ptr<const ForestKind> CausalKind::read(Reader& reader, const Forest& trees) {
  require_one_value(trees.shape(), "A causal forest needs");
  std::vector<std::vector<Moments>> leaves;
  for (const auto& tree : trees.trees()) {
    bool sound = leaves.emplace_back(reader.array<Moments>()).size() == tree->values.size;
    for (const Moments& leaf : leaves.back()) {
      sound &= std::isfinite(leaf.y + leaf.w + leaf.yw + leaf.ww) && leaf.ww >= 0;
    }
    expect(sound, "a tree's moments do not suit its leaves");
  }
  return std::make_shared<const CausalKind>(std::move(leaves));
}

void CausalKind::write(Writer& writer) const {
  for (const std::vector<Moments>& tree : leaves_) writer.array(tree);
}

void CausalKind::add(const LeafAdder& /*adder*/, const Arrivals& arrivals, double* sums,
                     std::size_t stride) const {
  for (std::size_t tree = 0; tree < arrivals.trees; ++tree) {
    const Moments* leaves = leaves_[arrivals.first_tree + tree].data();
    const Node* const* reached = arrivals.only(tree).leaves;
    for (std::size_t i = 0; i < arrivals.rows.size; ++i) {
      const Moments leaf = leaves[reached[i]->payload];
      double* sum = sums + arrivals.rows[i] * stride;
      sum[0] += leaf.y;
      sum[1] += leaf.w;
      sum[2] += leaf.yw;
      sum[3] += leaf.ww;
    }
  }
}

void CausalKind::finish(const RowSums& sums, double* predictions) const {
  for (std::size_t row = 0; row < sums.rows; ++row) {
    const double* sum = sums.sums + row * sums.width;
    predictions[row] =
        Moments{sum[0], sum[1], sum[2], sum[3]}.divided_by(sums.trees_of(row)).slope();
  }
}

std::size_t CausalKind::width_of(const Query& query) const {
  return query.output == "std" ? check_error_query(query, leaves_.size())
                               : ForestKind::width_of(query);
}

void CausalKind::answer(const Query& /*query*/, const Batch& batch, double* results,
                        const Execution& execution) const {
  std::vector<RowMoments> rows(batch.table.rows());
  walk_batch<MomentAdder>(batch, execution, leaves_, rows);
  std::vector<SlopeGradient> gradients;
  gradients.reserve(rows.size());
  for (const RowMoments& row : rows) gradients.emplace_back(row.sums.divided_by(row.votes));
  const auto influence = [&](std::size_t row, std::size_t tree, std::uint32_t leaf) {
    return gradients[row].toward(leaves_[tree][leaf]);
  };
  write_standard_errors(batch, influence, results, execution);
}

}  // namespace bagwood
