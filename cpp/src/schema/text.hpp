// Small operations on UTF-8 text. None depends on the locale.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace bagwood {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

/// Removes `prefix` from the front of `text`, if it is there.
inline bool take(std::string_view& text, std::string_view prefix) {
  if (text.substr(0, prefix.size()) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline bool take(std::string_view& text, char prefix) {
  if (text.empty() || text.front() != prefix) return false;
  text.remove_prefix(1);
  return true;
}

/// Removes and returns the longest prefix whose bytes all pass the test.
template <class Test>
std::string_view take_while(std::string_view& text, const Test& test) {
  std::size_t size = 0;
  while (size < text.size() && test(text[size])) ++size;
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(size);
  return taken;
}

/// Removes one space of any kind from the front.
bool take_space(std::string_view& text);

/// Without the spaces of any kind at its ends.
std::string_view trim(std::string_view text);

/// Whether it is one or more ASCII digits.
bool is_digits(std::string_view text);

/// `lower` is in ASCII's lower case.
bool equals_in_any_case(std::string_view text, std::string_view lower);

/// In lower case, for the Latin, Greek and Cyrillic alphabets, and with each run of spaces as one.
std::string fold_case(std::string_view text);

/// Whether it is one of the words, such as "NA", that pandas' CSV reader takes as missing.
bool is_na(std::string_view trimmed);

/// Whether it stands for a missing value among numbers or times, as "NA", "?" and "-" do.
bool marks_missing(std::string_view trimmed);

bool is_utf8(std::string_view text);

/// With each byte that is not part of valid UTF-8 written as \xNN.
std::string escape_invalid(std::string_view text);

/// For a message: in quotes, valid UTF-8, and cut short if it is long.
std::string quote(std::string_view text);

/// The same on every platform.
std::uint64_t hash_text(std::string_view text);

}  // namespace bagwood
