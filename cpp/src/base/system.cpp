#include "base/system.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <new>
#include <string_view>

#include "bagwood/error.hpp"
#include "bagwood/execution.hpp"
#include "base/bits.hpp"
#include "base/check.hpp"
#include "base/native.hpp"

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
  const auto limit = static_cast<double>(tighter(cgroup_memory_limit(), native_memory_limit()));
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
  if (huge) ask_for_huge_pages(memory, bytes);
  return {memory, [alignment](void* address) { ::operator delete(address, alignment); }};
}

}  // namespace bagwood
