// Allocators for the hot paths, where neither zeroing nor a call to malloc is affordable.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "base/bits.hpp"
#include "base/system.hpp"

namespace bagwood {

template <class T>
struct Span {
  const T* data = nullptr;
  std::size_t size = 0;

  const T& operator[](std::size_t index) const { return data[index]; }
  const T* begin() const { return data; }
  const T* end() const { return data + size; }
};

template <class T>
Span<T> span_of(const std::vector<T>& values) {
  return {values.data(), values.size()};
}

/// An uninitialised array of a trivial type.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) : memory_(allocate(size * sizeof(T))), size_(size) {}

  /// Makes room for `size` elements. The contents are lost if that takes more memory.
  T* reserve(std::size_t size) {
    if (size > size_) {
      memory_.reset();
      size_ = 0;
      *this = Buffer(size);
    }
    return data();
  }

  T* data() const { return static_cast<T*>(memory_.get()); }
  std::size_t size() const { return size_; }
  T& operator[](std::size_t index) const { return data()[index]; }

 private:
  std::shared_ptr<void> memory_;
  std::size_t size_ = 0;
};

/// A vector of a trivial type whose new elements are left for the caller to write.
template <class T>
class List {
 public:
  /// Returns the first of `count` new elements.
  BAGWOOD_INLINE T* extend(std::size_t count) {
    if (size_ + count > buffer_.size()) grow(size_ + count);
    size_ += count;
    return buffer_.data() + (size_ - count);
  }

  void end_at(const T* end) { size_ = end - buffer_.data(); }
  T& pop() { return buffer_[--size_]; }
  void clear() { size_ = 0; }

  std::size_t size() const { return size_; }
  T& operator[](std::size_t index) { return buffer_[index]; }
  Span<T> span() const { return {buffer_.data(), size_}; }

 private:
  BAGWOOD_NOINLINE void grow(std::size_t size) {
    Buffer<T> larger(std::max<std::size_t>(2 * size, 256));
    std::copy_n(buffer_.data(), size_, larger.data());
    buffer_ = std::move(larger);
  }

  Buffer<T> buffer_;
  std::size_t size_ = 0;
};

/// Uninitialised arrays that are freed last in, first out. It grows without moving any.
template <class T>
class Stack {
 public:
  struct Mark {
    std::size_t chunks;
    T* top;
    T* end;
  };

  /// The array is aligned for vectors, and its size is rounded up to a multiple of 8.
  BAGWOOD_INLINE T* take(std::size_t size) {
    size = round_up<std::size_t>(size, 8);
    if (size > static_cast<std::size_t>(at_.end - at_.top)) open_chunk(size);
    T* array = at_.top;
    at_.top += size;
    return array;
  }

  Mark mark() const { return at_; }
  void rewind(Mark mark) { at_ = mark; }

  void clear() {
    at_ = chunks_.empty() ? Mark{}
                          : Mark{1, chunks_[0].data(), chunks_[0].data() + chunks_[0].size()};
  }

 private:
  BAGWOOD_NOINLINE void open_chunk(std::size_t size) {
    if (at_.chunks == chunks_.size()) chunks_.emplace_back();
    Buffer<T>& chunk = chunks_[at_.chunks];
    chunk.reserve(std::max(size, std::size_t{8192} << std::min<std::size_t>(2 * at_.chunks, 7)));
    at_ = {at_.chunks + 1, chunk.data(), chunk.data() + chunk.size()};
  }

  std::vector<Buffer<T>> chunks_;
  Mark at_{};
};

/// Long-lived blocks, cut from huge pages once there are enough of them to fill one. A page is
/// freed with its last block.
class Slab {
 public:
  std::shared_ptr<void> take(std::size_t bytes) {
    bytes = round_up<std::size_t>(bytes, 64);
    taken_ += bytes;
    if (taken_ < kHugePage / 2) return allocate(bytes);
    if (used_ + bytes > size_) {
      size_ = round_up(std::max(bytes, std::min(taken_ / 2, 8 * bytes)), kHugePage);
      chunk_ = allocate(size_);
      used_ = 0;
    }
    char* block = static_cast<char*>(chunk_.get()) + used_;
    used_ += bytes;
    return {chunk_, block};
  }

 private:
  std::shared_ptr<void> chunk_;
  std::size_t size_ = 0;
  std::size_t used_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace bagwood
