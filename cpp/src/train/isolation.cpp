// Growing an isolation forest: its options, samples, threads and threshold.

#include "bagwood/isolation.hpp"

#include <algorithm>
#include <limits>
#include <type_traits>

#include "data/cells.hpp"
#include "data/choose_derived.hpp"
#include "grow/isolation_tree.hpp"
#include "kinds/isolation.hpp"
#include "sampling/weights.hpp"
#include "score/keys.hpp"
#include "train/options.hpp"

namespace bagwood {
namespace {

void check_inputs(const Table& table, const IsolationOptions& options) {
  check_size(table);
  require<InvalidData>(table.layout() != Table::Layout::sparse_columns,
                       "An isolation forest reads a sparse X by rows (CSR)");
  check_n_estimators(options.n_estimators);
  require<InvalidOption>(options.weights == nullptr && !options.oblique, "An isolation forest has ",
                         "no 'oblique' parameter, and takes 'weights' only in its 'sample'");
  require<InvalidOption>(options.tree.monotonic_cst.empty(),
                         "An isolation forest has no 'monotonic_cst' parameter");
  if (options.contamination) check_contamination(*options.contamination);
}

/// It compares only the cells' top 32 bits, which any instruction set does in vectors. So a rare
/// NaN passes for an infinity.
bool may_have_infinity(const Column& cells, std::size_t count) {
  return visit_type(cells.type, [&](auto type) {
    using T = decltype(type);
    std::uint32_t found = 0;
    if constexpr (std::is_floating_point_v<T>) {
      using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
      const auto top = [](Bits bits) {
        return static_cast<std::uint32_t>(bits >> (8 * sizeof(T) - 32)) << 1;
      };
      const std::uint32_t infinity = top(bit_cast<Bits>(std::numeric_limits<T>::infinity()));
      const auto* const bytes = static_cast<const char*>(cells.data);
      const std::size_t adjacent = cells.stride == sizeof(T) ? count : 0;  // These are vectorised.
      for (std::size_t i = 0; i < adjacent; ++i) {
        found |= top(read_unaligned<Bits>(bytes + i * sizeof(T))) == infinity ? ~0U : 0;
      }
      for (std::size_t i = adjacent; i < count; ++i) {
        found |= is_infinite(cell<T>(cells, i)) ? ~0U : 0;
      }
    }
    return found != 0;
  });
}

bool may_have_infinity(const Table& table, std::size_t first, std::size_t count) {
  if (table.is_sparse()) return true;
  const Column start = from_row(table.column(0), first);
  if (table.layout() == Table::Layout::matrix &&
      start.stride == table.column_stride() * static_cast<std::ptrdiff_t>(table.columns())) {
    return may_have_infinity({start.data, start.type, table.column_stride()},
                             count * table.columns());
  }
  for (std::size_t column = 0; column < table.columns(); ++column) {
    if (may_have_infinity(from_row(table.column(column), first), count)) return true;
  }
  return false;
}

/// Most cells are in no sample, but whether a table is refused must not depend on the seed.
void refuse_infinities(const Table& table, const Execution& execution) {
  constexpr std::size_t kRowsAtOnce = 1024;
  run_parallel(1, 1, execution, [&](Worker& worker) {
    for (std::size_t first = 0; first < table.rows(); first += kRowsAtOnce) {
      const std::size_t count = std::min(kRowsAtOnce, table.rows() - first);
      if (may_have_infinity(table, first, count)) {
        for (std::size_t i = 0; i < count; ++i) refuse_infinity(table, first + i);
      }
      worker.check();
    }
  });
}

/// The options' sample, of no more rows or groups than there are.
SampleOptions capped_sample(const IsolationOptions& options, const std::vector<char>& present) {
  SampleOptions sample = options.sample.value_or(SampleOptions{Amount::all(), false});
  if (sample.max_samples.rule != Amount::Rule::count) return sample;
  std::vector<char> is_unit =
      sample.groups == nullptr ? present : std::vector<char>(present.size());
  for (std::size_t row = 0; sample.groups != nullptr && row < present.size(); ++row) {
    // The Sampler refuses a group that is out of range.
    const auto group = static_cast<std::size_t>(sample.groups[row]);
    if (present[row] != 0 && group < is_unit.size()) is_unit[group] = 1;
  }
  const auto units = static_cast<double>(std::count(is_unit.begin(), is_unit.end(), 1));
  sample.max_samples.value = std::min(sample.max_samples.value, units);
  return sample;
}

std::vector<std::shared_ptr<const Tree>> grow_trees(const Table& table,
                                                    const IsolationColumns& columns,
                                                    const SampleOptions& sample,
                                                    const IsolationOptions& options,
                                                    const Execution& execution) {
  constexpr double kNanosecondsToARow = 60;
  const Sampler sampler(table.rows(), sample, options.seed);
  const auto sampled_rows = static_cast<double>(sampler.draw(options.first_member).size());
  const auto count = static_cast<double>(options.n_estimators);
  const double weighed_rows = sample.weights != nullptr ? static_cast<double>(table.rows()) / 4 : 0;
  const std::size_t threads =
      threads_for(kNanosecondsToARow * (sampled_rows + weighed_rows) * count, execution);

  std::vector<std::shared_ptr<const Tree>> trees(options.n_estimators);
  run_parallel(trees.size(), threads, execution, [&](Worker& worker) {
    Isolator isolator(table, columns, worker);
    for (std::size_t tree = 0; worker.next(tree);) {
      const std::uint64_t member = options.first_member + tree;
      std::vector<std::uint32_t> rows = sampler.draw(member);
      const int max_depth = bit_width(std::max<std::size_t>(rows.size(), 2) - 1);
      if (sample.replace) {
        std::sort(rows.begin(), rows.end());
        rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
      }
      trees[tree] = isolator.grow(std::move(rows),
                                  member_features(table.columns(), options.features_per_tree,
                                                  options.replace_features, options.seed, member),
                                  max_depth, stream_key(options.seed, member, Stream::splits));
      if (tree == 0) check_forest_memory(*trees[0], trees.size());
      worker.tree_grown();
    }
  });
  return trees;
}

}  // namespace

Forest train_isolation(const Table& features, const IsolationOptions& options,
                       const Execution& execution) {
  check_inputs(features, options);
  const double* weights = options.sample ? options.sample->weights : nullptr;
  check_weights(weights, features.rows());
  std::vector<char> present(features.rows(), 1);
  for (std::size_t row = 0; weights != nullptr && row < present.size(); ++row) {
    present[row] = static_cast<char>(weights[row] > 0);
  }
  const std::vector<std::uint32_t> categorical = resolve_encoding(options, features).categorical;
  refuse_infinities(features, execution);
  const IsolationColumns columns(features, present, categorical,
                                 choose_derived_features(features, present, options, execution),
                                 execution);

  Forest forest =
      Forest(columns.shape,
             grow_trees(features, columns, capped_sample(options, present), options, execution))
          .with_kind(std::make_shared<const IsolationKind>(IsolationKind::kNeutralScore));
  if (!options.contamination) return forest;
  return fit_outlier_threshold(forest, features, *options.contamination, weights, execution);
}

}  // namespace bagwood
