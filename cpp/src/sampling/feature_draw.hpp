// The order in which a node meets its features.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/bits.hpp"
#include "base/random.hpp"

namespace bagwood {

/// A Fisher-Yates shuffle that goes only as far as it is asked, and is undone before the next.
/// The order thus depends on the node's key alone, and not on which nodes were grown before.
class FeatureDraw {
 public:
  /// Those from `preferred` on come only after all the others.
  void set_features(std::vector<std::uint32_t> features, std::size_t preferred) {
    preferred_ = preferred > 0 ? preferred : features.size();
    features_ = std::move(features);
    pool_ = features_;
    moved_.resize(features_.size());
    size_ = static_cast<std::uint32_t>(features_.size());
    drawn_ = 0;
  }

  BAGWOOD_INLINE void restart(std::uint64_t key) {
    for (std::size_t i = 0; i < drawn_; ++i) pool_[moved_[i]] = features_[moved_[i]];
    drawn_ = 0;
    random_ = Random(key);
  }

  /// restart(), and then take(next()) for `count` of the preferred features.
  template <class Take>
  BAGWOOD_INLINE void start_with(std::uint64_t key, std::size_t count, const Take& take) {
    restart(key);
    Random random(key);
    for (std::size_t i = 0, end = preferred_; i < count; ++i) take(pick(random, i, end));
    random_ = random;
    drawn_ = count;
  }

  int preferred() const { return static_cast<int>(preferred_); }
  int left() const { return static_cast<int>(size_ - drawn_); }

  BAGWOOD_INLINE std::uint32_t next() {
    const std::size_t end = drawn_ < preferred_ ? preferred_ : size_;
    return pick(random_, drawn_++, end);
  }

 private:
  BAGWOOD_INLINE std::uint32_t pick(Random& random, std::size_t first, std::size_t end) {
    const std::size_t index = first + random.below(static_cast<std::uint32_t>(end - first));
    moved_[first] = static_cast<std::uint32_t>(index);
    return std::exchange(pool_[index], pool_[first]);
  }

  std::vector<std::uint32_t> features_;
  std::vector<std::uint32_t> pool_;
  std::vector<std::uint32_t> moved_;
  std::size_t size_ = 0;
  std::size_t preferred_ = 0;
  std::size_t drawn_ = 0;
  Random random_{0};
};

}  // namespace bagwood
