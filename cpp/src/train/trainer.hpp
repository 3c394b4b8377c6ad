// Training in its two steps, for whatever grows several forests or another kind of forest.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "bagwood/train.hpp"
#include "data/training_set.hpp"
#include "split/rules.hpp"
#include "strategies/relabeler.hpp"

namespace bagwood {

/// How a kind of forest grows its trees. What is left empty is as in a plain forest.
struct Growth {
  /// For a regression with one output, by squared error, with no constraints or pruning.
  MakeRelabeler relabeler{};

  /// In place of the options' sampler: writes how often a member's tree takes each of the caller's
  /// rows. Several threads call it at once. Some row of positive weight must be taken.
  std::function<void(std::uint64_t member, std::vector<std::uint32_t>& counts)> draw{};

  ScanMethod scan = ScanMethod::automatic;  ///< It changes no result; tests force it.
};

/// Checks the data and the options, and encodes the table, which must outlive the result. Of the
/// options, the result depends on which weights are 0 and on those about columns. If it has
/// calendar parts or sums, a forest on it can still do without them. If any
/// forest on it will have the random splitter, so must these options.
TrainingSet prepare(const Table& features, const Targets& targets, const ForestOptions& options,
                    const Execution& execution);

/// One forest on a prepared set. train() is prepare() and then this.
Forest grow_forest(const TrainingSet& set, const ForestOptions& options, const Execution& execution,
                   const Growth& growth = {});

}  // namespace bagwood
