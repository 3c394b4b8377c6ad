// The leaves that the grower writes: a node's class shares or its typical value, with its
// statistics.
//
// The two classes have the same calls. summarise() takes a run of the InBagSample's rows, and the
// others are about that run. level() is what monotonic constraints act on: the second class's
// probability, or the value.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/pacer.hpp"
#include "model/tree_writer.hpp"
#include "strategies/relabeler.hpp"

namespace bagwood {

struct Summary {
  Statistics statistics;
  std::vector<double> prediction;
};

class ClassSummariser {
 public:
  ClassSummariser(const InBagSample& data, Criterion criterion, Pacer& pacer);

  void summarise(const Run& run);
  double level() const { return shares_.back().column == 1 ? shares_.back().probability : 0; }
  void set_level(double level) { shares_ = {{0, 1 - level}, {1, level}}; }
  void write_leaf(TreeWriter& writer) const { writer.shares_leaf(shares_, statistics_); }
  void describe(TreeWriter& writer);
  Summary summary() const;

 private:
  void add_later_output(const Run& run, std::size_t output);

  const InBagSample& data_;
  Criterion criterion_;
  Pacer& pacer_;
  Statistics statistics_;
  std::vector<Share> shares_;
  std::vector<double> by_column_;  ///< All 0 between calls.
};

/// The mean, or for absolute error the median, of the targets as they were given.
class ValueSummariser {
 public:
  ValueSummariser(const InBagSample& data, Criterion criterion, Pacer& pacer);

  void summarise(const Run& run);
  double level() const { return prediction_[0]; }
  void set_level(double level) { prediction_[0] = level; }
  void write_leaf(TreeWriter& writer) const { writer.leaf(prediction_.data(), statistics_); }
  void describe(TreeWriter& writer) const { writer.describe(statistics_, prediction_.data()); }
  Summary summary() const { return {statistics_, prediction_}; }

 private:
  double mean(const NodeSample& node, std::size_t output) const;
  double weighted_median(const NodeSample& node, std::size_t output);

  const InBagSample& data_;
  Criterion criterion_;
  Pacer& pacer_;
  Statistics statistics_;
  std::vector<double> prediction_;
  std::vector<std::pair<double, double>> by_value_;
};

}  // namespace bagwood
