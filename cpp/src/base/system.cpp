#include "base/system.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <new>
#include <string_view>
#include <thread>

#ifdef _WIN32
#include <io.h>
#else
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include "bagwood/error.hpp"
#include "bagwood/execution.hpp"
#include "base/bits.hpp"
#include "base/check.hpp"

namespace bagwood {
namespace {

bool supports_avx2() {
#ifdef BAGWOOD_HAS_AVX2
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
#else
  return false;
#endif
}

int cores_in_affinity() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

/// The lower of two limits, where 0 is no limit.
template <class T>
T tighter(T a, T b) {
  return a > 0 && (b <= 0 || a < b) ? a : std::max<T>(b, 0);
}

int quota_in(const std::string& folder) {
  long long quota = 0;  // Stays 0 on version 2's "max", and is -1 for none in version 1.
  long long period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<int>(divide_up(quota, period)) : 0;
}

std::int64_t memory_limit_in(const std::string& folder) {
  std::int64_t bytes = 0;  // Stays 0 on version 2's "max".
  if (!(std::ifstream(folder + "/memory.max") >> bytes)) {
    std::ifstream(folder + "/memory.limit_in_bytes") >> bytes;
  }
  return bytes;
}

template <class T>
T tightest_in_cgroups(const std::string& root, const std::string& controller,
                      T (*limit_in)(const std::string& folder)) {
  T limit = 0;
  std::ifstream memberships(root + "/proc/self/cgroup");
  // A line is "id:controllers:path", with no controllers in version 2.
  for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, path);) {
    const bool is_named =
        ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
    if (!controllers.empty() && !is_named) continue;
    const std::string mount = root + "/sys/fs/cgroup/" + (is_named ? controller : "");
    // Every ancestor's limit applies, and a container sees its own at the top of the mount.
    for (auto end = path.size(); end != std::string::npos; end = path.rfind('/')) {
      path.resize(end);
      limit = tighter(limit, limit_in(mount + path));
    }
  }
  return limit;
}

#ifndef _WIN32
/// 0 if there is none.
std::int64_t own_limit(decltype(RLIMIT_AS) resource) {
  rlimit own{};
  const bool is_set = getrlimit(resource, &own) == 0 && own.rlim_cur != RLIM_INFINITY;
  return is_set ? static_cast<std::int64_t>(own.rlim_cur) : 0;
}
#endif

std::int64_t memory_limit() {
  std::int64_t limit = cgroup_memory_limit();
#ifndef _WIN32
  limit = tighter<std::int64_t>(limit, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  limit = tighter(tighter(limit, own_limit(RLIMIT_AS)), own_limit(RLIMIT_DATA));
#endif
  return limit;
}

}  // namespace

InstructionSet chosen_instruction_set() {
  const char* variable = std::getenv("BAGWOOD_ISA");
  const std::string_view wanted = variable != nullptr ? variable : "";
  if (wanted == "baseline") return InstructionSet::baseline;
  if (!wanted.empty() && wanted != "avx2") {
    throw InvalidOption("BAGWOOD_ISA must be 'baseline' or 'avx2', got '" + std::string(wanted) +
                        "'");
  }
  return supports_avx2() ? InstructionSet::avx2 : InstructionSet::baseline;
}

const char* instruction_set() {
  return chosen_instruction_set() == InstructionSet::avx2 ? "avx2" : "baseline";
}

int cgroup_cpu_quota(const std::string& root) { return tightest_in_cgroups(root, "cpu", quota_in); }

std::int64_t cgroup_memory_limit(const std::string& root) {
  return tightest_in_cgroups(root, "memory", memory_limit_in);
}

void require_memory(double bytes, const std::string& what) {
  constexpr double kMebibyte = 1 << 20;
  if (bytes < 64 * kMebibyte) return;  // Not worth reading the limits.
  const auto limit = static_cast<double>(memory_limit());
  require<TooLarge>(limit == 0 || bytes <= limit, what, " would take about ",
                    std::round(bytes / kMebibyte), " MiB, but this process may use ",
                    std::round(limit / kMebibyte), " MiB");
}

int available_threads() {
  static const int quota = cgroup_cpu_quota();
  const char* variable = std::getenv("OMP_NUM_THREADS");
  const int wanted = variable != nullptr ? static_cast<int>(std::strtol(variable, nullptr, 10)) : 0;
  return std::max(1, tighter(tighter(cores_in_affinity(), quota), wanted));
}

std::shared_ptr<void> allocate(std::size_t bytes) {
  const bool huge = bytes >= kHugePage;
  const std::align_val_t alignment{huge ? kHugePage : 64};
  void* memory = ::operator new(bytes, alignment);
#ifdef __linux__
  if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return {memory, [alignment](void* address) { ::operator delete(address, alignment); }};
}

#ifdef _WIN32

bool has_address_limit() { return false; }

bool has_room_for_thread() { return true; }

std::FILE* open_file(const std::filesystem::path& path, const char* mode) {
  return _wfopen(path.c_str(), std::filesystem::path(mode).c_str());
}

std::size_t file_size(std::FILE* file) { return std::max(_filelengthi64(_fileno(file)), 0LL); }

bool write_to_disk(std::FILE* file) { return _commit(_fileno(file)) == 0; }

std::shared_ptr<const void> map_file(std::FILE* /*file*/, std::size_t /*size*/) {
  errno = ENOSYS;
  return nullptr;
}

#else

bool has_address_limit() { return own_limit(RLIMIT_AS) > 0 || own_limit(RLIMIT_DATA) > 0; }

bool has_room_for_thread() {
  const std::size_t bytes = std::max<std::int64_t>(own_limit(RLIMIT_STACK), 8 << 20) + (2 << 20);
  void* room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return room != MAP_FAILED && munmap(room, bytes) == 0;
}

std::FILE* open_file(const std::filesystem::path& path, const char* mode) {
  return std::fopen(path.c_str(), mode);
}

std::size_t file_size(std::FILE* file) {
  struct stat status{};
  return fstat(fileno(file), &status) == 0 ? status.st_size : 0;
}

bool write_to_disk(std::FILE* file) { return fsync(fileno(file)) == 0; }

std::shared_ptr<const void> map_file(std::FILE* file, std::size_t size) {
  void* memory = mmap(nullptr, size, PROT_READ, MAP_SHARED, fileno(file), 0);
  if (memory == MAP_FAILED) return nullptr;
  return {memory, [size](void* address) { munmap(address, size); }};
}

#endif

}  // namespace bagwood
