#include "base/files.hpp"

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

#include "base/system.hpp"

namespace bagwood {
namespace {

namespace fs = std::filesystem;

void check(bool succeeded, const char* what, const fs::path& path) {
  if (!succeeded) throw fs::filesystem_error(what, path, {errno, std::generic_category()});
}

}  // namespace

InputFile::InputFile(fs::path path)
    : path_(std::move(path)), file_(open_file(path_, "rb"), std::fclose) {
  check(file_ != nullptr, "Cannot open", path_);
}

std::size_t InputFile::read_into(void* memory, std::size_t most) {
  check(std::fseek(file_.get(), 0, SEEK_SET) == 0, "Cannot read", path_);
  const std::size_t size = std::fread(memory, 1, most, file_.get());
  check(std::ferror(file_.get()) == 0, "Cannot read", path_);
  return size;
}

std::string InputFile::start(std::size_t most) {
  std::string bytes(most, '\0');
  bytes.resize(read_into(bytes.data(), most));
  return bytes;
}

Contents InputFile::read() {
  const std::size_t size = file_size(file_.get());
  const std::shared_ptr<void> memory = allocate(size);
  return {memory, read_into(memory.get(), size)};
}

Contents InputFile::map() {
  const std::size_t size = file_size(file_.get());
  if (size == 0) return read();
  Contents contents{map_file(file_.get(), size), size};
  check(contents.memory != nullptr, "Cannot map", path_);
  return contents;
}

void replace_file(const fs::path& path, std::string_view bytes) {
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  const fs::file_status earlier = fs::status(target);
  errno = fs::is_directory(earlier) ? EISDIR : EINVAL;
  check(!fs::exists(earlier) || fs::is_regular_file(earlier), "Cannot replace", path);

  std::random_device random;
  const fs::path draft =
      target.parent_path() / (".bagwood-" + std::to_string(random()) + std::to_string(random()));
  FileHandle file(open_file(draft, "wbx"), std::fclose);
  check(file != nullptr, "Cannot create", path);
  try {
    if (fs::exists(earlier)) fs::permissions(draft, earlier.permissions());
    check(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
              std::fflush(file.get()) == 0 && write_to_disk(file.get()) &&
              std::fclose(file.release()) == 0,
          "Cannot write", path);
    fs::rename(draft, target);
  } catch (...) {
    file.reset();
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace bagwood
