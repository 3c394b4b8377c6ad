#include "split/category_order.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "split/level_rivals.hpp"

namespace bagwood {
namespace {

/// Rows take turns between this many sums for a code, so that one need not wait for the last.
constexpr int kCopies = 4;

}  // namespace

CategoryOrderer::CategoryOrderer(const InBagSample& data)
    : data_(data), width_(data.shape().width()) {}

/// Weights and targets are scaled to below 1, so that no square overflows.
double CategoryOrderer::weight(const CodedRows& rows, int index) const {
  return std::max(data_.weight(rows.rows[index], rows.tags[index]) * weight_scale_, 0x1p-400);
}

/// A row's prediction, along the direction.
BAGWOOD_INLINE double CategoryOrderer::target(const CodedRows& rows, int index) const {
  const std::int32_t row = rows.rows[index];
  double sum = 0;
  for (std::size_t output = 0; output < data_.shape().outputs; ++output) {
    if (data_.shape().is_classifier()) {
      sum += direction_[output == 0 ? rows.tags[index] >> data_.label_shift()
                                    : data_.labels(output)[row]];
    } else {
      sum += direction_[output] * ((data_.values(output)[row] - centres_[output]) * value_scale_);
    }
  }
  return sum;
}

/// Sums term(index) by category, in time for the rows however many categories there are.
template <class Term>
void CategoryOrderer::add_cells(const CodedRows& rows, int begin, int end, std::int32_t column,
                                const Term& term) {
  double* const pending = pending_.data();
  const std::int32_t* const codes = rows.codes;
#pragma GCC unroll 4
  for (int i = begin; i < end; ++i) pending[codes[i] * kCopies + (i & (kCopies - 1))] += term(i);
  const auto flush = [&](std::int32_t code) {
    double* sums = pending + code * kCopies;
    const double sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    std::fill_n(sums, kCopies, 0.0);
    if (sum != 0 && code < categories_) cells_.push_back({code, column, sum});
  };
  if (end - begin < categories_) {
    std::for_each(codes + begin, codes + end, flush);
  } else {
    for (std::int32_t code = 0; code <= categories_; ++code) flush(code);
  }
}

void CategoryOrderer::add_class_cells(const CodedRows& rows) {
  const int shift = data_.label_shift();
  const std::int32_t* tags = rows.tags;
  for (int begin = 0, end = 0; begin < rows.size; begin = end) {
    const std::int32_t label = tags[begin] >> shift;
    const auto has_label = [&](std::int32_t tag) { return tag >> shift == label; };
    end = static_cast<int>(std::partition_point(tags + begin, tags + rows.size, has_label) - tags);
    if (data_.real_weights() != nullptr) {
      add_cells(rows, begin, end, label, [&](int i) { return weight(rows, i); });
    } else {
      add_cells(rows, begin, end, label,
                [=, mask = data_.count_mask(), scale = weight_scale_](int i) {
                  return (tags[i] & mask) * scale;
                });
    }
    columns_.push_back(label);
  }
  for (const Cell& cell : cells_) weights_[cell.code] += cell.sum;
  for (std::size_t output = 1; output < data_.shape().outputs; ++output) {
    for (int i = 0; i < rows.size; ++i) {
      const std::int32_t label = data_.labels(output)[rows.rows[i]];
      if (std::exchange(direction_[label], 1) == 0) columns_.push_back(label);
      if (rows.codes[i] < categories_) cells_.push_back({rows.codes[i], label, weight(rows, i)});
    }
  }
}

void CategoryOrderer::add_value_cells(const CodedRows& rows) {
  add_cells(rows, 0, rows.size, 0, [&](int i) { return weight(rows, i); });
  for (const Cell& cell : cells_) weights_[cell.code] = cell.sum;
  cells_.clear();

  centres_.resize(width_);
  double spread = 0;
  for (std::size_t output = 0; output < width_; ++output) {
    const double* values = data_.values(output);
    centres_[output] = values[rows.rows[rows.size / 2]];
    const bool is_sorted = output == 0 && !data_.is_relabelled();  // The extremes are at the ends.
    for (int i = 0; i < rows.size; i += is_sorted ? std::max(rows.size - 1, 1) : 1) {
      spread = std::max(spread, std::abs(values[rows.rows[i]] - centres_[output]));
    }
  }
  value_scale_ = scale_to_bits(spread, 0);
  for (std::int32_t output = 0; output < static_cast<std::int32_t>(width_); ++output) {
    const double* values = data_.values(output);
    add_cells(rows, 0, rows.size, output,
              [&, centre = centres_[output], scale = value_scale_](int i) {
                return weight(rows, i) * ((values[rows.rows[i]] - centre) * scale);
              });
    columns_.push_back(output);
  }
}

void CategoryOrderer::project() {
  means_.assign(categories_, 0);
  for (const Cell& cell : cells_) means_[cell.code] += direction_[cell.column] * cell.sum;
  for (int code = 0; code < categories_; ++code) {
    if (weights_[code] > 0) means_[code] /= weights_[code];
  }
}

/// Power iteration. Stopping it early leaves some of the random start, which parts categories that
/// the principal direction alone would not.
void CategoryOrderer::turn_to_principal_direction(Random& random) {
  constexpr int kIterations = 4;
  for (const std::int32_t column : columns_) direction_[column] = bell(random);
  project();
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    double total = 0;
    double sum = 0;
    for (int code = 0; code < categories_; ++code) {
      total += weights_[code];
      sum += weights_[code] * means_[code];
    }
    for (const std::int32_t column : columns_) direction_[column] = 0;
    const double mean = sum / total;
    for (const Cell& cell : cells_)
      direction_[cell.column] += (means_[cell.code] - mean) * cell.sum;
    double greatest = 0;
    for (const std::int32_t column : columns_)
      greatest = std::max(greatest, std::abs(direction_[column]));
    for (const std::int32_t column : columns_) direction_[column] *= scale_to_bits(greatest, 0);
    project();
  }
}

