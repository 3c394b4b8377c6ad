// One Execution for a search that is made of many short calls.
#pragma once

#include <chrono>
#include <cstddef>

#include "bagwood/execution.hpp"

namespace bagwood {

/// A call reports progress only once it has run for a while, so short calls never would.
class Progress {
 public:
  explicit Progress(const Execution& caller)
      : caller_(caller), inner_{caller.threads, [this](std::size_t grown) { report(grown); }} {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// For the calls. What they report is added to the trees of the calls before.
  const Execution& execution() const { return inner_; }

  /// Between calls: counts the trees of the last, and reports if that is due. It may throw.
  void add(std::size_t trees) {
    trees_ += trees;
    if (Clock::now() - last_report_ >= std::chrono::milliseconds(100)) report(0);
  }

 private:
  using Clock = std::chrono::steady_clock;

  void report(std::size_t grown) {
    if (caller_.progress) caller_.progress(trees_ + grown);
    last_report_ = Clock::now();
  }

  const Execution& caller_;
  Execution inner_;
  std::size_t trees_ = 0;
  Clock::time_point last_report_ = Clock::now();
};

}  // namespace bagwood
