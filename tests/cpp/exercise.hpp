// Models to spoil, and everything that can be done with the bytes of one.
#pragma once

#include <cstring>
#include <numeric>
#include <string>

#include "cases.hpp"
#include "io/checksum.hpp"
#include "kinds/softmax.hpp"
#include "model/rewrite.hpp"

namespace bagwood::test {

inline Forest honest_forest(const Case& made, bool is_causal) {
  HonestOptions options;
  options.n_estimators = 4;
  options.tree.min_samples_leaf = Amount::count(1);
  options.categorical_features = made.options.categorical_features;
  if (!is_causal) return train_honest(made.table(), made.targets(), options).forest;
  std::vector<double> treatments(made.rows);
  for (std::size_t row = 0; row < made.rows; row += 2) treatments[row] = 1;
  return train_causal(made.table(), made.targets(), treatments.data(), options).forest;
}

inline Forest survival_forest(const Case& made) {
  std::vector<double> times;
  std::vector<std::uint8_t> events;
  for (std::size_t row = 0; row < made.rows; ++row) {
    times.push_back(static_cast<double>(row * 13 % 29));
    events.push_back(row % 3 == 0 ? 0 : 1);
  }
  ForestOptions options = made.all_options();
  options.tree.criterion = std::nullopt;
  return train_survival(made.table(), {times.data(), events.data(), made.rows}, options);
}

inline Forest isolation_forest(const Case& made) {
  IsolationOptions options;
  options.n_estimators = 2;
  options.sample->max_samples = Amount::count(12);
  options.categorical_features = made.options.categorical_features;
  return train_isolation(made.table(), options);
}

/// Over the seeds, they have every part of the format.
inline Model small_model(std::uint64_t seed) {
  Case made = sizeable_case(kCriteria[seed % 5], 70);
  made.options.n_estimators = 2;
  made.options.tree.max_leaf_nodes = 7;
  for (double& cell : made.cells) cell += seed % 3 == 0 ? 1e8 : 0;
  if (seed % 2 == 0) add_categories(made);
  if (!made.classes.empty()) made.classes[0] += seed % 4;
  if (seed % 7 == 6) made.weights.assign(made.rows, 0.3);
  if (seed % 6 == 1) made.options.date_features[1] = {"Somewhere", {0}, {3600, 7200}};
  if (seed % 8 == 4) made.options.ordered_categories = {0};
  made.options.oblique = seed == 19;
  Forest forest = made.train();
  if (seed % 4 == 2) {  // Masks become sets when a merge brings more categories.
    for (std::size_t row = 0; row < made.rows; ++row)
      made.cells[row * made.columns] = static_cast<double>(row);
    made.options.first_member = 2;
    forest = Forest::merge({forest, made.train()});
  }
  if (seed % 8 == 4) {  // Among very many categories, a tree lists those that it knows.
    Shape shape = forest.shape();
    CategoryValues values = shape.category_values();
    for (auto& [feature, own] : values) {
      for (int more = 0; more < 400; ++more) own.push_back(2e8 + more);
    }
    shape.set_category_values(values);
    std::vector<std::uint32_t> indices(shape.split_features());
    std::iota(indices.begin(), indices.end(), 0);
    forest = Forest(shape, {rewrite(forest.tree(0), forest.shape(), shape, indices)});
  }

  Description description;
  for (std::size_t i = 0; i < made.columns; ++i)
    description.features.push_back({"c" + std::to_string(i)});
  description.features[0] = {"colour", Feature::Kind::text, {"blue", "green"}};
  if (seed % 3 == 1) {
    description.features[0] = {"postcode", Feature::Kind::digits, {"07", "12", "A"}, true, {" 12"}};
    description.features[1].kind = Feature::Kind::timestamp;
    description.features[1].zone = {"Somewhere", {0, 1553500000}, {3600, 7200, 3600}};
  }
  for (std::size_t i = 0; !made.classes.empty() && i < made.classes[0]; ++i) {
    description.labels.push_back("class " + std::to_string(i));
  }
  if (made.classes.empty() && seed % 3 == 1) {
    forest = honest_forest(made, seed % 2 == 0);
  } else if (seed == 13 || seed == 12 || seed == 17) {
    forest = survival_forest(made);
  } else if (seed == 8 || seed == 9) {
    forest = isolation_forest(made);
  } else if (made.classes.empty() && forest.size() == 2) {
    const TrainingData data{made.table(), made.targets(), draws_for(made.rows, made.all_options())};
    description.attachments["quantiles"] = QuantileForest(forest, data).to_bytes();
  }
  if (made.classes.size() == 1 && seed % 3 == 2) {
    forest = forest.with_kind(std::make_shared<const SoftmaxKind>(2.5));
  }
  return Model(forest, description);
}

inline void sign(std::string& bytes) {
  const std::uint64_t sum = checksum({bytes.data(), bytes.size() - 8});
  std::memcpy(&bytes[bytes.size() - 8], &sum, 8);
}

inline void use(const Model& model) {
  const Forest& forest = model.forest();
  const std::size_t columns = forest.shape().features;
  const std::size_t width = forest.shape().width();
  if (columns * width > 4000) return;  // The caller's own arrays would be large.
  constexpr std::size_t kRows = 40;
  std::vector<double> cells(kRows * columns);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    cells[i] =
        i % 11 == 0 ? kNaN : 1.5 * static_cast<double>(i * 7 % 23) - 3 + (i % 5 == 0 ? 1e8 : 0);
  }
  const Table table = Table::row_major(cells.data(), kRows, columns);
  std::vector<double> results(kRows * (width + 2) + 2 * columns * width);
  model.predict_row(cells.data(), columns, results.data());
  model.predict(table, results.data(), {1, {}});
  for (const char* text : {"green", "07", "2019-03-25 10:00"}) {
    try {
      model.predict_text(std::vector(2 * columns, text).data(), 2, columns, results.data());
    } catch (const InvalidData&) {  // Not every column takes it.
    }
  }
  const bool can_vote = forest.shape().is_classifier() && forest.is_mean_of_trees();
  predict(forest, table, results.data(), can_vote ? Voting::hard : Voting::soft);
  decision_paths(forest, table);
  if (forest.is_mean_of_trees() && !forest.shape().is_oblique()) {
    shap_values(forest, Table::row_major(cells.data(), 2, columns), results.data());
    shap_values(forest, Table::row_major(cells.data(), 2, columns), table, results.data());
  }
  partial_dependence(forest, table, {{0, Column::of(cells.data()), 9}}, results.data(), nullptr);
  feature_importances(forest);
  pruning_path(forest, 0);
  left_categories(forest, 0, {0});
  flat_tree(forest, 0);
  // Only one model in eight is compressed, which takes longer than all the rest.
  if (const std::string bytes = model.to_bytes();
      bytes.back() % 8 == 0 &&
      Model::from_bytes(model.to_bytes(Saving::compressed)).to_bytes() != bytes) {
    throw std::logic_error("Compressing changed the model");
  }
  std::vector<std::uint32_t> indices(columns);
  std::iota(indices.rbegin(), indices.rend(), 0);
  move_features(forest, indices, columns);
  for (const Query& query :
       {Query::quantiles({0.1, 0.9}), Query::interval(0.8), Query::standard_error(),
        Query::survival({9, 2}), Query::cumulative_hazard({30}), Query::decision()}) {
    try {
      model.predict(table, query, results.data(), {1, {}});
    } catch (const std::invalid_argument&) {  // Not every kind of forest answers it.
    }
  }
}

/// Gives the bytes a valid checksum, and returns whether they are then a model.
inline bool sign_and_use(std::string bytes) {
  if (bytes.size() >= 8) sign(bytes);
  try {
    use(Model::from_bytes(bytes));
    return true;
  } catch (const FormatError&) {
    return false;
  }
}

}  // namespace bagwood::test
