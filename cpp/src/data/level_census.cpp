#include "data/level_census.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <utility>

#include "base/memory.hpp"
#include "base/parallel.hpp"
#include "base/radix_sort.hpp"
#include "base/random.hpp"
#include "model/categories.hpp"

namespace bagwood {
namespace {

using Columns = std::vector<const EncodedColumn*>;

/// A level with fewer records than this is a single one.
constexpr double kSeveralRecords = 1.5;

constexpr double kFewOfTheRows = 0.1;
constexpr double kFewRows = 16;
constexpr std::int32_t kLeastSeries = 3;

LevelCensus::Size size_of(double records) {
  using Size = LevelCensus::Size;
  return records < 2.5 ? Size::scarce : (records < 8 ? Size::rare : Size::common);
}

/// Columns with few levels are ordered afresh in large nodes, which is safe unless the table is so
/// small that they are ids.
bool needs_census(const CategoricalFeature& feature, std::size_t rows) {
  return !feature.is_masked() || (feature.size() >= 10 && rows <= std::size_t{8} * feature.size());
}

/// The rows in a random order that depends only on their order in the caller's table.
std::vector<std::int32_t> shuffled_rows(const std::vector<std::uint32_t>& source_rows) {
  std::vector<std::int32_t> rows(*std::max_element(source_rows.begin(), source_rows.end()) + 1, -1);
  for (std::size_t row = 0; row < source_rows.size(); ++row) {
    rows[source_rows[row]] = static_cast<std::int32_t>(row);
  }
  rows.erase(std::remove(rows.begin(), rows.end(), -1), rows.end());
  Random random(0);
  for (auto size = static_cast<std::uint32_t>(rows.size()); size > 1; --size) {
    std::swap(rows[size - 1], rows[random.below(size)]);
  }
  return rows;
}

/// The sets of two or more rows that agree in all of some columns.
struct EqualRows {
  EqualRows(const Columns& columns, std::size_t size, Worker& worker) {
    if (columns.empty()) return;
    std::vector<Keyed<std::uint64_t>> hashes(2 * size);
    for (std::uint32_t row = 0; row < size; ++row) hashes[row].index = row;
    for (const EncodedColumn* column : columns) {
      for (std::int32_t row = 0; row < static_cast<std::int32_t>(size); ++row) {
        hashes[row].key = Random::derive(hashes[row].key, column->codes[row]);
      }
      worker.check();
    }
    const auto* sorted = radix_sort(hashes.data(), &hashes[size], size, [&] { worker.check(); });
    firsts = std::make_shared<std::vector<std::int32_t>>(size);
    std::iota(firsts->begin(), firsts->end(), 0);
    for (std::size_t begin = 0, end = 0; begin < size; begin = end) {
      while (end < size && sorted[end].key == sorted[begin].key) ++end;
      if (end - begin == 1) continue;
      for (std::size_t i = begin; i < end; ++i) {
        rows.push_back(static_cast<std::int32_t>(sorted[i].index));
        (*firsts)[sorted[i].index] = static_cast<std::int32_t>(sorted[begin].index);
      }
      ends.push_back(rows.size());
    }
  }

  std::vector<std::int32_t> rows;
  std::vector<std::size_t> ends;  ///< Of each set, in `rows`.

  /// For every row, the first of its set, or itself. It is null if there are no columns.
  std::shared_ptr<std::vector<std::int32_t>> firsts;
};

/// The mean squared distance between the codes of some pairs of rows. A column counts by the bits
/// that it needs, which is how far it can tell rows apart.
class MeanDistance {
 public:
  bool is_full() const { return pairs_ == kEnoughPairs; }

  void add(const Columns& columns, std::int32_t first, std::int32_t second) {
    ++pairs_;
    for (const EncodedColumn* column : columns) {
      const double apart = (column->codes[first] - column->codes[second]) / (column->levels + 1.0);
      sum_ += bit_width(column->levels) * apart * apart;
    }
  }

  /// From 0 to 1.
  double share_of(const MeanDistance& other) const {
    if (pairs_ == 0 || other.sum_ == 0) return 1;
    return std::min(1.0, sum_ / pairs_ / (other.sum_ / other.pairs_));
  }

 private:
  static constexpr int kEnoughPairs = 1024;

  int pairs_ = 0;
  double sum_ = 0;
};

/// Takes one column's census.
class Counter {
 public:
  Counter(const EncodedColumn& column, const std::vector<std::int32_t>& shuffled)
      : codes_(column.codes),
        levels_(column.levels),
        shuffled_(shuffled),
        rows_(levels_ + 1),
        originals_(shuffled.size()) {
    for (const std::int32_t row : shuffled) ++rows_[codes_[row]];
    known_rows_ = static_cast<double>(shuffled.size()) - rows_[levels_];
    distinct_ = rows_;
    std::iota(originals_.begin(), originals_.end(), 0);
    cells_ = originals_;
  }

