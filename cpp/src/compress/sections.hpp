// The bytes around the trees: names, attachments, and whatever a kind of forest keeps for leaves.
//
// Nothing here knows their layout. They are cut into blocks, and each is coded as text or as an
// array of numbers, at whichever alignment makes it shortest.
#pragma once

#include <cstddef>
#include <string_view>

#include "base/parallel.hpp"
#include "compress/entropy.hpp"

namespace bagwood::compress {

void put_section(Encoder& encoder, std::string_view bytes, Worker& worker);

/// Fills `bytes`, whose size is that of the section that was put.
void take_section(Decoder& decoder, char* bytes, std::size_t size);

}  // namespace bagwood::compress
