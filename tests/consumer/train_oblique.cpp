// Trains an oblique forest on which of two numbers is the greater, and saves it. It then prints
// some new rows, each with the probability that its first number is.

#include <bagwood/bagwood.hpp>
#include <cstdio>

int main(int count, char** arguments) {
  if (count != 2) return 2;
  constexpr int kRows = 400;
  constexpr int kTrainingRows = 300;
  std::vector<double> cells;
  std::vector<std::int32_t> labels;
  for (int row = 0; row < kRows; ++row) {
    const double x = row * 37 % 401 / 7.0;
    const double y = row * row % 397 / 7.0;
    cells.insert(cells.end(), {x, y});
    labels.push_back(x > y ? 1 : 0);
  }

  bagwood::ForestOptions options;
  options.oblique = true;
  const bagwood::Forest forest =
      bagwood::train(bagwood::Table::row_major(cells.data(), kTrainingRows, 2),
                     bagwood::Targets::classification(labels.data(), kTrainingRows, 2), options);
  if (!forest.shape().is_oblique()) return 1;
  const bagwood::Model model(forest, {{{"x"}, {"y"}}, {"below", "above"}});
  model.save(arguments[1]);

  for (int row = kTrainingRows; row < kRows; ++row) {
    const double* point = &cells[2 * row];
    double probabilities[2];
    model.predict_row(point, 2, probabilities);
    std::printf("%.17g %.17g %.17g\n", point[0], point[1], probabilities[1]);
  }
}
