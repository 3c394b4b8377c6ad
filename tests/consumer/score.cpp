// Scores one row with a model like train.cpp's, and checks that doing so allocates nothing.

#include <algorithm>
#include <bagwood/bagwood.hpp>
#include <cstdio>
#include <cstdlib>
#include <new>

static std::size_t allocations = 0;

void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(std::max<std::size_t>(size, 1))) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const bagwood::Model model = bagwood::Model::load(arguments[1], bagwood::Loading::map);
  const std::size_t colour = model.column("colour");
  double row[2];
  row[model.column("grams")] = 5;
  row[colour] = model.category(colour, "red");

  double probabilities[3];
  const std::size_t before = allocations;
  model.predict_row(row, 2, probabilities);
  const std::size_t made = allocations - before;

  const double* best = std::max_element(probabilities, probabilities + 3);
  const std::string& fruit = model.description().labels.at(best - probabilities);
  std::printf("%s %.17g\n", fruit.c_str(), *best);
  return fruit == "cherry" && before > 0 && made == 0 ? 0 : 1;
}
