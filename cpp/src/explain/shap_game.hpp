// What every kind of SHAP value explains: the weighted sum of the leaves that a row reaches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bagwood/score.hpp"
#include "model/leaves.hpp"

namespace bagwood {

class ShapGame {
 public:
  /// Throws InvalidOption, naming `call`, unless the forest has exact SHAP values.
  ShapGame(const Forest& forest, Voting voting, const char* call);

  const Forest& forest() const { return forest_; }
  Voting voting() const { return voting_; }
  std::size_t width() const { return width_; }

  /// Whether an output's values must be computed. Of two probabilities, the first's are not.
  bool is_computed(std::size_t output) const { return output > 0 || !mirrors_first_class_; }

  /// Calls visit(output, value) in order, for a leaf's values that are not 0.
  template <class Visit>
  BAGWOOD_INLINE void read_leaf(const Tree& tree, std::uint32_t payload, const Visit& visit) const {
    const Leaves leaves(tree, width_);
    if (voting_ == Voting::hard) {
      read_votes(leaves, forest_.shape(), payload, [&](std::size_t output) { visit(output, 1.0); });
      return;
    }
    leaves.read(payload, [&](std::size_t output, double value) {
      if (value != 0) visit(output, value);
    });
  }

  /// Turns `count` by width() sums over the trees, and over `repeats` games, into SHAP values.
  void finish_values(double* sums, std::size_t count, std::size_t repeats = 1) const;

  /// Turns such a sum of leaves into what the values add up from.
  std::vector<double> finish_expected(std::vector<double> sums, std::size_t repeats = 1) const;

 private:
  const Forest& forest_;
  Voting voting_;
  std::size_t width_;
  double divisor_;  ///< Of the sum over the trees.
  bool mirrors_first_class_;
};

}  // namespace bagwood
