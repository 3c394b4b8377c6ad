#include "base/system.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <new>
#include <string_view>
#include <thread>

#ifdef __linux__
#include <sched.h>
#include <sys/mman.h>
#endif

#include "bagwood/error.hpp"
#include "bagwood/execution.hpp"
#include "base/bits.hpp"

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
int tighter(int a, int b) { return a > 0 && (b <= 0 || a < b) ? a : std::max(b, 0); }

int quota_in(const std::string& folder) {
  long long quota = 0;  // Stays 0 on version 2's "max", and is -1 for none in version 1.
  long long period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<int>(divide_up(quota, period)) : 0;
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

int cgroup_cpu_quota(const std::string& root) {
  int cpus = 0;
  std::ifstream memberships(root + "/proc/self/cgroup");
  // A line is "id:controllers:path", with no controllers in version 2.
  for (std::string id, controllers, path; std::getline(memberships, id, ':') &&
                                          std::getline(memberships, controllers, ':') &&
                                          std::getline(memberships, path);) {
    const bool limits_cpu = ("," + controllers + ",").find(",cpu,") != std::string::npos;
    if (!controllers.empty() && !limits_cpu) continue;
    const std::string mount = root + (limits_cpu ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup");
    // Every ancestor's quota applies, and a container sees its own at the top of the mount.
    for (auto end = path.size(); end != std::string::npos; end = path.rfind('/')) {
      path.resize(end);
      cpus = tighter(cpus, quota_in(mount + path));
    }
  }
  return cpus;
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

}  // namespace bagwood
