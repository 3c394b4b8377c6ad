#ifdef _WIN32

#include <windows.h>

#include <utility>
#include <vector>

#include "base/native.hpp"
#include "base/system.hpp"

namespace bagwood {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestTransfer = 1 << 24;  // Network shares refuse much more at once.

/// The error has the nearest errno, so that callers test it in the same way on every system.
void check(bool succeeded, const char* what, const fs::path& path) {
  if (succeeded) return;
  const auto nearest = std::system_category().default_error_condition(GetLastError());
  throw fs::filesystem_error(what, path, {nearest.value(), nearest.category()});
}

HANDLE as_handle(std::intptr_t number) { return reinterpret_cast<HANDLE>(number); }

bool copy_security(const fs::path& source, const fs::path& target, SECURITY_INFORMATION parts) {
  DWORD size = 0;
  GetFileSecurityW(source.c_str(), parts, nullptr, 0, &size);
  std::vector<char> descriptor(size);
  return GetFileSecurityW(source.c_str(), parts, descriptor.data(), size, &size) &&
         SetFileSecurityW(target.c_str(), parts, descriptor.data());
}

bool move(const fs::path& source, const fs::path& target) {
  return MoveFileExW(source.c_str(), target.c_str(),
                     MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
}

}  // namespace

int cores_in_affinity() {
  DWORD_PTR own = 0;
  DWORD_PTR all = 0;
  // A mask covers one group of at most 64 processors, and says nothing unless it leaves some out.
  const bool is_confined = GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own != all;
  return is_confined ? __builtin_popcountll(own) : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

std::int64_t native_memory_limit() {
  MEMORYSTATUSEX machine{};
  machine.dwLength = sizeof machine;
  GlobalMemoryStatusEx(&machine);
  // A container's limits are those of a job. They stay 0 where there are none.
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job{};
  QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &job, sizeof job, nullptr);
  return tighter<std::int64_t>(machine.ullTotalPhys,
                               tighter<std::int64_t>(job.ProcessMemoryLimit, job.JobMemoryLimit));
}

void ask_for_huge_pages(void* /*memory*/, std::size_t /*bytes*/) {}

bool has_address_limit() { return false; }

bool has_room_for_thread() { return true; }

/// Nobody else can open a new file while it is written, since it is not shared.
File::File(fs::path path, Opening opening) : path_(std::move(path)) {
  const bool reads = opening == Opening::read;
  const HANDLE handle =
      CreateFileW(path_.c_str(), reads ? GENERIC_READ : GENERIC_WRITE,
                  reads ? FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE : 0, nullptr,
                  reads ? OPEN_EXISTING : CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr);
  check(handle != INVALID_HANDLE_VALUE, reads ? "Cannot open" : "Cannot create", path_);
  handle_ = reinterpret_cast<std::intptr_t>(handle);
}

File::~File() { CloseHandle(as_handle(handle_)); }

std::size_t File::size() const {
  LARGE_INTEGER size{};
  check(GetFileSizeEx(as_handle(handle_), &size), "Cannot read", path_);
  return size.QuadPart;
}

std::size_t File::read(void* memory, std::size_t most) const {
  check(SetFilePointerEx(as_handle(handle_), {}, nullptr, FILE_BEGIN), "Cannot read", path_);
  std::size_t done = 0;
  for (DWORD size = 1; size > 0 && done < most; done += size) {
    check(ReadFile(as_handle(handle_), static_cast<char*>(memory) + done,
                   std::min(most - done, kLongestTransfer), &size, nullptr),
          "Cannot read", path_);
  }
  return done;
}

std::shared_ptr<const void> File::map(std::size_t size) const {
  const std::unique_ptr<void, decltype(&CloseHandle)> mapping(
      CreateFileMappingW(as_handle(handle_), nullptr, PAGE_READONLY, 0, 0, nullptr), CloseHandle);
  check(mapping != nullptr, "Cannot map", path_);
  const void* memory = MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, size);
  check(memory != nullptr, "Cannot map", path_);
  return {memory, UnmapViewOfFile};
}

/// Giving a file away takes a privilege, and some file systems have no access lists at all.
void File::copy_access_from(const fs::path& other) const {
  copy_security(other, path_, DACL_SECURITY_INFORMATION);
  copy_security(other, path_, OWNER_SECURITY_INFORMATION | GROUP_SECURITY_INFORMATION);
}

void File::write(std::string_view bytes) const {
  for (DWORD size = 0; !bytes.empty(); bytes.remove_prefix(size)) {
    check(WriteFile(as_handle(handle_), bytes.data(), std::min(bytes.size(), kLongestTransfer),
                    &size, nullptr),
          "Cannot write", path_);
  }
  check(FlushFileBuffers(as_handle(handle_)), "Cannot write", path_);
}

void rename_over(const fs::path& draft, const fs::path& target) {
  if (move(draft, target)) return;
  // Windows does not replace a file that is open or mapped, but lets it be moved aside.
  const fs::path aside = fs::path(draft) += ".earlier";
  check(move(target, aside), "Cannot replace", target);
  if (!move(draft, target)) {
    const DWORD cause = GetLastError();
    move(aside, target);
    SetLastError(cause);
    check(false, "Cannot replace", target);
  }
  SetFileAttributesW(aside.c_str(), FILE_ATTRIBUTE_NORMAL);
  CloseHandle(CreateFileW(aside.c_str(), DELETE,
                          FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                          OPEN_EXISTING, FILE_FLAG_DELETE_ON_CLOSE, nullptr));
}

}  // namespace bagwood

#endif