  /// Equal rows of a level are copies of one record, unless chance would often make them equal, as
  /// it does where the other columns have few values.
  void find_copies(const EqualRows& equal) {
    constexpr double kRareByChance = 0.1;
    std::vector<std::int32_t> first(levels_ + 1, -1);
    std::size_t begin = 0;
    for (const std::size_t end : equal.ends) {
      const double share =
          static_cast<double>(end - begin - 1) / static_cast<double>(shuffled_.size());
      for (std::size_t i = begin; i < end; ++i) {
        const std::int32_t row = equal.rows[i];
        const std::int32_t code = codes_[row];
        if (first[code] < 0) {
          first[code] = row;
        } else if (share * rows_[code] < kRareByChance) {
          originals_[row] = first[code];
          --distinct_[code];
        }
        cells_[row] = first[code];
        parted_rows_ += static_cast<std::size_t>(code != codes_[equal.rows[begin]]);
      }
      for (; begin < end; ++begin) first[codes_[equal.rows[begin]]] = -1;
    }
  }

  /// Finds how far the records of a level differ in the other columns, as a share of how far any
  /// two rows do. A level has too few pairs to tell, so levels of like size share theirs.
  void measure_spread(const Columns& others) {
    std::vector<std::int32_t> latest(levels_ + 1, -1);
    std::int32_t previous = -1;
    for (const std::int32_t row : shuffled_) {
      if (previous >= 0 && !between_.is_full()) between_.add(others, previous, row);
      previous = row;
      const std::int32_t code = codes_[row];
      const std::int32_t other = std::exchange(latest[code], row);
      if (code == levels_ || other < 0 || originals_[other] == originals_[row]) continue;
      MeanDistance& within = within_[size_class(code)];
      if (!within.is_full()) within.add(others, other, row);
    }
  }

  LevelCensus finish(const EqualRows& equal, bool is_alone) {
    double in_singles = 0;
    double in_pairs = 0;
    for (std::int32_t code = 0; code < levels_; ++code) {
      const double count = records(code);
      if (count < kSeveralRecords + 1)
        (count < kSeveralRecords ? in_singles : in_pairs) += rows_[code];
    }
    LevelCensus census;
    census.is_alone = is_alone;
    census.names_records = !is_alone && names_records();
    census.is_id = census.names_records && known_rows_ < kFewRows * levels_;
    census.levels.resize(levels_);
    for (std::int32_t code = 0; code < levels_; ++code) {
      LevelCensus::Level& level = census.levels[code];
      if (is_alone || census.names_records) {  // No other column has more to tell.
        level = {size_of(rows_[code]), !is_alone && rows_[code] == 1 ? 1.0F : 0.0F};
      } else {
        level = judge(code, in_singles / std::max(in_singles + in_pairs, 1.0));
      }
    }
    // Scarce levels that hold few of the rows are just the small ones among real groups.
    for (LevelCensus::Level& level : census.levels) {
      if (in_singles + in_pairs < kFewOfTheRows * known_rows_) {
        level.size = std::max(level.size, LevelCensus::Size::rare);
      }
    }
    if (!census.names_records) census.records = record_of_each_row();
    census.refines_leaves = !is_alone && (!equal.firsts || 3 * parted_rows_ > shuffled_.size());
    if (census.refines_leaves && equal.firsts) {
      census.patterns = equal.firsts;
      census.cells = std::move(cells_);
    }
    return census;
  }

 private:
  std::size_t size_class(std::int32_t code) const {
    return bit_width(static_cast<std::uint32_t>(distinct_[code] - 1));
  }

  double spread(std::int32_t code) const { return within_[size_class(code)].share_of(between_); }

  /// A near copy counts here for the little that it differs.
  double unlike_rows(std::int32_t code) const { return 1 + (distinct_[code] - 1) * spread(code); }

  bool is_series(std::int32_t code) const { return distinct_[code] >= kLeastSeries; }

  double records(std::int32_t code) const {
    return is_series(code) ? distinct_[code] : unlike_rows(code);
  }

  bool names_records() const {
    double in_copies = 0;
    double in_series = 0;  // Of rows that differ: equal ones may be copies after all.
    std::vector<std::int32_t> unequal(levels_ + 1);
    for (const std::int32_t row : shuffled_) unequal[codes_[row]] += cells_[row] == row ? 1 : 0;
    for (std::int32_t code = 0; code < levels_; ++code) {
      if (unlike_rows(code) >= kFewRows) return false;
      if (unlike_rows(code) < kSeveralRecords) in_copies += rows_[code];
      if (unequal[code] >= kLeastSeries) in_series += rows_[code];
    }
    return in_copies >= (1 - kFewOfTheRows) * known_rows_ && 2 * in_series < known_rows_;
  }

