// What a tree is grown on: classes, values, or pseudo-targets that change from node to node.
//
// The grower is compiled for each of these, which have the same members:
//
//   Summariser         what its leaves keep
//   kRelabels          whether the targets depend on the node
//   load(sample)       starts a tree
//   is_pure(run)       whether all the rows have the same targets, which makes the node a leaf
//   relabel(run)       readies the targets for the search; false makes the node a leaf
//   write_pure_leaf()  a shortcut past the Summariser, for one output and whole weights
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "strategies/relabeler.hpp"
#include "strategies/summary.hpp"

namespace bagwood {

/// `targets_of(output)` gives an array by row.
template <class TargetsOf>
bool later_outputs_are_pure(const InBagSample& data, const Run& run, const TargetsOf& targets_of) {
  const std::int32_t* rows = data.rows() + run.begin;
  for (std::size_t output = 1; output < data.shape().outputs; ++output) {
    const auto* targets = targets_of(output);
    const auto differs = [&](std::int32_t row) { return targets[row] != targets[*rows]; };
    if (std::any_of(rows, rows + run.size, differs)) return false;
  }
  return true;
}

class ClassTargets {
 public:
  using Summariser = ClassSummariser;
  static constexpr bool kRelabels = false;

  ClassTargets(InBagSample& data, const MakeRelabeler& /*make*/) : data_(data) {}

  void load(const TreeSample& sample) { data_.load(sample); }

  BAGWOOD_INLINE bool is_pure(const Run& run) const {
    const std::int32_t* tags = data_.tags() + run.begin;
    const bool is_first_pure = (tags[0] ^ tags[run.size - 1]) <= data_.count_mask();
    if (data_.shape().outputs == 1) return is_first_pure;
    return is_first_pure &&
           later_outputs_are_pure(data_, run, [&](std::size_t i) { return data_.labels(i); });
  }

  static bool relabel(const Run& /*run*/) { return true; }

  BAGWOOD_INLINE void write_pure_leaf(const Run& run, PureCounts counts, TreeWriter& writer) const {
    writer.class_leaf(data_.tags()[run.begin] >> data_.label_shift(), counts);
  }

 private:
  InBagSample& data_;
};

class ValueTargets {
 public:
  using Summariser = ValueSummariser;
  static constexpr bool kRelabels = false;

  ValueTargets(InBagSample& data, const MakeRelabeler& /*make*/) : data_(data) {}

  void load(const TreeSample& sample) { data_.load(sample); }

  BAGWOOD_INLINE bool is_pure(const Run& run) const {
    const std::int32_t* rows = data_.rows() + run.begin;
    const bool is_first_pure = data_.values(0)[rows[0]] >= data_.values(0)[rows[run.size - 1]];
    if (data_.shape().outputs == 1) return is_first_pure;
    return is_first_pure &&
           later_outputs_are_pure(data_, run, [&](std::size_t i) { return data_.values(i); });
  }

  static bool relabel(const Run& /*run*/) { return true; }

  BAGWOOD_INLINE void write_pure_leaf(const Run& run, PureCounts counts, TreeWriter& writer) const {
    writer.value_leaf(data_.values(0)[data_.rows()[run.begin]], counts);
  }

 private:
  InBagSample& data_;
};

/// Only the Relabeler can tell that a node is not worth splitting. Leaves keep the given targets.
class PseudoTargets {
 public:
  using Summariser = ValueSummariser;
  static constexpr bool kRelabels = true;

  PseudoTargets(InBagSample& data, const MakeRelabeler& make) : data_(data), relabeler_(make()) {}

  void load(const TreeSample& sample);
  static bool is_pure(const Run& /*run*/) { return false; }
  bool relabel(const Run& run);

  void write_pure_leaf(const Run& run, PureCounts counts, TreeWriter& writer) const {
    writer.value_leaf(NodeSample(data_, run).target(0), counts);
  }

 private:
  InBagSample& data_;
  std::unique_ptr<Relabeler> relabeler_;
  Buffer<double> targets_;
};

}  // namespace bagwood
