// A libFuzzer target for the reader. scripts/sanitize runs it.

#include <string>

#include "exercise.hpp"

/// Writes the first inputs into the corpus, which is the last argument.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  for (std::uint64_t seed = 0; seed < 20 && is_directory(corpus); ++seed) {
    const bagwood::Model model = bagwood::test::small_model(seed);
    model.save(corpus / std::to_string(seed));
    model.save(corpus / ("compressed-" + std::to_string(seed)), bagwood::Saving::compressed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  bagwood::test::sign_and_use({bytes, bytes + size});
  return 0;
}
