// Prints the median and the 99th percentile of the microseconds to score one row.
//
//     one_row MODEL ROWS
//
// ROWS holds float32 cells, row by row. bench/scoring.py runs this.

#include <algorithm>
#include <bagwood/bagwood.hpp>
#include <chrono>
#include <cstdio>
#include <fstream>

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const bagwood::Model model = bagwood::Model::load(arguments[1]);
  bagwood::warm_up(model.forest());  // Python's Scorer does so after a few rows.
  const std::size_t columns = model.forest().shape().features;
  std::vector<float> cells(std::filesystem::file_size(arguments[2]) / sizeof(float));
  std::ifstream(arguments[2], std::ios::binary)
      .read(reinterpret_cast<char*>(cells.data()),
            static_cast<std::streamsize>(cells.size() * sizeof(float)));

  std::vector<double> prediction(model.forest().shape().width());
  std::vector<double> times;
  for (std::size_t first = 0; first < cells.size(); first += columns) {
    const auto start = std::chrono::steady_clock::now();
    model.predict_row(&cells[first], columns, prediction.data());
    times.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
            .count());
  }
  std::sort(times.begin(), times.end());
  std::printf("%.1f, %.1f\n", times[times.size() / 2], times[times.size() * 99 / 100]);
}
