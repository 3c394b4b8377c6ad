// The terms that impurities are made of, as trees report them.
#pragma once

#include "bagwood/forest.hpp"

namespace bagwood {

/// What a class with this probability adds to an output's Gini impurity or entropy (in bits).
double class_impurity(Criterion criterion, double probability);

/// What a row at `value` adds to the impurity of a node that predicts `prediction`. For squared
/// error and Poisson it is also what a child with that mean adds to its own impurity.
double deviation(Criterion criterion, double value, double prediction);

}  // namespace bagwood
