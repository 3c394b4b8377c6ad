// The training set of boosted trees, which are all grown as classifiers.
#pragma once

#include "tune/problem.hpp"

namespace bagwood {

/// The rows that boosted trees are grown on. A classifier's are the problem's own. A regression has
/// each row twice: in class 0, to be drawn while it is predicted too high, and then in class 1.
/// Trees thus need no sorted targets, and take the quick search for two classes.
TrainingSet labelled_set(const Problem& problem, const Execution& execution);

}  // namespace bagwood
