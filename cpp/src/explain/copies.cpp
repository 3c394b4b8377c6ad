// Telling repeats of one observation from rows that are equal by chance.

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "bagwood/error.hpp"
#include "bagwood/explain.hpp"
#include "base/check.hpp"
#include "base/parallel.hpp"
#include "data/cells.hpp"
#include "explain/equal_rows.hpp"

namespace bagwood {
namespace {

std::vector<std::uint64_t> hash_dense_rows(const Table& table, const Execution& execution) {
  constexpr std::size_t kBlock = 256;
  std::vector<std::uint64_t> hashes(table.rows());
  const std::size_t threads =
      threads_for(static_cast<double>(table.rows() * table.columns()), execution);
  run_parallel(divide_up(table.rows(), kBlock), threads, execution, [&](Worker& worker) {
    for (std::size_t block = 0; worker.next(block);) {
      const std::size_t end = std::min((block + 1) * kBlock, table.rows());
      for (std::size_t index = 0; index < table.columns(); ++index) {
        const Column column = table.column(index);
        visit_type(column.type, [&](auto type) {
          for (std::size_t row = block * kBlock; row < end; ++row) {
            hashes[row] = hash_step(hashes[row], order_key(cell<decltype(type)>(column, row)));
          }
        });
      }
    }
  });
  return hashes;
}

std::uint64_t key_at(const Column& column, std::size_t index) {
  return visit_type(column.type, [&](auto type) -> std::uint64_t {
    return order_key(cell<decltype(type)>(column, index));
  });
}

std::vector<std::uint64_t> hash_sparse_rows(const Table& table) {
  const Compressed& matrix = table.compressed();
  const std::uint64_t no_bits = 0;
  const std::uint64_t zero = key_at({&no_bits, matrix.values.type, 0}, 0);
  std::vector<std::uint64_t> hashes(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::size_t end = index_at(matrix.starts, row + 1);
    for (std::size_t entry = index_at(matrix.starts, row); entry < end; ++entry) {
      const std::uint64_t key = key_at(matrix.values, entry);
      if (key == zero) continue;
      hashes[row] = hash_step(hash_step(hashes[row], index_at(matrix.indices, entry)), key);
    }
  }
  return hashes;
}

/// Whether the values of the columns and targets can form over a hundred times as many rows as
/// there are classes.
bool leaves_room(const Table& table, const Targets& targets, const EqualRows& classes) {
  double wanted = 100 * static_cast<double>(classes.first_rows.size());
  const auto divide_by_values = [&](const auto& value_of) {
    std::unordered_set<std::uint64_t> seen;
    for (const std::uint32_t row : classes.first_rows) {
      seen.insert(order_key(value_of(row)));
      if (static_cast<double>(seen.size()) > wanted) break;
    }
    wanted /= static_cast<double>(seen.size());
  };
  for (std::size_t column = 0; column < table.columns() && wanted >= 1; ++column) {
    divide_by_values([&](std::size_t row) { return number_at(table, row, column).high; });
  }
  if (targets.values != nullptr) {
    divide_by_values([&](std::size_t row) { return targets.values[row * targets.outputs]; });
  }
  return wanted < 1;
}

bool have_equal_targets(const Targets& targets, std::size_t a, std::size_t b) {
  const auto are_equal = [&, size = targets.outputs](const auto* all) {
    return std::equal(all + a * size, all + (a + 1) * size, all + b * size);
  };
  return targets.labels != nullptr ? are_equal(targets.labels) : are_equal(targets.values);
}

std::vector<std::size_t> sizes_of(const EqualRows& classes) {
  std::vector<std::size_t> sizes(classes.first_rows.size());
  for (const std::uint32_t number : classes.of_row) ++sizes[number];
  return sizes;
}

/// Whether over a tenth of the classes that have several rows have several targets too.
bool often_disagree(const Targets& targets, const EqualRows& classes) {
  const std::vector<std::size_t> sizes = sizes_of(classes);
  std::vector<std::uint8_t> disagrees(sizes.size());
  for (std::size_t row = 0; row < targets.rows; ++row) {
    const std::uint32_t number = classes.of_row[row];
    if (!have_equal_targets(targets, row, classes.first_rows[number])) disagrees[number] = 1;
  }
  const auto repeated = std::count_if(sizes.begin(), sizes.end(), [](auto n) { return n > 1; });
  return 10 * std::count(disagrees.begin(), disagrees.end(), 1) > repeated;
}

/// Two rows with one 64-bit hash are taken as equal. A rare mistake costs a row a few votes.
EqualRows classes_of(const std::vector<std::uint64_t>& hashes) {
  return find_equal_rows(hashes, [](std::size_t, std::size_t) { return true; });
}

/// The classes of rows that repeat one observation, if there are any.
std::optional<EqualRows> find_observations(const Table& features, const Targets& targets,
                                           const Execution& execution) {
  const std::size_t rows = features.rows();
  require<InvalidData>(targets.rows == rows && rows <= kMaxRows, "y does not have the rows of X");
  require<InvalidData>(features.layout() != Table::Layout::sparse_columns,
                       "A sparse X is read by rows (CSR)");
  std::vector<std::uint64_t> hashes =
      features.is_sparse() ? hash_sparse_rows(features) : hash_dense_rows(features, execution);
  EqualRows classes = classes_of(hashes);
  if (classes.first_rows.size() < rows && often_disagree(targets, classes)) {
    // Equal features are then no sign of a copy. An equal target too is one, if targets seldom tie.
    if (targets.values == nullptr) return std::nullopt;
    std::vector<std::uint64_t> of_targets(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      of_targets[row] = hash_step(0, order_key(targets.values[row * targets.outputs]));
      hashes[row] = hash_step(hashes[row], of_targets[row]);
    }
    double tied_pairs = 0;
    for (const std::size_t size : sizes_of(classes_of(of_targets))) {
      tied_pairs += static_cast<double>(size * size);
    }
    if (20 * tied_pairs > static_cast<double>(rows * rows)) return std::nullopt;
    classes = classes_of(hashes);
  }
  if (classes.first_rows.size() == rows || !leaves_room(features, targets, classes)) {
    return std::nullopt;
  }
  return classes;
}

}  // namespace

Copies find_copies(const Table& features, const Targets& targets, const Execution& execution,
                   std::size_t largest_unit) {
  const std::optional<EqualRows> classes = find_observations(features, targets, execution);
  if (!classes) return {};
  const std::size_t rows = features.rows();
  const std::vector<std::size_t> sizes = sizes_of(*classes);
  Copies copies{std::vector<std::int32_t>(rows)};
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uint32_t number = classes->of_row[row];
    // A set that holds much of the data is a common case, such as a row of zeros, and no copy.
    const bool is_common = sizes[number] > Copies::kLargestUnit && 20 * sizes[number] > rows;
    const bool is_unit = !is_common && sizes[number] <= largest_unit;
    copies.units[row] = static_cast<std::int32_t>(is_unit ? classes->first_rows[number] : row);
    copies.rows_in_larger_sets += !is_unit && !is_common ? 1 : 0;
  }
  return copies;
}

}  // namespace bagwood
