// The compressed form of a model file, which expands to the very bytes of the plain form.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "bagwood/execution.hpp"
#include "bagwood/forest.hpp"
#include "base/files.hpp"

namespace bagwood {

/// How many of a file's first bytes is_compressed() needs.
inline constexpr std::size_t kCompressedMarkSize = 12;

bool is_compressed(std::string_view start);

/// `plain` is a model's plain form, which ends with the blocks of these trees and a checksum.
std::string compress_model(std::string_view plain, const Forest& forest,
                           const Execution& execution);

/// The plain form, which has yet to be checked. Throws FormatError or TooLarge.
Contents expand_model(std::string_view compressed);

}  // namespace bagwood
