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

  int preferred() const { return static_cast<int>(preferred_); }
  int left() const { return static_cast<int>(size_ - drawn_); }

  BAGWOOD_INLINE std::uint32_t next() {
    const std::size_t end = drawn_ < preferred_ ? preferred_ : size_;
    const std::size_t index = drawn_ + random_.below(static_cast<std::uint32_t>(end - drawn_));
    moved_[drawn_] = static_cast<std::uint32_t>(index);
    return std::exchange(pool_[index], pool_[drawn_++]);
  }

 private:
  std::vector<std::uint32_t> features_;
  std::vector<std::uint32_t> pool_;
  std::vector<std::uint32_t> moved_;
  std::size_t size_ = 0;
  std::size_t preferred_ = 0;
  std::size_t drawn_ = 0;
  Random random_{0};
};

}  // namespace bagwood
