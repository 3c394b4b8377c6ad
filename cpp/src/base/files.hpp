// Whole files. Every failure is a std::filesystem::filesystem_error.
#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace bagwood {

struct Contents {
  std::shared_ptr<const void> memory;
  std::size_t size = 0;
};

using FileHandle = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// It stays the file that was opened, whatever is renamed over it.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  /// Up to `most` bytes.
  std::string start(std::size_t most);

  Contents read();
  Contents map();

 private:
  std::size_t read_into(void* memory, std::size_t most);

  std::filesystem::path path_;
  FileHandle file_;
};

/// Writes a new file beside the one that `path` leads to, and renames it over that.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace bagwood
