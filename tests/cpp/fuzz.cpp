// A libFuzzer target for the readers of models and of cells. scripts/sanitize runs it.

#include <fstream>
#include <string>

#include "exercise.hpp"
#include "raw_rows.hpp"

/// Writes the first inputs into the corpus, which is the last argument.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  for (std::uint64_t seed = 0; seed < 20 && is_directory(corpus); ++seed) {
    const bagwood::Model model = bagwood::test::small_model(seed);
    model.save(corpus / std::to_string(seed));
    model.save(corpus / ("compressed-" + std::to_string(seed)), bagwood::Saving::compressed);
  }
  int number = 0;
  for (const char* column : bagwood::test::kWrittenColumns) {
    if (is_directory(corpus)) std::ofstream(corpus / ("text" + std::to_string(number++))) << column;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(bytes), size);
  if (text.substr(0, 4) != "BAGW") bagwood::test::read_any_text(text);
  bagwood::test::sign_and_use({bytes, bytes + size});
  return 0;
}
