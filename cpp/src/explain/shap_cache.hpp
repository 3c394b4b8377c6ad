// The unpacked trees that a forest keeps, since unpacking costs far more than explaining one row.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <vector>

#include "explain/shap_tree.hpp"

namespace bagwood {

/// An object that the first thread to make one sets for all. There is no lock, so a thread that is
/// cancelled or lost in a fork() holds up no other.
template <class T>
class SetOnce {
 public:
  SetOnce() = default;
  SetOnce(const SetOnce&) = delete;
  SetOnce& operator=(const SetOnce&) = delete;
  ~SetOnce() { delete get(); }

  const T* get() const { return object_.load(std::memory_order_acquire); }

  /// Takes the object, unless there is one already.
  bool offer(std::unique_ptr<const T>& object) {
    const T* none = nullptr;
    return object_.compare_exchange_strong(none, object.get()) && object.release() != nullptr;
  }

 private:
  std::atomic<const T*> object_{nullptr};
};

/// Threads may share it. Its trees never take more than kMostShapCache bytes, and those that do not
/// fit are unpacked on each use.
class ShapCache {
 public:
  explicit ShapCache(const Forest& forest) : trees_(2 * forest.size()) {}

  /// The one that belongs to the forest and its copies.
  static ShapCache& of(const Forest& forest);

  /// The result is the cache's own, or lasts as long as `spare`. With `keep`, a new one is stored.
  const ShapTree& tree(const ShapGame& game, std::size_t index, bool keep,
                       std::unique_ptr<const ShapTree>& spare);

  SetOnce<std::vector<double>>& expected(Voting voting) {
    return expected_[static_cast<std::size_t>(voting)];
  }

  std::size_t bytes() const { return bytes_; }

 private:
  std::vector<SetOnce<ShapTree>> trees_;  ///< For soft and for hard voting.
  std::array<SetOnce<std::vector<double>>, 2> expected_;
  std::atomic<std::size_t> bytes_{0};
};

}  // namespace bagwood
