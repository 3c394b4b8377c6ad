// What a node predicts, and its statistics, straight from its rows.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "model/tree_writer.hpp"
#include "split/in_bag_sample.hpp"

namespace bagwood {

struct Summary {
  Statistics statistics;
  std::vector<double> prediction;
};

class Summariser {
 public:
  Summariser(const InBagSample& data, Criterion criterion);

  /// Takes the run of the InBagSample's rows from `begin`.
  void summarise(int begin, int size);

  /// What monotonic constraints act on: the value, or the second class's probability.
  double level() const;
  void clip_level(double lower, double upper);

  void write_leaf(TreeWriter& writer) const;
  void describe(TreeWriter& writer);
  Summary summary() const;

 private:
  void summarise_classes();
  double centre(std::size_t output);
  double weighted_median(const double* values);
  double weight(int i) const { return data_.weight(rows_[i], tags_[i]); }

  const InBagSample& data_;
  Criterion criterion_;
  const std::int32_t* rows_ = nullptr;
  const std::int32_t* tags_ = nullptr;
  int size_ = 0;

  Statistics statistics_;
  std::vector<Share> shares_;       ///< A classifier's prediction.
  std::vector<double> prediction_;  ///< A regressor's; all 0 between calls for a classifier.
  std::vector<std::pair<double, double>> by_value_;
};

}  // namespace bagwood
