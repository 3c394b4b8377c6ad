// A feature's part of a model file, as docs/format.md describes it.
#pragma once

#include <cstdint>

#include "bagwood/schema.hpp"
#include "base/bytes.hpp"

namespace bagwood {

void write_feature(const Feature& feature, Writer& writer);

/// `version` is the file's. Throws FormatError.
Feature read_feature(Reader& reader, std::uint32_t version);

}  // namespace bagwood
