// What the CPU and the operating system offer this process. Files are in files.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace bagwood {

enum class InstructionSet : std::uint8_t { baseline, avx2 };

/// The best that the build and the CPU support, or the lower one that BAGWOOD_ISA names.
InstructionSet chosen_instruction_set();

/// The CPUs that the quotas of the process's cgroups allow, rounded up; 0 if none is set.
/// `root` is put before /proc and /sys.
int cgroup_cpu_quota(const std::string& root = "");

/// The least of those cgroups' limits on memory, in bytes; 0 if none is set.
std::int64_t cgroup_memory_limit(const std::string& root = "");

/// Whether the process has a limit on its address space or data, so that a small allocation can
/// fail.
bool has_address_limit();

/// Whether that limit leaves room for one more thread's stack and thread-local data.
bool has_room_for_thread();

inline constexpr std::size_t kHugePage = std::size_t{2} << 20;

/// Uninitialised memory, aligned to a cache line. From kHugePage up it asks for huge pages, which
/// spare deep trees and long columns most of their page faults and TLB misses.
std::shared_ptr<void> allocate(std::size_t bytes);

}  // namespace bagwood
