// Every number in a compressed model is coded in a context, which has its own frequencies.
#pragma once

#include <cstdint>

namespace bagwood::compress {

using Context = unsigned;

/// A name that is followed by a step of more than 1 is the first of that many contexts.
enum Contexts : std::uint8_t {
  kCount,                         ///< Sizes, and the fields of a tree's header.
  kZeros,                         ///< A sparse number's trailing zeros, by SparseUse.
  kOddPart = kZeros + 2,          ///< The rest of it, likewise.
  kIndex = kOddPart + 2,          ///< An index in a dictionary, by the width of its size.
  kNode = kIndex + 24,            ///< The index of a node's type, by that of the node before.
  kRows = kNode + 12,             ///< A record's rows, by whether its node has a prediction.
  kRepeats = kRows + 2,           ///< Its weight less its rows, by the width of the rows.
  kError = kRepeats + 16,         ///< How far a real is from its guess, by Guess.
  kNumerator = kError + 3,        ///< A real times the weight, by the width of the weight.
  kSquares = kNumerator + 16,     ///< An impurity times the squared weight.
  kClassStep,                     ///< The classes that a share skips, and whether it is the last.
  kClassWeight,                   ///< A counted share's weight, by the width of the leaf's.
  kLayout = kClassWeight + 16,    ///< How a block of other bytes is coded.
  kFraction,                      ///< A fraction's step, or else its numerator, or its denominator.
  kHighNibble = kFraction + 3,    ///< Of a byte of text, by that of the byte before.
  kLowNibble = kHighNibble + 16,  ///< By the high nibble.
  kWord = kLowNibble + 16,        ///< A 32-bit word, by the width of the one two before.
  kWordStep = kWord + 33,         ///< Likewise, for a difference between words.
  kContextCount = kWordStep + 33,
};

}  // namespace bagwood::compress
