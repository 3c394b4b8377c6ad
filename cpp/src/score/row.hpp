// Scoring one row, with no allocation.
#pragma once

#include <cstddef>

#include "bagwood/score.hpp"

namespace bagwood {

/// The same bits as a batch gives. The table has the forest's columns.
void predict_one(const Forest& forest, const Table& table, std::size_t row, Voting voting,
                 double* prediction);

}  // namespace bagwood