/// Finds each category's weight and mean.
void CategoryOrderer::measure(const CodedRows& rows, Random& random) {
  categories_ = rows.categories;
  weight_scale_ = scale_to_bits(data_.total_weight(), 0);
  direction_.resize(width_);
  for (const std::int32_t column : columns_) direction_[column] = 0;
  columns_.clear();
  cells_.clear();
  pending_.resize(
      std::max<std::size_t>(pending_.size(), (std::size_t{1} * categories_ + 1) * kCopies));
  weights_.assign(categories_, 0);
  const bool classifies = data_.shape().is_classifier();
  if (classifies) {
    add_class_cells(rows);
  } else {
    add_value_cells(rows);
  }
  if (data_.shape().outputs > 1 || columns_.size() > 2) return turn_to_principal_direction(random);
  direction_[columns_.back()] = 1;
  project();
}

void CategoryOrderer::write_ranks(std::int32_t* ranks) {
  sorted_.clear();
  for (std::int32_t code = 0; code < categories_; ++code) {
    ranks[code] = kAbsent;
    if (weights_[code] > 0) sorted_.emplace_back(means_[code], code);
  }
  ranks[categories_] = categories_;
  std::sort(sorted_.begin(), sorted_.end());
  std::int32_t rank = 0;
  for (const auto& [mean, code] : sorted_) ranks[code] = rank++;
}

void CategoryOrderer::rank_by_mean(const CodedRows& rows, std::uint64_t key, std::int32_t* ranks) {
  Random random(key);
  measure(rows, random);
  write_ranks(ranks);
}

