#include "bagwood/model.hpp"

#include <mutex>
#include <unordered_map>
#include <utility>

#include "bagwood/error.hpp"
#include "bagwood/explain.hpp"
#include "base/check.hpp"
#include "data/cells.hpp"
#include "kinds/registry.hpp"
#include "model/categories.hpp"
#include "schema/encoder.hpp"
#include "schema/learn.hpp"
#include "schema/number_text.hpp"
#include "schema/row.hpp"
#include "score/kind.hpp"

namespace bagwood {

namespace {

/// Makes the call, and adds its column's name to an error about infinity.
template <class Call>
void naming_infinity(const Description& description, const Call& call) {
  try {
    call();
  } catch (const InfiniteValue& error) {
    const std::vector<Feature>& features = description.features;
    if (features.empty() || features[error.column()].name.empty()) throw;
    throw InfiniteValue(error, features[error.column()].name);
  }
}

}  // namespace

struct Model::Names {
  explicit Names(Description given)
      : description(std::make_shared<const Description>(std::move(given))) {}

  /// On first use, since a model can have millions of columns.
  const Names& indexed(const Shape& shape) {
    std::call_once(is_indexed, [&] {
      const std::vector<Feature>& features = description->features;
      const ColumnEncoder numbers;
      const ColumnEncoder codes(Feature{"", Feature::Kind::number, {}, true});
      std::vector<ColumnEncoder> encoders;
      for (std::size_t column = 0; column < shape.features; ++column) {
        if (features.empty()) {
          encoders.push_back(categorical(shape, column) != nullptr ? codes : numbers);
          continue;
        }
        encoders.emplace_back(std::shared_ptr<const Feature>(description, &features[column]));
        columns.emplace(features[column].name, column);
      }
      schema = Schema(std::move(encoders));
    });
    return *this;
  }

  const std::shared_ptr<const Description> description;
  std::once_flag is_indexed;
  std::unordered_map<std::string_view, std::size_t> columns;
  Schema schema;
};

CodedText::CodedText(std::string name, const std::vector<std::string>& cells)
    : feature{std::move(name), Feature::Kind::text, {}, true} {
  feature.notation.was_text = feature.notation.keeps_na = true;
  naming_column(feature, 0, [&] {
    const RawColumn column = RawColumn::of_values(
        cells.size(), [&](std::size_t row) { return Value::of_text(cells[row]); });
    const ColumnEncoder encoder = gain_categories(ColumnEncoder(feature), column);
    const OwnedColumn encoded = encoder.state().encode(column, OnUnknown::missing);
    codes.assign(static_cast<const float*>(encoded.cells.data),
                 static_cast<const float*>(encoded.cells.data) + cells.size());
    feature = encoder.feature();
  });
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
  require<InvalidData>(
      description.voting == Voting::soft || (shape.is_classifier() && forest_.is_mean_of_trees()),
      "Only a classifier that averages its trees can have hard voting");
  const auto quantiles = description.attachments.find(kQuantilesAttachment);
  if (quantiles != description.attachments.end() && !forest_.kind()) {
    forest_ = read_kind(forest_, quantiles->first, quantiles->second);
  }
  for (std::size_t column = 0; column < features; ++column) {
    Feature& feature = description.features[column];
    if (categorical(shape, column) != nullptr && feature.kind != Feature::Kind::empty)
      feature.is_categorical = true;
    feature.marks_unseen = feature.is_categorical && kind_of(forest_).tells_unseen_from_missing();
    require<InvalidData>(feature.zone.is_valid(), "The zone of column ", column, " is not valid");
  }
  names_ = std::make_shared<Names>(std::move(description));
}

const Description& Model::description() const { return *names_->description; }

const Schema& Model::schema() const { return names_->indexed(forest_.shape()).schema; }

Model Model::with(OnUnknown on_unknown) const {
  Model model = *this;
  model.on_unknown_ = on_unknown;
  return model;
}

std::size_t Model::column(std::string_view name) const {
  const auto& columns = names_->indexed(forest_.shape()).columns;
  const auto found = columns.find(name);
  require<InvalidData>(found != columns.end(), "The model has no column '", name, "'");
  return found->second;
}

double Model::category(std::size_t column, std::string_view name) const {
  require<InvalidData>(column < forest_.shape().features, "The model has no column ", column);
  const ColumnEncoder& encoder = schema()[column];
  const Feature& feature = encoder.feature();
  require<InvalidData>(
      feature.is_categorical || encoder.state().has_names() || feature.kind == Feature::Kind::empty,
      "Column ", column, " ('", feature.name, "') has no categories, but was given the text '",
      name, "'");
  return naming_column(feature, column, [&] { return encoder.category(name, on_unknown_); });
}

void Model::check_categories(const Table& rows) const {
  const Shape& shape = forest_.shape();
  if (on_unknown_ == OnUnknown::missing || !shape.categories || rows.columns() != shape.features)
    return;
  for (const CategoricalFeature& known : shape.categories->features) {
    const ColumnEncoder& encoder = schema()[known.feature];
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      const Number number = number_at(rows, row, known.feature);
      if (std::isnan(number.high) || known.number_of(number) < known.size() ||
          encoder.category_name(number.high)) {
        continue;
      }
      fail<InvalidData>(subject_of(encoder.feature().name, known.feature), " has the category ",
                        format_number(number.high), ", which the model never saw (row ", row, ").");
    }
  }
}

