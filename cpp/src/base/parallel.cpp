#include "base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/system.hpp"

namespace bagwood {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kReportEvery{100};

/// Unwinds a thread whose work is no longer wanted.
struct Stopped : std::exception {};

}  // namespace

struct Worker::Shared {
  Shared(std::size_t task_count, const Execution& how) : tasks(task_count), execution(how) {}

  template <class Step>
  void guard(const Step& step) {
    try {
      step();
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (!error) error = std::current_exception();
      failed = true;
    }
  }

  const std::size_t tasks;
  const Execution& execution;
  std::atomic<std::size_t> next_task{0};
  std::atomic<std::size_t> trees_grown{0};
  std::atomic<std::size_t> started_helpers{0};
  std::atomic<bool> failed{false};
  std::atomic<bool> may_work{false};
  Clock::time_point next_report = Clock::now() + kReportEvery;

  std::mutex mutex;
  std::condition_variable helper_finished;
  std::size_t finished_helpers = 0;
  std::exception_ptr error;
};

bool Worker::next(std::size_t& task) {
  check();
  task = shared_.next_task++;
  return task < shared_.tasks;
}

void Worker::check() {
  if (shared_.failed) throw Stopped();
  if (is_caller_ && shared_.execution.progress && Clock::now() >= shared_.next_report) {
    shared_.execution.progress(shared_.trees_grown);
    shared_.next_report = Clock::now() + kReportEvery;
  }
}

void Worker::tree_grown() { ++shared_.trees_grown; }

std::size_t threads_for(double nanoseconds, const Execution& execution) {
  constexpr double kWorthAThread = 70e3;  // About twice what it takes to start one.
  const double useful = nanoseconds / kWorthAThread;
  if (useful < 2) return 1;
  return static_cast<std::size_t>(std::min<double>(useful, count_threads(execution.threads)));
}

int count_threads(int threads) {
  return threads > 0 ? threads : std::max(available_threads() + std::min(threads + 1, 0), 1);
}

void run_parallel(std::size_t tasks, std::size_t threads, const Execution& execution,
                  const std::function<void(Worker&)>& work) {
  Worker::Shared shared(tasks, execution);
  const std::size_t wanted = std::min(threads, tasks);
  // Under a limit, threads start one at a time, and none takes memory that the next needs to start.
  const bool is_limited = wanted > 1 && has_address_limit();
  const auto help = [&] {
    // The runtime may allocate a thread's exception state on first use, and aborts if it cannot.
    // Use it now, so that running out of memory later can be thrown.
    [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
    ++shared.started_helpers;
    while (is_limited && !shared.may_work) std::this_thread::yield();
    Worker worker(shared, false);
    shared.guard([&] { work(worker); });
    const std::lock_guard lock(shared.mutex);
    ++shared.finished_helpers;
    shared.helper_finished.notify_one();
  };

  std::vector<std::thread> helpers;
  try {
    while (helpers.size() + 1 < wanted && (!is_limited || has_room_for_thread())) {
      helpers.emplace_back(help);
      while (is_limited && shared.started_helpers < helpers.size()) std::this_thread::yield();
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The system has no more threads to give. Those that started do all the work.
  }
  shared.may_work = true;

  Worker caller(shared, true);
  shared.guard([&] { work(caller); });
  const auto all_finished = [&] {
    std::unique_lock lock(shared.mutex);
    return shared.helper_finished.wait_for(
        lock, kReportEvery, [&] { return shared.finished_helpers == helpers.size(); });
  };
  while (!all_finished()) shared.guard([&] { caller.check(); });
  for (std::thread& helper : helpers) helper.join();
  if (shared.error) std::rethrow_exception(shared.error);
}

}  // namespace bagwood
