#include "schema/text.hpp"

#include <algorithm>
#include <iterator>

#include "base/bits.hpp"

namespace bagwood {
namespace {

using namespace std::string_view_literals;

// No-break, thin, zero-width, narrow and ideographic spaces, and the byte order mark.
constexpr std::string_view kWideSpaces[] = {"\xC2\xA0",     "\xE2\x80\x89", "\xE2\x80\x8B",
                                            "\xE2\x80\xAF", "\xE3\x80\x80", "\xEF\xBB\xBF"};

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

/// Control characters count too, such as the one with which DOS ends a file.
bool is_ascii_space(char c) { return c > 0 && c <= ' '; }

char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c; }

bool drop_last_space(std::string_view& text) {
  if (text.empty()) return false;
  std::size_t size = is_ascii_space(text.back()) ? 1 : 0;
  if (!is_ascii(text.back())) {
    for (const std::string_view space : kWideSpaces) {
      if (text.substr(text.size() - std::min(text.size(), space.size())) == space) {
        size = space.size();
      }
    }
  }
  text.remove_suffix(size);
  return size > 0;
}

/// The bytes of the first character, or 0 if they are not valid UTF-8.
std::size_t character_size(std::string_view text) {
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  const unsigned first = byte(0);
  if (first < 0x80) return 1;
  const std::size_t size = first < 0xE0 ? 2 : (first < 0xF0 ? 3 : 4);
  if (first < 0xC2 || first > 0xF4 || text.size() < size) return 0;
  for (std::size_t at = 1; at < size; ++at) {
    if ((byte(at) & 0xC0) != 0x80) return 0;
  }
  const bool is_overlong = (first == 0xE0 && byte(1) < 0xA0) || (first == 0xF0 && byte(1) < 0x90);
  const bool is_no_character =
      (first == 0xED && byte(1) > 0x9F) || (first == 0xF4 && byte(1) > 0x8F);
  return is_overlong || is_no_character ? 0 : size;
}

/// For the code points that take two bytes.
unsigned lower_case(unsigned point) {
  const auto in = [point](unsigned first, unsigned last) {
    return first <= point && point <= last;
  };
  if ((in(0xC0, 0xDE) && point != 0xD7) || in(0x391, 0x3AB) || in(0x410, 0x42F)) {
    return point + 0x20;
  }
  if (in(0x400, 0x40F)) return point + 0x50;
  if (in(0x100, 0x12F) || in(0x132, 0x137) || in(0x14A, 0x177) || in(0x218, 0x21B)) {
    return point | 1;
  }
  if (in(0x139, 0x148) || in(0x179, 0x17E)) return point + (point & 1);
  return point == 0x3C2 ? 0x3C3 : point;  // The sigma that ends a word.
}

}  // namespace

bool take_space(std::string_view& text) {
  if (text.empty()) return false;
  if (is_ascii(text.front())) return is_ascii_space(text.front()) && take(text, text.front());
  return std::any_of(std::begin(kWideSpaces), std::end(kWideSpaces),
                     [&](std::string_view space) { return take(text, space); });
}

std::string_view trim(std::string_view text) {
  while (take_space(text) || drop_last_space(text)) continue;
  return text;
}

bool is_digits(std::string_view text) {
  return !take_while(text, is_digit).empty() && text.empty();
}

bool equals_in_any_case(std::string_view text, std::string_view lower) {
  return std::equal(text.begin(), text.end(), lower.begin(), lower.end(),
                    [](char a, char b) { return ascii_lower(a) == b; });
}

std::string fold_case(std::string_view text) {
  std::string folded;
  while (!text.empty()) {
    if (take_space(text)) {
      if (folded.empty() || folded.back() != ' ') folded += ' ';
    } else if (character_size(text) == 2) {
      const unsigned point = lower_case((text[0] & 0x1FU) << 6 | (text[1] & 0x3FU));
      folded += {static_cast<char>(0xC0 | point >> 6), static_cast<char>(0x80 | (point & 0x3F))};
      text.remove_prefix(2);
    } else {
      folded += ascii_lower(text.front());
      text.remove_prefix(1);
    }
  }
  return folded;
}

bool is_na(std::string_view trimmed) {
  static constexpr std::string_view kWords[] = {"NA",   "N/A",  "n/a",  "NaN",  "nan",
                                                "-NaN", "-nan", "NULL", "null", "None",
                                                "<NA>", "#NA",  "#N/A"};
  return trimmed.size() <= 4 &&
         std::find(std::begin(kWords), std::end(kWords), trimmed) != std::end(kWords);
}

bool marks_missing(std::string_view trimmed) {
  static constexpr std::string_view kWords[] = {"na",
                                                "n/a",
                                                "n.a.",
                                                "nan",
                                                "-nan",
                                                "nat",
                                                "null",
                                                "none",
                                                "<na>",
                                                "#na",
                                                "#n/a",
                                                "\\n",
                                                "missing",
                                                "unknown",
                                                "#div/0!",
                                                "#value!",
                                                "#num!",
                                                "#ref!",
                                                "#null!",
                                                "\xE2\x80\x93",
                                                "\xE2\x80\x94",
                                                "0000-00-00",
                                                "0000-00-00 00:00:00"};
  if (trimmed.empty() || trimmed.find_first_not_of("?-.*"sv) == std::string_view::npos) {
    return trimmed.size() <= 3;
  }
  return std::any_of(std::begin(kWords), std::end(kWords),
                     [&](std::string_view word) { return equals_in_any_case(trimmed, word); });
}

bool is_utf8(std::string_view text) {
  for (take_while(text, is_ascii); !text.empty(); take_while(text, is_ascii)) {
    const std::size_t size = character_size(text);
    if (size == 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

std::string escape_invalid(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const std::size_t size = character_size(text);
    const auto byte = static_cast<unsigned char>(text.front());
    escaped += text.substr(0, size);
    if (size == 0)
      escaped += {'\\', 'x', "0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return escaped;
}

std::string quote(std::string_view text) {
  constexpr std::size_t kMostShown = 60;
  std::size_t size = std::min(text.size(), kMostShown);
  while (size < text.size() && size > 0 && (text[size] & 0xC0) == 0x80) --size;
  std::string shown = escape_invalid(text.substr(0, size));
  std::replace(shown.begin(), shown.end(), '\0', ' ');  // It would end a C string.
  return "'" + shown + (size < text.size() ? "...'" : "'");
}

std::uint64_t hash_text(std::string_view text) {
  const auto mix = [](std::uint64_t hash, std::uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 32;
  };
  const char* bytes = text.data();
  const std::size_t size = text.size();
  std::uint64_t hash = size * 0xC2B2AE3D27D4EB4F;
  std::uint64_t last = 0;
  if (size >= 8) {
    for (std::size_t at = 0; at + 8 < size; at += 8) {
      hash = mix(hash, read_unaligned<std::uint64_t>(bytes + at));
    }
    last = read_unaligned<std::uint64_t>(bytes + size - 8);
  } else if (size >= 4) {
    last = std::uint64_t{read_unaligned<std::uint32_t>(bytes + size - 4)} << 32 |
           read_unaligned<std::uint32_t>(bytes);
  } else if (size > 0) {
    last = (bytes[0] & 0xFFU) << 16 | (bytes[size / 2] & 0xFFU) << 8 | (bytes[size - 1] & 0xFFU);
  }
  return mix(mix(hash, last), 0);
}

}  // namespace bagwood
