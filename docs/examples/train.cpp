// Trains a forest to tell the inside of a circle from the outside, and scores two points.

#include <bagwood/bagwood.hpp>
#include <cstdio>

int main() {
  std::vector<float> points;
  std::vector<std::int32_t> inside;
  for (int x = -20; x <= 20; ++x) {
    for (int y = -20; y <= 20; ++y) {
      points.insert(points.end(), {static_cast<float>(x), static_cast<float>(y)});
      inside.push_back(x * x + y * y < 200 ? 1 : 0);
    }
  }

  bagwood::ForestOptions options;
  options.n_estimators = 50;
  options.tree.min_samples_leaf = bagwood::Amount::count(2);
  const bagwood::Forest forest =
      bagwood::train(bagwood::Table::row_major(points.data(), inside.size(), 2),
                     bagwood::Targets::classification(inside.data(), inside.size(), 2), options);

  const float rows[] = {1.5F, -2.5F, 18.5F, 17.5F};
  double probabilities[2][2];
  bagwood::predict(forest, bagwood::Table::row_major(rows, 2, 2), &probabilities[0][0]);
  std::printf("inside: %.2f and %.2f\n", probabilities[0][1], probabilities[1][1]);
  return probabilities[0][1] > 0.9 && probabilities[1][1] < 0.1 ? 0 : 1;
}
