// A forest's derived features and id columns, as docs/format.md describes them.
#pragma once

#include "bagwood/forest.hpp"
#include "base/bytes.hpp"

namespace bagwood {

/// Both take a multiple of 8 bytes. Reading throws FormatError or InvalidData, and needs the
/// shape's categories.
void write_derived(const Shape& shape, Writer& writer);
void read_derived(Reader& reader, Shape& shape);

}  // namespace bagwood
