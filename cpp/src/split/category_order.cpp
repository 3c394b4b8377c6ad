#include "split/category_order.hpp"

#include <algorithm>
#include <cmath>

namespace bagwood {
namespace {

/// Rows take turns between this many sums for a code, so that one need not wait for the last.
constexpr int kCopies = 4;

/// Near enough to a standard normal variable, and the same on every platform.
double bell(Random& random) {
  const double first = random.unit();
  const double second = random.unit();
  return 2 * (first + second + random.unit() - 1.5);
}

}  // namespace

CategoryOrderer::CategoryOrderer(const InBagSample& data)
    : data_(data), width_(data.shape().width()) {}

/// Weights and targets are scaled to below 1, so that no square overflows.
double CategoryOrderer::weight(const CodedRows& rows, int index) const {
  return std::max(data_.weight(rows.rows[index], rows.tags[index]) * weight_scale_, 0x1p-400);
}

/// A row's prediction, along the direction.
double CategoryOrderer::target(const CodedRows& rows, int index) const {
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

/// The means of categories with few rows are mostly noise, and a tree would fit that noise if it
/// were given their order. So the variance between the true means is estimated, by an analysis of
/// variance, and each mean is replaced by a draw from its posterior. Such draws follow the rows'
/// targets just as closely as the true means do, and no more: with no signal, the order is random.
bool CategoryOrderer::rank_by_belief(const CodedRows& rows, std::uint64_t key,
                                     std::int32_t* ranks) {
  constexpr int kFewRowsEach = 16;
  Random random(key);
  measure(rows, random);
  std::vector<double> squares(categories_);  // Of the weights: a row drawn twice is still one row.
  double within = 0;
  double known_rows = 0;
  for (int i = 0; i < rows.size; ++i) {
    const std::int32_t code = rows.codes[i];
    if (code == categories_) continue;
    const double residual = target(rows, i) - means_[code];
    const double own = weight(rows, i);
    within += own * residual * residual;
    squares[code] += own * own;
    ++known_rows;
  }
  const auto sum_over_present = [&](const auto& term) {
    double sum = 0;
    for (int code = 0; code < categories_; ++code) sum += weights_[code] > 0 ? term(code) : 0;
    return sum;
  };
  const double present = sum_over_present([](int) { return 1.0; });
  const double total = sum_over_present([&](int c) { return weights_[c]; });
  const double mean = sum_over_present([&](int c) { return weights_[c] * means_[c]; }) / total;
  const double between = sum_over_present(
      [&](int c) { return weights_[c] * (means_[c] - mean) * (means_[c] - mean); });
  const double own_share = sum_over_present([&](int c) { return squares[c] / weights_[c]; });
  const double noise = within / (total - own_share);
  const double by_chance =
      noise * (own_share - sum_over_present([&](int c) { return squares[c]; }) / total);
  const double signal =
      (between - by_chance) /
      (total - sum_over_present([&](int c) { return weights_[c] * weights_[c]; }) / total);
  const bool has_signal = known_rows > present && noise >= 0 && signal > 0 && std::isfinite(signal);

  for (int code = 0; code < categories_; ++code) {
    const double own = weights_[code];
    if (own == 0) continue;
    const double trust = has_signal ? signal / (signal + noise * (squares[code] / own / own)) : 0;
    const double shrunk = has_signal ? trust * (means_[code] - mean) / std::sqrt(signal) : 0;
    means_[code] = shrunk + std::sqrt(1 - trust) * bell(random);
  }
  write_ranks(ranks);

  const double spread_by_chance = std::sqrt(2 / (present - 1) + 2 / (known_rows - present));
  const bool is_significant = has_signal && between > by_chance * (1 + 3 * spread_by_chance);
  return is_significant || known_rows >= kFewRowsEach * present;
}

}  // namespace bagwood
