// Every kind of forest that a model file can hold.
#pragma once

#include <string>
#include <string_view>

#include "bagwood/forest.hpp"

namespace bagwood {

/// A Description shows a quantile forest's kind_bytes() under this name, and a Model of a plain
/// forest takes them from there. Files of version 2 hold them so.
inline constexpr const char* kQuantilesAttachment = "quantiles";

/// What the forest's kind keeps besides the trees.
std::string kind_bytes(const Forest& forest);

/// The trees as the kind of this name, from its kind_bytes(). Throws FormatError.
Forest read_kind(const Forest& trees, std::string_view name, std::string_view bytes);

/// Throws InvalidData unless the shape is that of a regression with one output. `subject` starts
/// the message.
void require_one_value(const Shape& shape, const char* subject);

}  // namespace bagwood
