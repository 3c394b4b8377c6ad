#include "base/files.hpp"

#include <random>
#include <system_error>

#include "base/system.hpp"

namespace bagwood {
namespace {

namespace fs = std::filesystem;

/// Follows symbolic links, even to a file that does not exist yet. They must not form a loop.
fs::path destination_of(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

void write_and_rename(const fs::path& path, std::string_view bytes) {
  const fs::file_status earlier = fs::status(path);  // It throws on a loop of links.
  const bool replaces = fs::exists(earlier);
  if (replaces && !fs::is_regular_file(earlier)) {
    const auto cause =
        fs::is_directory(earlier) ? std::errc::is_a_directory : std::errc::invalid_argument;
    throw fs::filesystem_error("Cannot replace", path, std::make_error_code(cause));
  }

  const fs::path target = destination_of(fs::absolute(path));
  std::random_device random;
  const fs::path draft =
      target.parent_path() / (".bagwood-" + std::to_string(random()) + std::to_string(random()));
  auto file = std::make_unique<File>(
      draft, replaces ? File::Opening::create_private : File::Opening::create);
  try {
    if (replaces) file->copy_access_from(target);
    file->write(bytes);
    file.reset();
    rename_over(draft, target);
  } catch (...) {
    file.reset();
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace

std::string InputFile::start(std::size_t most) const {
  std::string bytes(most, '\0');
  bytes.resize(file_.read(bytes.data(), most));
  return bytes;
}

Contents InputFile::read() const {
  const std::size_t size = file_.size();
  const std::shared_ptr<void> memory = allocate(size);
  return {memory, file_.read(memory.get(), size)};
}

Contents InputFile::map() const {
  const std::size_t size = file_.size();
  return size == 0 ? read() : Contents{file_.map(size), size};
}

void replace_file(const fs::path& path, std::string_view bytes) {
  try {
    write_and_rename(path, bytes);
  } catch (const fs::filesystem_error& error) {  // The caller knows nothing of the draft's name.
    throw fs::filesystem_error("Cannot save", path, error.code());
  }
}

}  // namespace bagwood
