// Sharing numbered tasks among threads. The threads last for one call, so fork() is safe.
#pragma once

#include <cstddef>
#include <functional>

#include "bagwood/execution.hpp"

namespace bagwood {

/// One thread's view of the tasks.
class Worker {
 public:
  struct Shared;

  Worker(Shared& shared, bool is_caller) : shared_(shared), is_caller_(is_caller) {}

  /// Takes a task that no thread has had; false when none is left.
  bool next(std::size_t& task);

  /// Reports progress when it is due, and throws if the call has failed or been cancelled. Long
  /// tasks call it every few milliseconds.
  void check();

  /// Counts toward the figure that Execution::progress receives.
  void tree_grown();

 private:
  Shared& shared_;
  bool is_caller_;
};

/// The threads worth starting for a job of about `nanoseconds`, within the caller's limit.
std::size_t threads_for(double nanoseconds, const Execution& execution);

/// Runs `work` on up to `threads` threads, the caller's among them. The first exception stops the
/// others at their next check, and is thrown here.
void run_parallel(std::size_t tasks, std::size_t threads, const Execution& execution,
                  const std::function<void(Worker&)>& work);

}  // namespace bagwood
