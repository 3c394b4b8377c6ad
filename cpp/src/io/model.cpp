#include "bagwood/model.hpp"

#include <algorithm>
#include <limits>
#include <mutex>
#include <sstream>
#include <unordered_map>
#include <utility>

#include "bagwood/error.hpp"
#include "base/check.hpp"
#include "kinds/registry.hpp"
#include "model/categories.hpp"

namespace bagwood {
namespace {

using Indices = std::unordered_map<std::string_view, std::size_t>;

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

}  // namespace

struct Model::Names {
  explicit Names(Description given) : description(std::move(given)) {}

  /// On first use, since a column can have millions of categories.
  const Names& indexed() {
    std::call_once(is_indexed, [this] {
      categories.resize(description.features.size());
      for (std::size_t column = 0; column < categories.size(); ++column) {
        const Feature& feature = description.features[column];
        columns.emplace(feature.name, column);
        for (std::size_t index = 0; index < feature.categories.size(); ++index) {
          categories[column].emplace(feature.categories[index], index);
        }
      }
    });
    return *this;
  }

  const Description description;
  std::once_flag is_indexed;
  Indices columns;
  std::vector<Indices> categories;
};

CodedText::CodedText(std::string name, const std::vector<std::string>& cells)
    : feature{std::move(name), Feature::Kind::text} {
  Indices indices;
  for (const std::string& cell : cells) {
    if (!cell.empty() && indices.emplace(cell, 0).second) feature.categories.push_back(cell);
  }
  require<InvalidData>(indices.size() <= kMaxCategories, "Column '", feature.name, "' has ",
                       indices.size(), " categories; the limit is ", kMaxCategories);
  std::sort(feature.categories.begin(), feature.categories.end());
  for (std::size_t index = 0; index < indices.size(); ++index) {
    indices.at(feature.categories[index]) = index;
  }
  for (const std::string& cell : cells) {
    codes.push_back(
        static_cast<float>(cell.empty() ? kMissing : static_cast<double>(indices[cell])));
  }
}

Model::Model(Forest forest, Description description) : forest_(std::move(forest)) {
  const Shape& shape = forest_.shape();
  const std::size_t features = description.features.size();
  const std::size_t labels = description.labels.size();
  const std::size_t classes = shape.is_classifier() ? shape.width() : 0;
  require<InvalidData>(features == 0 || features == shape.features, "The description has ",
                       features, " features, but the forest has ", shape.features);
  require<InvalidData>(labels == 0 || labels == classes, "The description has ", labels,
                       " labels, but the forest has ", classes, " classes");
  require<InvalidData>(description.voting == Voting::soft || shape.is_classifier(),
                       "Only a classifier's voting can be hard");
  const auto quantiles = description.attachments.find(kQuantilesAttachment);
  if (quantiles != description.attachments.end() && !forest_.kind()) {
    forest_ = read_kind(forest_, quantiles->first, quantiles->second);
  }
  names_ = std::make_shared<Names>(std::move(description));
}

const Description& Model::description() const { return names_->description; }

std::size_t Model::column(std::string_view name) const {
  const Indices& columns = names_->indexed().columns;
  const auto found = columns.find(name);
  require<InvalidData>(found != columns.end(), "The model has no column '", name, "'");
  return found->second;
}

double Model::category(std::size_t column, std::string_view name) const {
  const std::vector<Feature>& features = description().features;
  require<InvalidData>(column < forest_.shape().features, "The model has no column ", column);
  if (!features.empty() && features[column].kind == Feature::Kind::text) {
    const Indices& indices = names_->indexed().categories[column];
    const auto found = indices.find(name);
    return found != indices.end() ? static_cast<double>(found->second) : kMissing;
  }
  require<InvalidData>(categorical(forest_.shape(), column) != nullptr, "Column ", column, " ('",
                       features.empty() ? "" : features[column].name.c_str(),
                       "') has no categories, but was given the text '", name, "'");
  std::istringstream text{std::string(name)};  // These categories are numbers.
  text.imbue(std::locale::classic());
  double value = 0;
  return text >> value && text.eof() ? value : kMissing;
}

void Model::predict(const Table& rows, double* predictions, const Execution& execution) const {
  try {
    bagwood::predict(forest_, rows, predictions, description().voting, execution);
  } catch (const InfiniteValue& error) {
    const std::vector<Feature>& features = description().features;
    if (features.empty() || features[error.column()].name.empty()) throw;
    throw InfiniteValue(error, features[error.column()].name);
  }
}

}  // namespace bagwood
