#include "tune/assemble.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "bagwood/derived.hpp"
#include "kinds/softmax.hpp"
#include "model/rewrite.hpp"
#include "model/unpack.hpp"

namespace bagwood {
namespace {

std::shared_ptr<const Tree> write_boosted(const BoostedTree& boosted, const Shape& grown_shape,
                                          double factor, std::size_t width, TreeWriter& writer) {
  const PlainTree plain = unpack(*boosted.splits, grown_shape, Predictions::keep);
  std::vector<std::int64_t> rows(plain.nodes.size());
  std::size_t leaf = boosted.statistics.size();
  for (std::size_t index = rows.size(); index-- > 0;) {
    const PlainNode& node = plain.nodes[index];
    rows[index] =
        node.is_leaf() ? boosted.statistics[--leaf].rows : rows[index + 1] + rows[node.right];
  }
  const std::size_t kept = boosted.steps.size() / boosted.statistics.size();
  std::vector<double> values(width);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (!plain.nodes[index].is_leaf()) {
      writer.split(plain.nodes[index].condition, rows[index]);
      continue;
    }
    std::fill(values.begin(), values.end(), 0.0);
    for (std::size_t i = leaf * kept; i < (leaf + 1) * kept; ++i) {
      values[boosted.steps[i].column] = factor * boosted.steps[i].size;
    }
    writer.leaf(values.data(), boosted.statistics[leaf++]);
  }
  return writer.finish(plain.tables);
}

/// A bagged tree whose last column is `factor` times its distance from `centre`. Any other is 0.
std::shared_ptr<const Tree> write_scaled(const Tree& tree, const Shape& shape, double centre,
                                         double factor, TreeWriter& writer) {
  PlainTree plain = unpack(tree, shape, Predictions::keep);
  const std::size_t width = shape.width();
  for (std::size_t i = 0; i < plain.predictions.size(); ++i) {
    double& value = plain.predictions[i];
    value = i % width == width - 1 ? factor * (value - centre) : 0;
  }
  for (PlainNode& node : plain.nodes) node.statistics.impurity *= factor * factor;
  return pack(plain, writer);
}

/// Makes the first of two classes score 0, so that the second's score is the log-odds. A bagged
/// tree then adds p - (1 - p) of its weight to those.
void use_log_odds(Parts& parts) {
  const double of_bagged = parts.bagged_weight * static_cast<double>(parts.bagged.size());
  parts.offsets = {0, parts.offsets[1] - parts.offsets[0] - of_bagged};
  parts.bagged_weight *= 2;
}

}  // namespace

Forest assemble(const Problem& problem, Parts parts, const Execution& execution) {
  if (problem.width == 2) use_log_odds(parts);
  const Shape& shape = problem.set.shape;
  const std::size_t boosted = parts.boosted.size();
  std::vector<std::shared_ptr<const Tree>> trees(1 + boosted);
  trees.insert(trees.end(), parts.bagged.begin(), parts.bagged.end());
  parts.bagged.clear();
  const auto size = static_cast<double>(trees.size());

  // What a leaf counts for in a score. Bagged trees of many classes then keep their compact leaves.
  const double unit = problem.classifies ? parts.bagged_weight : 1 / (size * problem.spread);
  const double bagged_factor = problem.classifies ? 1 : parts.bagged_weight * size;
  const Criterion criterion = problem.classifies ? Criterion::gini : Criterion::squared_error;
  const std::size_t rewritten = problem.width > 2 ? boosted : trees.size() - 1;
  const double nanoseconds = 20 * static_cast<double>(rewritten * problem.rows());
  run_parallel(rewritten, threads_for(nanoseconds, execution), execution, [&](Worker& worker) {
    TreeWriter writer(shape, criterion, false);
    for (std::size_t task = 0; worker.next(task);) {
      std::shared_ptr<const Tree>& tree = trees[1 + task];
      tree = task < boosted
                 ? write_boosted(std::exchange(parts.boosted[task], {}), parts.boosted_shape,
                                 parts.boosted_weight / unit, problem.width, writer)
                 : write_scaled(*tree, shape, problem.centre, bagged_factor, writer);
    }
  });

  for (double& offset : parts.offsets) offset = offset / unit + problem.centre * size;
  const auto rows = static_cast<std::int64_t>(problem.rows());
  TreeWriter writer(shape, criterion, false);
  writer.leaf(parts.offsets.data(), {rows, static_cast<double>(rows), 0});
  trees[0] = writer.finish({});

  const Forest forest(shape, std::move(trees));
  return problem.classifies ? forest.with_kind(std::make_shared<const SoftmaxKind>(unit * size))
                            : forest;
}

Forest without_sums(const Forest& forest) {
  Shape shape = forest.shape();
  std::vector<std::uint32_t> indices(shape.features);
  std::iota(indices.begin(), indices.end(), 0);
  std::vector<DerivedFeature> kept;
  for (const DerivedFeature& feature : shape.derived_features()) {
    indices.push_back(static_cast<std::uint32_t>(shape.features + kept.size()));
    if (feature.kind != DerivedFeature::Kind::sum) kept.push_back(feature);
  }
  shape.set_derived_features(std::move(kept));
  std::vector<std::shared_ptr<const Tree>> trees;
  for (const auto& tree : forest.trees()) {
    trees.push_back(rewrite(*tree, forest.shape(), shape, indices));
  }
  return Forest(shape, std::move(trees)).with_kind(forest.kind());
}

}  // namespace bagwood
