// The combine strategy: how the leaves that a row reaches become its prediction.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "bagwood/query.hpp"
#include "base/bytes.hpp"
#include "score/average.hpp"

namespace bagwood {

/// How a prediction follows from the predictions in the trees' leaves. Each case is also one of
/// those after it.
enum class Combination : std::uint8_t {
  mean,        ///< Their plain mean.
  linked_sum,  ///< A function of their sum, in which each tree has ForestKind::tree_weight().
  other,
};

/// What ForestKind::add() has added up for some rows.
struct RowSums {
  const double* sums;  ///< Rows by `width`.
  std::size_t rows;
  std::size_t width;
  std::size_t trees;
  const std::uint32_t* votes = nullptr;  ///< Out of bag, how many of the trees took each row.

  /// How many trees were added for a row. Out of bag it can be 0, and the prediction must be NaN.
  double trees_of(std::size_t row) const {
    return static_cast<double>(votes != nullptr ? votes[row] : trees);
  }
};

/// All that a fitted forest knows besides its trees. This class is the plain forest, which takes
/// the mean or the vote of its trees; every other kind derives from it and has a line in
/// kinds/registry.cpp. A kind is immutable, and never includes training code.
///
/// A prediction and a leaf both have Shape::width() numbers. Whatever else a leaf keeps belongs to
/// the kind, by tree and by the leaf's payload. In a regression tree that is the leaf's number in
/// preorder, and the reader has checked that it is below Tree::values.size / Shape::width().
class ForestKind {
 public:
  static constexpr std::size_t kMostMoments = 16;

  ForestKind() = default;
  ForestKind(const ForestKind&) = delete;
  ForestKind& operator=(const ForestKind&) = delete;
  virtual ~ForestKind() = default;

  /// As model files and errors give it.
  virtual std::string_view name() const { return "plain"; }

  /// Writes what the kind's function in the registry reads.
  virtual void write(Writer& /*writer*/) const {}

  /// The kind of Forest::merge(forests), the first of which is of this one. The default is a plain
  /// forest, so it throws InvalidOption unless each is the mean of its trees.
  virtual std::shared_ptr<const ForestKind> merged(const std::vector<Forest>& forests) const;

  /// Whether its trees treat a category that they never saw otherwise than a missing one.
  virtual bool tells_unseen_from_missing() const { return false; }

  virtual Combination combination() const { return Combination::mean; }

  /// A tree's factor in the sum, unless the combination is `other`.
  virtual double tree_weight(const Forest& forest, std::size_t /*tree*/) const {
    return 1 / static_cast<double>(forest.size());
  }

  /// How many sums add() keeps for a row, up to kMostMoments. With 0, it keeps one for each number
  /// of the prediction, where the prediction will be.
  virtual std::size_t moments() const { return 0; }

  /// Adds what some trees' leaves give to the sums of rows, which are `stride` apart and start at
  /// 0. Trees come in order. Neither this nor finish() may allocate.
  virtual void add(const LeafAdder& adder, const Arrivals& arrivals, double* sums,
                   std::size_t stride) const {
    adder.add(arrivals, sums, stride);
  }

  /// Writes the rows' predictions. The default divides the sums by the number of trees.
  virtual void finish(const RowSums& sums, double* predictions) const;

  /// See query_width(). An override passes an output that it does not know on to this one, which
  /// refuses it.
  virtual std::size_t width_of(const Query& query) const;

  /// Writes rows by width_of(query) numbers, for a query that width_of() has accepted.
  virtual void answer(const Query& /*query*/, const Batch& /*batch*/, double* /*results*/,
                      const Execution& /*execution*/) const {}
};

const ForestKind& kind_of(const Forest& forest);

/// Throws InvalidOption, naming `call` and the kind, unless the forest is of this kind.
template <class Kind>
const Kind& kind_as(const Forest& forest, std::string_view call) {
  require<InvalidOption>(forest.kind_name() == Kind::kName, call,
                         " is not supported by this kind of forest ('", forest.kind_name(), "')");
  return static_cast<const Kind&>(kind_of(forest));
}

/// Throws InvalidOption, naming `call` and the kind, unless the forest combines its trees so.
void require_combination(const Forest& forest, Combination needed, std::string_view call);

}  // namespace bagwood
