// Writing and reading the numbers, texts and arrays that files are made of.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "bagwood/error.hpp"
#include "base/bits.hpp"
#include "base/check.hpp"

namespace bagwood {

inline void expect(bool holds, const char* otherwise) {
  require<FormatError>(holds, "The model is damaged: ", otherwise);
}

struct Writer {
  template <class T>
  void put(const T& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  void count(std::uint64_t number) { put(number); }

  void text(std::string_view value) {
    count(value.size());
    bytes.append(value);
  }

  void texts(const std::vector<std::string>& values) {
    count(values.size());
    for (const std::string& value : values) text(value);
  }

  template <class T>
  void array(const std::vector<T>& values) {
    text({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
  }

  std::string bytes;
};

/// Never reads past the end, and never gives a count beyond the bytes that are left.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::size_t left() const { return rest_.size(); }
  const char* position() const { return rest_.data(); }

  std::string_view skip(std::size_t size) {
    expect(size <= left(), "it ends early");
    const std::string_view skipped = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return skipped;
  }

  template <class T>
  T take() {
    const char* start = position();
    skip(sizeof(T));
    return read_unaligned<T>(start);
  }

  /// Of things that take at least `least_bytes` each.
  std::size_t count(std::size_t least_bytes = 8) {
    const auto number = take<std::uint64_t>();
    expect(number <= left() / least_bytes, "it ends early");
    return number;
  }

  std::string_view text() { return skip(count(1)); }

  std::vector<std::string> texts() {
    std::vector<std::string> values(count());
    for (std::string& value : values) value = text();
    return values;
  }

  template <class T>
  std::vector<T> array() {
    const std::string_view bytes = text();
    std::vector<T> values(bytes.size() / sizeof(T));
    std::copy_n(bytes.begin(), values.size() * sizeof(T), reinterpret_cast<char*>(values.data()));
    return values;
  }

 private:
  std::string_view rest_;
};

}  // namespace bagwood