/// Copies of a record are added up first, since they are one observation and not several.
void CategoryOrderer::add_records(const CodedRows& rows, const LevelCensus& census) {
  const auto add = [&](std::int32_t code, double own, double mean) {
    LevelSample& level = levels_[code];
    level.records += 1;
    level.squared_weights += own * own;
    level.squared_errors += own * (mean - level.mean) * (mean - level.mean);
  };
  const bool has_copies = !census.records.empty();
  if (has_copies) records_.resize(census.records.size());
  std::vector<int> copies;
  for (int i = 0; i < rows.size; ++i) {
    if (rows.codes[i] == categories_) continue;
    const double own = weight(rows, i);
    const double value = target(rows, i);
    if (!has_copies || census.records[rows.rows[i]] == LevelCensus::kOnlyRow) {
      add(rows.codes[i], own, value);
      continue;
    }
    Record& record = records_[census.records[rows.rows[i]]];
    record.weight += own;
    record.sum += own * value;
    copies.push_back(i);
  }
  for (const int i : copies) {
    const Record record = std::exchange(records_[census.records[rows.rows[i]]], {});
    if (record.weight > 0) add(rows.codes[i], record.weight, record.sum / record.weight);
  }
}

/// `groups` has, for each row, the row that stands for its group.
CategoryOrderer::Within CategoryOrderer::within(const CodedRows& rows,
                                                const std::vector<std::int32_t>& groups) {
  records_.resize(groups.size());
  double squares = 0;
  for (int i = 0; i < rows.size; ++i) {
    const double own = weight(rows, i);
    const double value = target(rows, i);
    Record& group = records_[groups[rows.rows[i]]];
    group = {group.weight + own, group.sum + own * value, group.squared_weights + own * own};
    squares += own * value * value;
  }
  double freedom = 0;
  double repeats = rows.size;
  for (int i = 0; i < rows.size; ++i) {
    const Record group = std::exchange(records_[groups[rows.rows[i]]], {});
    if (group.weight == 0) continue;
    squares -= group.sum * group.sum / group.weight;
    freedom += group.weight - group.squared_weights / group.weight;
    --repeats;
  }
  return {squares / freedom, repeats};
}

/// The share of the variance among rows that no other column parts which the levels explain, less
/// what chance could give. Unlike the levels' means, it shows interactions.
double CategoryOrderer::explained_in_leaves(const CodedRows& rows, const LevelCensus& census) {
  if (!census.patterns) return 0;
  const Within cells = within(rows, census.cells);
  const Within patterns = within(rows, *census.patterns);
  if (cells.repeats < 16 || !(patterns.variance > 0)) return 0;
  const double by_chance = 3 * std::sqrt(2 / cells.repeats - 2 / patterns.repeats);
  return 1 - cells.variance / patterns.variance * (1 + by_chance);
}

double CategoryOrderer::judge_other_columns(const CodedRows& rows, const LevelCensus& census,
                                            double enough) const {
  constexpr int kEnoughRows = 1024;
  std::vector<std::int32_t> some;
  std::vector<double> targets;
  for (int i = 0; i < rows.size; i += rows.size / kEnoughRows + 1) {
    some.push_back(rows.rows[i]);
    targets.push_back(target(rows, i));
  }
  return explained_by_others(data_, census, some, std::move(targets), enough);
}

int CategoryOrderer::rank_by_posterior(const CodedRows& rows, const LevelCensus& census,
                                       std::uint64_t key, std::int32_t* ranks) {
  Random random(key);
  measure(rows, random);
  levels_.resize(categories_);
  for (int code = 0; code < categories_; ++code) levels_[code] = {weights_[code], means_[code]};
  add_records(rows, census);
  // The shares of an output's classes add up to 1, so one of them is not free.
  const std::size_t bound = data_.shape().is_classifier() ? data_.shape().outputs : 0;
  const double explained = draw_level_means(
      levels_, census, std::max<std::size_t>(columns_.size() - bound, 1),
      [&](double enough) { return judge_other_columns(rows, census, enough); }, random);
  for (int code = 0; code < categories_; ++code) {
    weights_[code] = levels_[code].weight;
    means_[code] = levels_[code].mean;
  }
  write_ranks(ranks);
  if (!census.refines_leaves) return 0;

  // A level's mean is best shrunk by as many other rows as its noise is times its signal. A node
  // of several times that many leaves them in each child.
  constexpr double kMostRows = 128;
  const double share = std::max(explained, explained_in_leaves(rows, census));
  return static_cast<int>(share > 0 ? std::clamp(4 * (1 - share) / share, 0.0, kMostRows)
                                    : kMostRows);
}

}  // namespace bagwood