  /// Good and Turing showed that a new row's level is unseen as often as a training row's is
  /// single, and was seen once as often as a training row's is one of a pair. A single level can
  /// serve either kind of new row. Unseen levels need only some of them, so the chance is the
  /// square of their share.
  ///
  /// The more a level's rows are alike, the more its rank can displace the other columns in a tree,
  /// and the less that tree would know about unseen levels. So such levels are often hidden too.
  /// A series has much to tell about its own new rows, so it is more often given a random rank,
  /// which displaces nothing and still tells it from the others.
  LevelCensus::Level judge(std::int32_t code, double unseen_share) const {
    const double count = records(code);
    const double likeness = 1 - spread(code);
    const auto doubt = static_cast<float>(std::min(likeness * likeness, 0.5));
    const LevelCensus::Size size = size_of(count);
    if (size_of(unlike_rows(code)) == LevelCensus::Size::common) return {size};
    if (is_series(code)) return {size, doubt / 2, doubt};
    return {size,
            count < kSeveralRecords ? static_cast<float>(unseen_share * unseen_share) : doubt};
  }

  std::vector<std::int32_t> record_of_each_row() {
    std::vector<std::int32_t> first(levels_, -1);
    std::vector<std::int32_t> records_by_row;
    for (const std::int32_t row : shuffled_) {
      const std::int32_t code = codes_[row];
      if (code < levels_ && rows_[code] > 1 && records(code) < kSeveralRecords) {
        if (first[code] < 0) first[code] = row;
        originals_[row] = first[code];
      }
      if (originals_[row] == row) continue;
      records_by_row.resize(originals_.size(), LevelCensus::kOnlyRow);
      records_by_row[row] = records_by_row[originals_[row]] = originals_[row];
    }
    return records_by_row;
  }

  Codes codes_;
  std::int32_t levels_;
  const std::vector<std::int32_t>& shuffled_;
  double known_rows_;
  std::vector<std::int32_t> rows_;       ///< By code.
  std::vector<std::int32_t> distinct_;   ///< The same without copies.
  std::vector<std::int32_t> originals_;  ///< By row: the row that it is a copy of, or itself.
  std::vector<std::int32_t> cells_;      ///< By row: the first equal row of its level.
  std::size_t parted_rows_ = 0;          ///< Those that only this column tells from another.
  MeanDistance between_;
  std::array<MeanDistance, 33> within_;  ///< By size_class().
};

}  // namespace

std::map<std::uint32_t, LevelCensus> count_levels(const EncodedTable& table, const Shape& shape,
                                                  const std::vector<std::uint32_t>& source_rows,
                                                  const Execution& execution) {
  std::map<std::uint32_t, LevelCensus> all;
  if (!shape.categories) return all;
  const std::size_t rows = source_rows.size();
  std::vector<std::uint32_t> counted;
  Columns plain;
  std::size_t varying = shape.split_features() - shape.features;  // Such as the order of digits.
  for (std::uint32_t feature = 0; feature < shape.features; ++feature) {
    const EncodedColumn& column = table.columns[feature];
    const CategoricalFeature* own = categorical(shape, feature);
    varying += static_cast<std::size_t>(!column.is_constant());
    if (own != nullptr && needs_census(*own, rows)) {
      counted.push_back(feature);
      all[feature];
    } else if (!column.is_constant() && column.codes.bytes != nullptr) {
      plain.push_back(&column);
    }
  }
  if (counted.empty()) return all;

  const std::vector<std::int32_t> shuffled = shuffled_rows(source_rows);
  std::optional<EqualRows> equal;
  run_parallel(1, 1, execution, [&](Worker& worker) { equal.emplace(plain, rows, worker); });
  const double nanoseconds = 20.0 * static_cast<double>(rows * counted.size());
  run_parallel(counted.size(), threads_for(nanoseconds, execution), execution, [&](Worker& worker) {
    for (std::size_t i = 0; worker.next(i);) {
      const EncodedColumn& column = table.columns[counted[i]];
      // Two columns of names for the same things must not each be set aside for the other.
      Columns coarser;
      for (std::size_t j = 0; plain.empty() && j < counted.size(); ++j) {
        const EncodedColumn& other = table.columns[counted[j]];
        if (other.levels <= column.levels / 2) coarser.push_back(&other);
      }
      Counter counter(column, shuffled);
      counter.find_copies(*equal);
      counter.measure_spread(plain.empty() ? coarser : plain);
      all.at(counted[i]) = counter.finish(*equal, varying == 1);
    }
  });
  return all;
}

}  // namespace bagwood
