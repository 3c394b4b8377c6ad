// Whole files. Every failure is a std::filesystem::filesystem_error.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "base/native.hpp"

namespace bagwood {

/// Bytes in memory that is aligned to a cache line.
struct Contents {
  std::shared_ptr<const void> memory;
  std::size_t size = 0;
};

/// It stays the file that was opened, whatever is renamed over it.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path) : file_(path, File::Opening::read) {}

  /// Up to `most` bytes.
  std::string start(std::size_t most) const;

  Contents read() const;
  Contents map() const;

 private:
  File file_;
};

/// Writes a new file beside the one that `path` leads to, with that one's owner, group and
/// permissions, and renames it over that.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace bagwood
