#include "grow/isolation_tree.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "base/logarithm.hpp"
#include "data/cells.hpp"
#include "data/derive.hpp"
#include "split/threshold.hpp"

namespace bagwood {
namespace {

/// The mean length of a path in a tree that isolates each of so many rows.
double mean_path_length(std::size_t rows) {
  constexpr double kEulerGamma = 0.5772156649015329;
  if (rows <= 2) return rows == 2 ? 1 : 0;
  const auto others = static_cast<double>(rows - 1);
  return 2 * (baseline::log(others) + kEulerGamma) - 2 * others / (others + 1);
}

Number as_number(double value) { return {value, 0}; }
Number as_number(Number value) { return value; }

/// A missing value is not.
bool is_at_most(double value, double limit) { return value <= limit; }
bool is_at_most(Number value, Number limit) { return value <= limit && !std::isnan(value.high); }

/// Puts the rows at whose index goes_left() holds at the front of `parted` and the others at its
/// back, and returns how many went left.
template <class GoesLeft>
std::size_t part_rows(const std::uint32_t* rows, std::size_t size, std::uint32_t* parted,
                      const GoesLeft& goes_left) {
  std::size_t left = 0;
  for (std::size_t i = 0; i < size; ++i) {
    parted[left] = parted[size - 1 - i + left] = rows[i];
    left += static_cast<std::size_t>(goes_left(i));
  }
  return left;
}

}  // namespace

Isolator::Isolator(const Table& table, const IsolationColumns& columns, Worker& worker)
    : table_(table),
      columns_(columns),
      worker_(worker),
      writer_(columns.shape, Criterion::squared_error, false) {}

std::shared_ptr<const Tree> Isolator::grow(std::vector<std::uint32_t> rows,
                                           std::vector<std::uint32_t> columns, int max_depth,
                                           std::uint64_t key) {
  key_ = key;
  random_ = Random(key);
  max_depth_ = max_depth;
  mean_path_ = mean_path_length(rows.size());
  tables_ = {};
  draw_.set_features(std::move(columns), 0);
  if (table_.is_sparse()) mark_listed_columns(rows);
  if (is_row_major(table_)) {
    // In a large table every sampled row is a miss. Its two ends cover a narrow one.
    const Column first = table_.column(0);
    const Column last = table_.column(table_.columns() - 1);
    for (const std::uint32_t row : rows) {
      __builtin_prefetch(from_row(first, row).data);
      __builtin_prefetch(from_row(last, row).data);
    }
  }
  grow_node({rows.data(), spare_rows_.reserve(rows.size()), rows.size(), 0});
  return writer_.finish(tables_);
}

void Isolator::mark_listed_columns(const std::vector<std::uint32_t>& rows) {
  const Compressed& matrix = table_.compressed();
  is_listed_.assign(table_.columns(), false);
  for (const std::size_t row : rows) {
    const std::size_t end = index_at(matrix.starts, row + 1);
    for (std::size_t entry = index_at(matrix.starts, row); entry < end; ++entry) {
      is_listed_[index_at(matrix.indices, entry)] = true;
    }
  }
}

void Isolator::grow_node(const NodeRows& node) {
  constexpr std::size_t kRowsWorthACheck = 1024;
  if (node.size == 1 || node.depth == max_depth_) return write_leaf(node.size, node.depth);
  const std::size_t floors_above = floors_.size();
  std::optional<Cut> cut;
  for (draw_.restart(random_.next()); !cut && draw_.left() > 0;) {
    cut = cut_column(node, draw_.next());
    if (node.size >= kRowsWorthACheck) worker_.check();
  }
  if (cut) {
    writer_.split(cut->condition, static_cast<std::int64_t>(node.size));
    const std::size_t left = cut->left_size;
    grow_node({node.parted, node.rows, left, node.depth + 1});
    if (cut->commonness >= 0) floors_.push_back({cut->condition.feature, cut->commonness});
    grow_node({node.parted + left, node.rows + left, node.size - left, node.depth + 1});
  } else {
    write_leaf(node.size, node.depth);
  }
  floors_.resize(floors_above);
}

void Isolator::write_leaf(std::size_t rows, int depth) {
  const double path = mean_path_ > 0 ? (depth + mean_path_length(rows)) / mean_path_ : 1;
  writer_.value_leaf(path, {static_cast<std::uint32_t>(rows), static_cast<std::uint32_t>(rows)});
}

/// Like all the cut functions, it gives none where it cannot part the node's rows.
std::optional<Isolator::Cut> Isolator::cut_column(const NodeRows& node, std::uint32_t column) {
  if (table_.is_sparse() && !is_listed_[column]) return std::nullopt;
  if (columns_.categories.count(column) > 0) return cut_categories(node, column);
  const auto found = columns_.alternatives.find(column);
  if (found == columns_.alternatives.end()) return cut_ordered(node, column);
  const std::vector<std::uint32_t>& features = found->second;
  const std::size_t first = random_.below(static_cast<std::uint32_t>(features.size()));
  std::optional<Cut> cut;
  for (std::size_t i = 0; !cut && i < features.size(); ++i) {
    cut = cut_ordered(node, features[(first + i) % features.size()]);
  }
  return cut;
}

std::optional<Isolator::Cut> Isolator::cut_ordered(const NodeRows& node, std::uint32_t feature) {
  if (table_.is_sparse() || feature >= table_.columns()) {
    return cut_values(node, feature, numbers_, [&](std::size_t row) {
      return feature_value(table_, columns_.shape, row, feature);
    });
  }
  const Column cells = table_.column(feature);
  return visit_type(cells.type, [&](auto type) {
    using T = decltype(type);
    if constexpr (std::is_floating_point_v<T> || sizeof(T) < 8) {
      return cut_values(node, feature, doubles_,
                        [cells](std::size_t row) -> double { return cell<T>(cells, row); });
    } else {
      return cut_values(node, feature, numbers_,
                        [cells](std::size_t row) { return Number::of(cell<T>(cells, row)); });
    }
  });
}

/// The threshold is uniform between the least and the greatest value. Missing values go to a random
/// side or, if the node has none, to the larger.
template <class Value, class ValueOf>
std::optional<Isolator::Cut> Isolator::cut_values(const NodeRows& node, std::uint32_t feature,
                                                  Buffer<Value>& buffer, const ValueOf& value_of) {
  Value* const values = buffer.reserve(node.size);
  Value least{kInfinity};
  Value greatest{-kInfinity};
  bool has_missing = false;
  for (std::size_t i = 0; i < node.size; ++i) {
    const Value value = values[i] = value_of(node.rows[i]);
    least = value < least ? value : least;
    greatest = greatest < value ? value : greatest;
    has_missing |= std::isnan(as_number(value).high);
  }
  Cut cut{{{kInfinity, 0}, feature}};
  bool missing_left = false;
  if (least < greatest) {
    const Number low = as_number(least);
    const Number high = as_number(greatest);
    cut.condition.threshold = stored_threshold(interpolate(low, high, random_.unit()), low, high);
    missing_left = has_missing && random_.below(2) == 0;
  } else if (!has_missing || greatest < least) {
    return std::nullopt;
  }
  Value limit{cut.condition.threshold.high};
  if constexpr (std::is_same_v<Value, Number>) limit = cut.condition.threshold;
  cut.left_size = missing_left ? part_rows(node.rows, node.size, node.parted,
                                           [=](std::size_t i) { return !(limit < values[i]); })
                               : part_rows(node.rows, node.size, node.parted, [=](std::size_t i) {
                                   return is_at_most(values[i], limit);
                                 });
  cut.condition.missing_left = has_missing ? missing_left : 2 * cut.left_size > node.size;
  return cut;
}

std::optional<Isolator::Cut> Isolator::cut_categories(const NodeRows& node, std::uint32_t column) {
  const CountedCategories& counted = columns_.categories.at(column);
  double* const values = doubles_.reserve(2 * node.size);
  for (std::size_t i = 0; i < node.size; ++i) {
    const auto number = static_cast<std::uint32_t>(counted.codes[node.rows[i]]);
    // To a split on categories a missing cell is like an unseen one, so it is set apart first.
    if (number == counted.commonness.size()) return cut_ordered(node, counted.missing_flag);
    values[i] = noisy_commonness(column, counted, number);
  }
  double* const ordered = std::copy_backward(values, values + node.size, values + 2 * node.size);
  double* const median = ordered + node.size / 2;
  std::nth_element(ordered, median, ordered + node.size);
  const double least = *std::min_element(ordered, median);
  if (least > 0) guard(node, column, static_cast<float>(least - 1));
  if (least == *median) return std::nullopt;
  const float limit = float_below(interpolate({least, 0}, {*median, 0}, random_.unit()));
  return Cut{rarer_go_left(column, limit),
             part_rows(node.rows, node.size, node.parted,
                       [&](std::size_t i) { return values[i] <= limit; }),
             limit};
}

/// Ends the path of the categories up to `limit`, unless none of them can come this far.
void Isolator::guard(const NodeRows& node, std::uint32_t column, float limit) {
  const auto floor = std::find_if(floors_.rbegin(), floors_.rend(),
                                  [column](Floor one) { return one.column == column; });
  if (floor != floors_.rend()) {
    const CountedCategories& counted = columns_.categories.at(column);
    bool is_needed = floor->commonness < limit && counted.commonness.size() > kMostMasked;
    for (std::uint32_t number = 0; number < std::min(counted.commonness.size(), kMostMasked);
         ++number) {
      const float own = noisy_commonness(column, counted, number);
      is_needed |= floor->commonness < own && own <= limit;
    }
    if (!is_needed) return;
  }
  writer_.split(rarer_go_left(column, limit), static_cast<std::int64_t>(node.size));
  write_leaf(0, node.depth + 1);
  floors_.push_back({column, limit});
}

/// The noise is below 1, so it parts equally common categories but no guard ever does.
float Isolator::noisy_commonness(std::uint32_t column, const CountedCategories& counted,
                                 std::uint32_t number) const {
  if (counted.commonness[number] == 0) return 0;
  const double noise = Random(Random::derive(key_, std::uint64_t{column} << 32 | number)).unit();
  return counted.commonness[number] + static_cast<float>(0.999 * noise);
}

SplitCondition Isolator::rarer_go_left(std::uint32_t column, float limit) {
  const CountedCategories& counted = columns_.categories.at(column);
  const CategoricalFeature& feature = *categorical(columns_.shape, column);
  SplitCondition condition{Number::of(limit), column, 1, SplitCondition::Kind::rank};
  const auto commonness = [&](std::uint32_t number) {
    return noisy_commonness(column, counted, number);
  };
  if (feature.is_masked()) {
    tables_.make_subset(
        feature, [&](std::uint32_t number) { return commonness(number) > limit; }, condition);
  } else if (tables_.orders.count(column) == 0) {
    std::vector<std::uint32_t>& keys = tables_.orders[column];
    keys.assign(feature.size() + 1, kMissingKey);
    for (std::uint32_t number = 0; number < feature.size(); ++number) {
      if (counted.commonness[number] > 0) keys[number] = order_key(commonness(number));
    }
  }
  return condition;
}

}  // namespace bagwood
