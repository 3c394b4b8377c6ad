// What differs between operating systems. native_posix.cpp and native_windows.cpp each define all
// of it, and also has_address_limit() and has_room_for_thread() from system.hpp.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

namespace bagwood {

/// The lower of two limits, where 0 is no limit.
template <class T>
T tighter(T a, T b) {
  return a > 0 && (b <= 0 || a < b) ? a : std::max<T>(b, 0);
}

/// The logical processors that the process may be scheduled on.
int cores_in_affinity();

/// The machine's memory in bytes, or the process's own limit if that is lower.
std::int64_t native_memory_limit();

/// A hint, which a system may ignore.
void ask_for_huge_pages(void* memory, std::size_t bytes);

/// An open file. It stays the file that was opened, whatever is renamed over it, and child
/// processes do not inherit it. Every failure is a std::filesystem::filesystem_error.
class File {
 public:
  enum class Opening : std::uint8_t {
    read,
    create,          ///< For writing. No file may have the name yet.
    create_private,  ///< Likewise, but nobody else may open it until copy_access_from().
  };

  File(std::filesystem::path path, Opening opening);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  std::size_t size() const;

  /// Reads from the start of the file, up to `most` bytes, and returns how many there were.
  std::size_t read(void* memory, std::size_t most) const;

  /// A read-only view that processes share, and that outlives this object. `size` is not 0.
  std::shared_ptr<const void> map(std::size_t size) const;

  /// Gives this file the owner, group and permissions of another, as far as the process may.
  /// Nobody but the process's own user gains access that the other file denies.
  void copy_access_from(const std::filesystem::path& other) const;

  /// Returns once the bytes are on the disk.
  void write(std::string_view bytes) const;

 private:
  std::filesystem::path path_;
  std::intptr_t handle_;
};

/// Renames `draft` over `target`, which other processes may have open or mapped.
void rename_over(const std::filesystem::path& draft, const std::filesystem::path& target);

}  // namespace bagwood
