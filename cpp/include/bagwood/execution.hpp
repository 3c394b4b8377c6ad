// How a call runs. Nothing here changes a result.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace bagwood {

/// The threads that a call may use, and a way to watch or cancel it.
struct Execution {
  /// 0 or -1: every core that the process may use. -2: all but one, and so on.
  int threads = 0;

  /// Called on the calling thread, about ten times a second, with the number of trees grown so
  /// far (0 outside training). To cancel the call, throw: the exception reaches the caller.
  std::function<void(std::size_t trees_grown)> progress;
};

/// The cores left by the affinity mask, the cgroup's CPU quota and OMP_NUM_THREADS.
int available_threads();

/// The most threads that a call starts, for a value of Execution::threads.
int count_threads(int threads);

/// Throws TooLarge if `bytes` are more than the machine, the cgroups or the process's own limit
/// allow. `what` is the start of the message.
void require_memory(double bytes, const std::string& what);

/// The kernels in use: "avx2" or "baseline". BAGWOOD_ISA=baseline forces the latter.
const char* instruction_set();

}  // namespace bagwood
