// The relabel strategy: what the search for a node's split takes as its rows' targets.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "split/in_bag_sample.hpp"
#include "split/run.hpp"

namespace bagwood {

/// A node's rows as they were given, in ascending order of their first target.
class NodeSample {
 public:
  NodeSample(const InBagSample& data, const Run& run)
      : data_(data),
        rows_(data.rows() + run.begin),
        tags_(data.tags() + run.begin),
        size_(run.size) {}

  int size() const { return size_; }

  /// The row's number in the TrainingSet. See TrainingSet::in_set_order().
  std::int32_t row(int i) const { return data_.set_row(rows_[i]); }

  /// Its weight, times how often it was drawn.
  double weight(int i) const { return data_.weight(rows_[i], tags_[i]); }

  /// The weight of all the tree's rows.
  double tree_weight() const { return data_.total_weight(); }

  double target(int i, std::size_t output = 0) const {
    return data_.given_values(output)[rows_[i]];
  }

 private:
  const InBagSample& data_;
  const std::int32_t* rows_;
  const std::int32_t* tags_;
  int size_;
};

/// Gives a node pseudo-targets, whose weighted squared error its split then lowers the most. Each
/// thread has its own. The result must depend on the node alone, and not on earlier calls.
class Relabeler {
 public:
  Relabeler() = default;
  Relabeler(const Relabeler&) = delete;
  Relabeler& operator=(const Relabeler&) = delete;
  virtual ~Relabeler() = default;

  /// Writes a finite number for each of the node's rows, in order, or returns false to make the
  /// node a leaf.
  virtual bool relabel(const NodeSample& node, double* targets) = 0;
};

using MakeRelabeler = std::function<std::unique_ptr<Relabeler>()>;

}  // namespace bagwood
