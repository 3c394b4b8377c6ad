// Sharing the process with Python: the GIL, signals, and the limit that threadpoolctl sets.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "bindings.hpp"
#include "tuning.hpp"

namespace bagwood::python {
namespace {

std::atomic<int> thread_limit{0};  ///< 0 for none.

thread_local PyThreadState* released_state = nullptr;  ///< Null while the thread has the GIL.

/// Once Python has begun to exit, it ends any other thread that asks for the GIL, by unwinding its
/// stack. C++ cannot survive that, so the thread sleeps here until the process is gone, as Python
/// itself arranges from 3.14 on. `call` uses only the C API, and throws nothing.
template <class Call>
[[gnu::noinline]] void call_or_sleep_at_exit(const Call& call) {
  struct Sleeper {
    bool has_returned = false;
    ~Sleeper() {
      while (!has_returned) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } sleeper;
  call();
  sleeper.has_returned = true;
}

void release_gil() { released_state = PyEval_SaveThread(); }

void take_gil() {
  call_or_sleep_at_exit([] { PyEval_RestoreThread(std::exchange(released_state, nullptr)); });
}

/// Holds the GIL for a while, on a thread that may have released it.
class HeldGil {
 public:
  HeldGil() {
    if (was_released_) take_gil();
  }
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;
  ~HeldGil() {
    if (was_released_) release_gil();
  }

 private:
  bool was_released_ = released_state != nullptr;
};

void report(py::handle progress, std::size_t trees_grown) {
  const HeldGil held;
  call_or_sleep_at_exit([&] {
    if (PyErr_CheckSignals() != 0 || progress.is_none()) return;
    Py_XDECREF(PyObject_CallFunction(progress.ptr(), "n", static_cast<Py_ssize_t>(trees_grown)));
  });
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
}

/// A count that was asked for outright stands, as it does against OMP_NUM_THREADS.
int within_limit(int threads) {
  const int limit = thread_limit;
  return threads > 0 || limit == 0 ? threads : std::min(limit, count_threads(threads));
}

}  // namespace

// threadpoolctl finds the module by these two names, and calls them.

extern "C" PYBIND11_EXPORT int bagwood_get_threads() { return count_threads(within_limit(0)); }

extern "C" PYBIND11_EXPORT void bagwood_set_threads(int threads) {
  thread_limit = threads < available_threads() ? std::max(threads, 0) : 0;
}

ReleasedGil::ReleasedGil() { release_gil(); }

ReleasedGil::~ReleasedGil() { take_gil(); }

Execution interruptible(int threads, py::handle progress) {
  return {within_limit(threads), [progress](std::size_t trees) { report(progress, trees); }};
}

double call_for_number(py::handle function, py::handle argument) {
  const HeldGil held;
  double number = 0;
  call_or_sleep_at_exit([&] {
    PyObject* result = PyObject_CallOneArg(function.ptr(), argument.ptr());
    if (result != nullptr) number = PyFloat_AsDouble(result);
    Py_XDECREF(result);
  });
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  return number;
}

void register_threads(py::module_& module) {
  module.def("available_threads", &bagwood_get_threads,
             R"(The number of threads that a call uses by default.

It is the number of cores that are left by the process's affinity mask, its cgroup's CPU quota,
`OMP_NUM_THREADS` and `threadpoolctl.threadpool_limits`.

Examples
--------
>>> import bagwood
>>> bagwood.available_threads() >= 1
True
)");
}

}  // namespace bagwood::python