OwnedTable Model::encode(const RawTable& rows, const Execution& execution) const {
  OwnedTable encoded = schema().encode(rows, on_unknown_, execution);
  check_categories(encoded.table());
  return encoded;
}

void Model::predict_text(const char* const* cells, std::size_t rows, std::size_t columns,
                         double* predictions, const Execution& execution) const {
  if (rows != 1) {
    return predict(
        schema().encode(RawTable::of_text(cells, rows, columns), on_unknown_, execution).table(),
        predictions, execution);
  }
  const EncodedRow row(schema(), columns, on_unknown_,
                       [&](std::size_t column) { return value_of_cell(cells[column]); });
  predict(row.table(), predictions);
}

void Model::predict_arrow(const ArrowSchema& schema, const ArrowArray& batch, double* predictions,
                          const Execution& execution) const {
  const RawTable rows = RawTable::of_arrow(schema, batch);
  predict(this->schema().encode(rows, on_unknown_, execution).table(), predictions, execution);
}

void Model::predict_values(const Value* cells, std::size_t size, double* prediction) const {
  const EncodedRow row(schema(), size, on_unknown_,
                       [&](std::size_t column) -> const Value& { return cells[column]; });
  predict(row.table(), prediction);
}

void Model::predict(const Table& rows, double* predictions, const Execution& execution) const {
  check_categories(rows);
  naming_infinity(description(), [&] {
    bagwood::predict(forest_, rows, predictions, description().voting, execution);
  });
}

void Model::predict_classes(const Table& rows, std::int64_t* classes,
                            const Execution& execution) const {
  check_categories(rows);
  naming_infinity(description(), [&] {
    bagwood::predict_classes(forest_, rows, classes, description().voting, execution);
  });
}

void Model::predict(const Table& rows, const Query& query, double* results,
                    const Execution& execution) const {
  check_categories(rows);
  naming_infinity(description(),
                  [&] { bagwood::predict(forest_, rows, query, results, execution); });
}

void Model::shap_values(const Table& rows, double* values, const Table* background,
                        const Execution& execution) const {
  check_categories(rows);
  const Voting voting = description().voting;
  naming_infinity(description(), [&] {
    if (background == nullptr)
      return bagwood::shap_values(forest_, rows, values, voting, execution);
    check_categories(*background);
    bagwood::shap_values(forest_, rows, *background, values, voting, execution);
  });
}

std::vector<double> Model::expected_value(const Table* background,
                                          const Execution& execution) const {
  const Voting voting = description().voting;
  if (background == nullptr) return bagwood::expected_value(forest_, voting, execution);
  check_categories(*background);
  return bagwood::expected_value(forest_, *background, voting, execution);
}

}  // namespace bagwood
