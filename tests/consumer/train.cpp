// Trains a model that names a fruit by its weight and colour, and saves it.

#include <bagwood/bagwood.hpp>

int main(int count, char** arguments) {
  if (count != 2) return 2;
  std::vector<double> grams;
  std::vector<std::string> colours;
  std::vector<std::int32_t> fruits;
  for (int row = 0; row < 200; ++row) {
    const bool is_large = row % 2 == 0;
    const bool is_red = row % 3 == 0;
    grams.push_back(is_large ? 150 + row : 1 + row % 9);
    colours.emplace_back(is_red ? "red" : (row % 5 == 0 ? "yellow" : "green"));
    fruits.push_back(is_large ? 0 : (is_red ? 1 : 2));
  }

  const bagwood::CodedText colour("colour", colours);
  const auto table = bagwood::Table::of_columns(
      {bagwood::Column::of(grams.data()), bagwood::Column::of(colour.codes.data())}, grams.size());
  bagwood::ForestOptions options;
  options.categorical_features = {1};
  const bagwood::Forest forest = bagwood::train(
      table, bagwood::Targets::classification(fruits.data(), fruits.size(), 3), options);
  bagwood::Model(forest, {{{"grams"}, colour.feature}, {"apple", "cherry", "grape"}})
      .save(arguments[1]);
}
