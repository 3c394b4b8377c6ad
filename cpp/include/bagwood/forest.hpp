// A fitted model.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace bagwood {

inline constexpr std::size_t kMaxWidth = std::size_t{1} << 20;  ///< Classes or outputs, in all.

inline constexpr std::size_t kMaxCategories = std::size_t{1} << 24;  ///< In one column.
/// The most columns in a table of which any is categorical.
inline constexpr std::size_t kMaxColumnsWithCategories = std::size_t{1} << 20;

/// For each categorical feature, the numbers that stand for its categories, in ascending order.
/// Any other number there is treated as missing.
using CategoryValues = std::map<std::size_t, std::vector<double>>;

struct Categories;
struct DerivedFeature;
struct DerivedFeatures;

/// The impurity that splits reduce. The first two are for classes, and the rest for values.
enum class Criterion : std::uint8_t { gini, entropy, squared_error, poisson, absolute_error };

/// What a forest takes and gives.
struct Shape {
  std::size_t features = 0;  ///< The columns of the caller's table.
  std::size_t outputs = 1;
  std::vector<std::uint32_t> classes;  ///< How many each output has; empty for regression.

  /// Whether a cell is rounded to the nearest float before it is compared, as scikit-learn does.
  bool rounds_to_float = false;

  std::shared_ptr<const Categories> categories{};  ///< Null if every feature is ordered.

  std::shared_ptr<const DerivedFeatures> derived{};  ///< Null if trees split only on columns.

  /// The categorical columns that training set aside as ids, in ascending order.
  std::vector<std::uint32_t> id_columns{};

  /// The categories of each categorical column. Setting them throws InvalidData if they are unfit.
  CategoryValues category_values() const;
  void set_category_values(CategoryValues values);

  /// What the forest computes from its columns: see derived.hpp. Setting them checks them likewise.
  const std::vector<DerivedFeature>& derived_features() const;
  void set_derived_features(std::vector<DerivedFeature> all);

  /// How many features a split can name: the columns, and after them the derived features.
  std::size_t split_features() const;

  /// The column that a split feature is, or is derived from. For a sum, it is the first of them.
  std::size_t column_of(std::size_t feature) const;

  /// Whether any derived feature is a sum of columns.
  bool is_oblique() const;

  /// Whether it predicts probabilities of classes, and not values.
  bool is_classifier() const { return !classes.empty(); }

  /// The numbers in one row's prediction: a value per output, or every output's probabilities.
  std::size_t width() const;
};

struct Tree;
struct Shortcuts;
class ShapCache;
class ForestKind;

/// One or more trees. It is immutable, so copies are cheap and threads may share it.
class Forest {
 public:
  /// For the library itself. Programs get a forest from train(), from_bytes() or merge().
  Forest(Shape shape, std::vector<std::shared_ptr<const Tree>> trees);

  /// What it takes and gives, its number of trees, and the trees, which are opaque to programs.
  const Shape& shape() const { return shape_; }
  std::size_t size() const { return trees_.size(); }
  const Tree& tree(std::size_t index) const { return *trees_[index]; }
  const std::vector<std::shared_ptr<const Tree>>& trees() const { return trees_; }

  /// "plain" for classification and regression, or else such as "quantiles" or "causal". The kind
  /// decides how leaves become a prediction, and which queries (query.hpp) the forest answers.
  std::string_view kind_name() const;

  /// Whether its prediction is the mean of its trees', as merging and most exports need.
  bool is_mean_of_trees() const;

  /// What it knows besides its trees; null for a plain forest. The type is the library's own.
  const std::shared_ptr<const ForestKind>& kind() const { return kind_; }

  /// The same trees as another kind of forest. Null makes it a plain one.
  Forest with_kind(std::shared_ptr<const ForestKind> kind) const;

  /// One tree, as a plain forest that shares its memory.
  Forest member(std::size_t index) const;

  /// All the trees, in order, of forests with the same features and classes. It has all their
  /// categories, and each tree still treats those that it never saw as missing. Survival and
  /// isolation forests merge with their own kind. Any other result is a plain forest, so each part
  /// must be the mean of its trees.
  static Forest merge(const std::vector<Forest>& forests);

  /// The same trees, with other numbers standing for the categories of some features.
  Forest with_category_values(const CategoryValues& values) const;

  /// The bytes of a Model that has these trees and no description.
  std::string to_bytes() const;

  /// Checks everything that scoring relies on, and throws FormatError otherwise.
  static Forest from_bytes(std::string_view bytes);

 private:
  friend struct Shortcuts;
  friend class ShapCache;

  /// What scoring and SHAP derive from the trees when they first gain by it. Copies share it.
  struct Cache {
    std::atomic_flag is_claimed = ATOMIC_FLAG_INIT;
    std::shared_ptr<const Shortcuts> owner;
    std::atomic<const Shortcuts*> ready{nullptr};
    std::shared_ptr<ShapCache> shap_owner;
    std::atomic<ShapCache*> shap{nullptr};
  };

  Shape shape_;
  std::vector<std::shared_ptr<const Tree>> trees_;
  std::shared_ptr<const ForestKind> kind_;
  std::shared_ptr<Cache> cache_ = std::make_shared<Cache>();
};

}  // namespace bagwood
