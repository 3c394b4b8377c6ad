#ifndef _WIN32

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/limits.h>
#include <sys/xattr.h>
#endif

#include <cerrno>
#include <string>
#include <thread>
#include <utility>

#include "base/native.hpp"
#include "base/system.hpp"

namespace bagwood {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestTransfer = 1 << 30;  // macOS refuses more than 2^31 - 1 bytes.

void check(bool succeeded, const char* what, const fs::path& path) {
  if (succeeded) return;
  const std::error_code code(errno, std::generic_category());
  throw fs::filesystem_error(what, path, code);
}

/// Repeats a call that a signal interrupts.
template <class Call>
auto uninterrupted(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

/// 0 if there is none.
std::int64_t own_limit(decltype(RLIMIT_AS) resource) {
  rlimit own{};
  const bool is_set = getrlimit(resource, &own) == 0 && own.rlim_cur != RLIM_INFINITY;
  return is_set ? static_cast<std::int64_t>(own.rlim_cur) : 0;
}

/// Replaces the access control list that a new file inherits from its folder.
bool copy_access_list([[maybe_unused]] const fs::path& source, [[maybe_unused]] int target) {
#ifdef __linux__
  constexpr const char* kName = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(source.c_str(), kName, list.data(), list.size());
  if (size >= 0) return fsetxattr(target, kName, list.data(), size, 0) == 0;
  fremovexattr(target, kName);
#endif
  return true;
}

}  // namespace

int cores_in_affinity() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

std::int64_t native_memory_limit() {
  return tighter<std::int64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                               tighter(own_limit(RLIMIT_AS), own_limit(RLIMIT_DATA)));
}

void ask_for_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  madvise(memory, bytes, MADV_HUGEPAGE);
#endif
}

bool has_address_limit() { return own_limit(RLIMIT_AS) > 0 || own_limit(RLIMIT_DATA) > 0; }

bool has_room_for_thread() {
  const std::size_t bytes = std::max<std::int64_t>(own_limit(RLIMIT_STACK), 8 << 20) + (2 << 20);
  void* room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return room != MAP_FAILED && munmap(room, bytes) == 0;
}

File::File(fs::path path, Opening opening) : path_(std::move(path)) {
  const int flags = opening == Opening::read ? O_RDONLY : O_WRONLY | O_CREAT | O_EXCL;
  const mode_t mode = opening == Opening::create_private ? 0600 : 0666;
  handle_ = uninterrupted([&] { return open(path_.c_str(), flags | O_CLOEXEC, mode); });
  check(handle_ >= 0, opening == Opening::read ? "Cannot open" : "Cannot create", path_);
}

File::~File() { close(handle_); }

std::size_t File::size() const {
  struct stat status{};
  check(fstat(handle_, &status) == 0, "Cannot read", path_);
  return status.st_size;
}

std::size_t File::read(void* memory, std::size_t most) const {
  std::size_t done = 0;
  for (ssize_t size = 1; size > 0 && done < most; done += size) {
    size = uninterrupted([&] {
      return pread(handle_, static_cast<char*>(memory) + done,
                   std::min(most - done, kLongestTransfer), done);
    });
    check(size >= 0, "Cannot read", path_);
  }
  return done;
}

std::shared_ptr<const void> File::map(std::size_t size) const {
  void* memory = mmap(nullptr, size, PROT_READ, MAP_SHARED, handle_, 0);
  check(memory != MAP_FAILED, "Cannot map", path_);
  return {memory, [size](void* address) { munmap(address, size); }};
}

void File::copy_access_from(const fs::path& other) const {
  struct stat status{};
  check(stat(other.c_str(), &status) == 0, "Cannot replace", other);
  // Only root may give a file away, but a member of its group may keep that.
  const bool keeps_group =
      fchown(handle_, status.st_uid, status.st_gid) == 0 || fchown(handle_, -1, status.st_gid) == 0;
  mode_t mode = status.st_mode & 0777;
  // Otherwise the group's bits would apply to other people, who may have only what everybody had.
  if (!keeps_group || !copy_access_list(other, handle_)) mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
  check(fchmod(handle_, mode) == 0, "Cannot replace", other);
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t size = uninterrupted(
        [&] { return ::write(handle_, bytes.data(), std::min(bytes.size(), kLongestTransfer)); });
    check(size > 0, "Cannot write", path_);
    bytes.remove_prefix(size);
  }
  check(fsync(handle_) == 0, "Cannot write", path_);
}

void rename_over(const fs::path& draft, const fs::path& target) { fs::rename(draft, target); }

}  // namespace bagwood

#endif
