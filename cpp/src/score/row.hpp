// Scoring one row, with no allocation. As a batch, one to eight rows would take 1.5 times as long
// on a fully grown regression forest.
#pragma once

#include <cstddef>

#include "bagwood/score.hpp"

namespace bagwood {

/// Whether the table has so few rows that each is better scored alone.
inline bool is_scored_by_row(const Table& table) {
  return table.rows() <= (table.is_sparse() ? 1 : 8);
}

/// The same bits as a batch gives. The table has the forest's columns.
void predict_one(const Forest& forest, const Table& table, std::size_t row, Voting voting,
                 double* prediction);

}  // namespace bagwood
