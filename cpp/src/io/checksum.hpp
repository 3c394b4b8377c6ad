// XXH64 with seed 0, from its published specification, so that any language can check a file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace bagwood {

std::uint64_t checksum(std::string_view bytes);

}  // namespace bagwood
