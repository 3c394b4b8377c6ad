// The trees of a compressed model.
//
// A tree is its nodes in preorder, so neither links nor the positions of leaves' values are stored.
// A node is the index of its type, and then what that type needs. Thresholds and the values of pure
// leaves recur from tree to tree, and come from dictionaries. Means and class shares do not, but
// are often whole numbers divided by the leaf's weight.
#pragma once

#include <cstddef>
#include <cstdint>

#include "bagwood/forest.hpp"
#include "base/parallel.hpp"
#include "compress/entropy.hpp"
#include "model/tree.hpp"

namespace bagwood::compress {

/// What a node is, apart from its numbers. A dictionary holds it as one 64-bit value.
struct NodeType {
  enum class Role : std::uint8_t {
    class_leaf,  ///< Its payload is `subject`.
    value_leaf,  ///< It has the tree's next row of values, or its next run of shares.
    split,       ///< On the slot `subject`.
    overflow,    ///< The tree's next overflow node, on the feature `subject`.
  };

  std::uint32_t subject = 0;
  Role role = Role::class_leaf;
  SplitCondition::Kind kind = SplitCondition::Kind::value;  ///< Of an overflow node.
  std::uint8_t has_real_weight = 0;                         ///< These describe its record.
  std::uint8_t has_impurity = 0;

  bool is_leaf() const { return role <= Role::value_leaf; }
};

/// The dictionaries that all nodes share, in the order in which they are stored.
enum SharedDictionary : std::uint8_t {
  kValues,
  kImpurities,
  kWeights,
  kRemainders,  ///< The low parts of overflow nodes' thresholds.
  kWords,
  kSharedDictionaries,
};

/// Ways to guess a real. It is coded as 1 more than the zigzag of its distance from the guess, in
/// representable values, or as 0 and then in another way.
enum class Guess : std::uint8_t {
  mean,      ///< A whole number over the weight.
  impurity,  ///< A whole number over the weight's square.
  rest,      ///< For a classifier's last class: 1 less the others.
};

inline Context node_context(std::uint64_t previous_index) {
  return kNode + std::min<std::uint64_t>(previous_index, kRows - kNode - 1);
}

inline Context repeats_context(std::uint64_t rows) {
  return by_width(kRepeats, kError - kRepeats, rows);
}

/// `weight` is a whole number, as for all of these.
inline Context numerator_context(Guess guess, std::uint64_t weight) {
  return guess == Guess::mean ? by_width(kNumerator, kSquares - kNumerator, weight)
                              : Context{kSquares};
}

inline Context class_weight_context(std::uint64_t weight) {
  return by_width(kClassWeight, kLayout - kClassWeight, weight);
}

inline double denominator_of(Guess guess, std::uint64_t weight) {
  const auto real = static_cast<double>(weight);
  return guess == Guess::mean ? real : real * real;
}

/// It assumes the layout that TreeWriter gives a tree. Any other makes it throw FormatError, or
/// write something that take_trees() turns into other bytes.
void put_trees(Encoder& encoder, const Forest& forest, Worker& worker);

/// Fills `blocks`, which is aligned to 8 bytes, with the trees' blocks. It may overwrite
/// kLongestRecord bytes after them. `other_bytes` is the memory that the caller needs in all.
void take_trees(Decoder& decoder, char* blocks, std::size_t size, std::size_t other_bytes);

}  // namespace bagwood::compress
