// Scoring. A row's result does not depend on the batch that it is in, or on the thread count.
#pragma once

#include <cstdint>

#include "bagwood/execution.hpp"
#include "bagwood/forest.hpp"
#include "bagwood/table.hpp"

namespace bagwood {

/// How a classifier's trees are combined.
enum class Voting : std::uint8_t {
  soft,  ///< The mean of the trees' probabilities.
  hard,  ///< The share of the trees that favour each class.
};

/// Writes rows by shape().width() numbers: the trees' mean value or class probabilities. For one
/// row it allocates nothing and starts no thread.
void predict(const Forest& forest, const Table& features, double* predictions,
             Voting voting = Voting::soft, const Execution& execution = {});

/// For a classifier, writes rows by shape().outputs numbers: the class to which predict() gives the
/// greatest probability, or the first of them. It is quicker than predict() on a batch, since a row
/// skips the trees that could no longer change its class.
void predict_classes(const Forest& forest, const Table& features, std::int64_t* classes,
                     Voting voting = Voting::soft, const Execution& execution = {});

/// Builds the tables that the first batch would. Single rows use them but never build them, and for
/// shallow trees with many classes are about twice as quick with them.
void warm_up(const Forest& forest);

/// Writes rows by size() by shape().width() numbers: every tree's own prediction.
void predict_members(const Forest& forest, const Table& features, double* predictions,
                     const Execution& execution = {});

/// Writes rows by size() numbers: the leaf that each row reaches, as an index into node_table().
void apply(const Forest& forest, const Table& features, std::int64_t* leaves,
           const Execution& execution = {});

}  // namespace bagwood
