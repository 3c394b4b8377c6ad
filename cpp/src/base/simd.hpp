// Vectors for the kernels, on the vector extensions of GCC and Clang. Only the simd files know the
// vector width or an intrinsic.
//
// Ints, Floats and Reals (doubles) all have kLanes lanes. A comparison gives a mask: all ones in
// the lanes where it holds.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "base/bits.hpp"
#include "base/kernel.hpp"
#include "base/padding.hpp"

BAGWOOD_KERNEL_BEGIN

#ifdef BAGWOOD_COMPILE_AVX2
inline constexpr int kLanes = 8;
#else
inline constexpr int kLanes = BAGWOOD_LANES;
#endif

static_assert(kLanes == 4 || kLanes == 8 || kLanes == 16, "The width is 4, 8 or 16 lanes");
static_assert(kPad % kLanes == 0, "Padded arrays must hold whole vectors");

template <class T, int Size>
struct VectorTypes {
  // NOLINTBEGIN(modernize-use-using): GCC drops the attributes from an alias of a dependent type.
  typedef T Aligned __attribute__((vector_size(Size * sizeof(T))));
  typedef T Unaligned __attribute__((vector_size(Size * sizeof(T)), aligned(sizeof(T))));
  // NOLINTEND(modernize-use-using)
};

template <class T, int Size>
using Vector = typename VectorTypes<T, Size>::Aligned;

using Ints = Vector<std::int32_t, kLanes>;
using Unsigneds = Vector<std::uint32_t, kLanes>;
using Floats = Vector<float, kLanes>;
using Doubles = Vector<double, kLanes / 2>;
using Longs = decltype(Doubles{} < Doubles{});

/// Two registers that act as one vector. Compilers split wider vector types badly.
struct Reals {
  Doubles low, high;
};

struct RealMask {
  Longs low, high;
};

template <class T>
using Lanes = std::conditional_t<std::is_same_v<T, double>, Reals, Ints>;

// Memory.

template <int Size, class T>
BAGWOOD_INLINE Vector<T, Size> load_vector(const T* from) {
  return *reinterpret_cast<const typename VectorTypes<T, Size>::Unaligned*>(from);
}

template <class T, class V>
BAGWOOD_INLINE void store(T* to, V vector) {
  *reinterpret_cast<typename VectorTypes<T, sizeof(V) / sizeof(T)>::Unaligned*>(to) = vector;
}

BAGWOOD_INLINE void store(double* to, Reals vector) {
  store(to, vector.low);
  store(to + kLanes / 2, vector.high);
}

BAGWOOD_INLINE Ints load(const std::int32_t* from) { return load_vector<kLanes>(from); }
BAGWOOD_INLINE Reals load(const double* from) {
  return {load_vector<kLanes / 2>(from), load_vector<kLanes / 2>(from + kLanes / 2)};
}

BAGWOOD_INLINE Ints splat(std::int32_t value) { return Ints{} + value; }
BAGWOOD_INLINE Floats splat(float value) { return value - Floats{}; }
BAGWOOD_INLINE Reals splat(double value) { return {value - Doubles{}, value - Doubles{}}; }

// Arithmetic and comparison on Reals, as the built-in vectors have them.

#define BAGWOOD_REAL_OPERATOR(Result, op)                                        \
  BAGWOOD_INLINE Result operator op(Reals a, Reals b) {                          \
    return {a.low op b.low, a.high op b.high};                                   \
  }                                                                              \
  BAGWOOD_INLINE Result operator op(Reals a, double b) { return a op splat(b); } \
  BAGWOOD_INLINE Result operator op(double a, Reals b) { return splat(a) op b; }
BAGWOOD_REAL_OPERATOR(Reals, +)
BAGWOOD_REAL_OPERATOR(Reals, -)
BAGWOOD_REAL_OPERATOR(Reals, *)
BAGWOOD_REAL_OPERATOR(Reals, /)
BAGWOOD_REAL_OPERATOR(RealMask, >)
BAGWOOD_REAL_OPERATOR(RealMask, >=)
#undef BAGWOOD_REAL_OPERATOR

BAGWOOD_INLINE void operator+=(Reals& a, Reals b) { a = a + b; }
BAGWOOD_INLINE RealMask operator&(RealMask a, RealMask b) {
  return {a.low & b.low, a.high & b.high};
}
BAGWOOD_INLINE RealMask operator|(RealMask a, RealMask b) {
  return {a.low | b.low, a.high | b.high};
}

template <class V>
BAGWOOD_INLINE V min(V a, V b) {
  return a < b ? a : b;
}

/// Gives `b` where `a` is NaN.
template <class V>
BAGWOOD_INLINE V max(V a, V b) {
  return a > b ? a : b;
}

BAGWOOD_INLINE Reals max(Reals a, Reals b) { return {max(a.low, b.low), max(a.high, b.high)}; }

/// `value` where the mask is set, and 0 elsewhere.
BAGWOOD_INLINE Ints keep(Ints mask, Ints value) { return mask & value; }
BAGWOOD_INLINE Reals keep(RealMask mask, Reals value) {
  return {Doubles(mask.low & Longs(value.low)), Doubles(mask.high & Longs(value.high))};
}

/// `value` where the mask is set, and NaN elsewhere.
BAGWOOD_INLINE Reals nan_unless(RealMask mask, Reals value) {
  return {Doubles(~mask.low | Longs(value.low)), Doubles(~mask.high | Longs(value.high))};
}

/// To the nearest integer, for magnitudes below 2^51.
BAGWOOD_INLINE Reals round(Reals value) { return (value + 0x1.8p52) - 0x1.8p52; }

// Lane by lane.

template <class V>
inline constexpr int kSizeOf = sizeof(V) / sizeof(V{}[0]);

template <class V, class Lane, int... Index>
BAGWOOD_INLINE V make_vector(const Lane& lane, std::integer_sequence<int, Index...> /*lanes*/) {
  return V{lane(Index)...};
}

/// Lane i is `lane(i)`. Loading lane by lane was measured to beat the gather instructions.
template <class V, class Lane>
BAGWOOD_INLINE V make_vector(const Lane& lane) {
  return make_vector<V>(lane, std::make_integer_sequence<int, kSizeOf<V>>());
}

/// The same for Ints or Reals.
template <class Lane>
BAGWOOD_INLINE auto make_lanes(const Lane& lane) {
  if constexpr (std::is_same_v<decltype(lane(0)), double>) {
    return Reals{make_vector<Doubles>(lane), make_vector<Doubles>([&](int i) BAGWOOD_INLINE_LAMBDA {
                   return lane(i + kLanes / 2);
                 })};
  } else {
    return make_vector<Ints>(lane);
  }
}

BAGWOOD_INLINE Ints lane_numbers() {
  return make_vector<Ints>([](int lane) { return lane; });
}

template <class V, class Source, int... Index>
BAGWOOD_INLINE V shuffle(V a, V b, Source source, std::integer_sequence<int, Index...> /*lanes*/) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, source(Index)...);
#else
  return __builtin_shuffle(a, b,
                           decltype(a < b){std::integral_constant<int, source(Index)>::value...});
#endif
}

/// Lane i comes from lane source(i), where those of `b` are numbered after those of `a`.
template <class V, class Source>
BAGWOOD_INLINE V shuffle(V a, V b, Source source) {
  return shuffle(a, b, source, std::make_integer_sequence<int, kSizeOf<V>>());
}

template <class V>
BAGWOOD_INLINE V last_lane(V value) {
  return shuffle(value, value, [](int /*lane*/) { return kSizeOf<V> - 1; });
}

template <class V>
struct Two {
  V first, second;

  BAGWOOD_INLINE V& operator[](int index) { return index == 0 ? first : second; }
  BAGWOOD_INLINE const V& operator[](int index) const { return index == 0 ? first : second; }
};

/// Takes lanes from `a` and `b` in turn, within each group of `Group` lanes.
template <int Group, class V>
BAGWOOD_INLINE Two<V> interleave(V a, V b) {
  constexpr auto kSource = [](int lane) {
    return lane - lane % Group + lane % Group / 2 + lane % 2 * kSizeOf<V>;
  };
  return {shuffle(a, b, kSource), shuffle(a, b, [](int lane) {
            return lane - lane % Group + (lane % Group + Group) / 2 + lane % 2 * kSizeOf<V>;
          })};
}

template <class V>
BAGWOOD_INLINE Two<V> interleave(V a, V b) {
  return interleave<kSizeOf<V>>(a, b);
}

#ifdef BAGWOOD_COMPILE_AVX2
#include "base/simd_avx2.inc"
#else
#include "base/simd_portable.inc"
#endif

// Built on the above.

BAGWOOD_INLINE int count_bits(std::uint64_t bits) { return __builtin_popcountll(bits); }
BAGWOOD_INLINE bool any(Ints mask) { return to_bits(mask) != 0; }
BAGWOOD_INLINE unsigned to_bits(RealMask mask) {
  return to_bits(mask.low) | to_bits(mask.high) << (kLanes / 2);
}

/// Set in the lanes of the vector at `index` that hold one of an array's `size` elements.
BAGWOOD_INLINE Ints lanes_within(int index, int size) { return lane_numbers() < size - index; }

BAGWOOD_INLINE Reals to_reals(Reals value) { return value; }
BAGWOOD_INLINE Floats to_floats(Ints value) { return __builtin_convertvector(value, Floats); }

/// Ints as the lanes of a Sum.
template <class Sum>
BAGWOOD_INLINE Lanes<Sum> to_lanes(Ints value) {
  if constexpr (std::is_same_v<Sum, double>) {
    return to_reals(value);
  } else {
    return value;
  }
}

BAGWOOD_INLINE Reals keep(Ints mask, Reals value) { return keep(to_real_mask(mask), value); }

BAGWOOD_INLINE Reals nan_where(Ints mask, Reals value) {
  const RealMask wide = to_real_mask(mask);
  return {Doubles(wide.low | Longs(value.low)), Doubles(wide.high | Longs(value.high))};
}

BAGWOOD_INLINE Reals last_lane(Reals value) {
  return {last_lane(value.high), last_lane(value.high)};
}

BAGWOOD_INLINE Reals prefix_sums(Reals value) {
  const Doubles low = prefix_sums(value.low);
  return {low, prefix_sums(value.high) + last_lane(low)};
}

/// The running totals of `value`, starting from `carry`, which moves on to their end.
template <class V>
BAGWOOD_INLINE V accumulate(V value, V& carry) {
  const V sums = prefix_sums(value);
  const V totals = sums + carry;
  carry += last_lane(sums);
  return totals;
}

/// Combines all the lanes, in pairs.
template <class V, int Words = kLanes / 2, class Combine>
BAGWOOD_INLINE auto reduce(V value, const Combine& combine) {
  if constexpr (Words * sizeof(std::int32_t) < sizeof(value[0])) {
    return value[0];
  } else {
    const auto other = V(shuffle(Ints(value), Ints(value), [](int lane) { return lane ^ Words; }));
    return reduce<V, Words / 2>(combine(value, other), combine);
  }
}

template <class V>
BAGWOOD_INLINE auto least(V value) {
  return reduce(value, [](V a, V b) BAGWOOD_INLINE_LAMBDA { return min(a, b); });
}

template <class V>
BAGWOOD_INLINE auto greatest(V value) {
  return reduce(value, [](V a, V b) BAGWOOD_INLINE_LAMBDA { return max(a, b); });
}

template <class V>
BAGWOOD_INLINE auto total(V value) {
  return reduce(value, [](V a, V b) BAGWOOD_INLINE_LAMBDA { return a + b; });
}

/// The order of the additions depends on the width, so use it on exact values only.
BAGWOOD_INLINE double total(Reals value) { return total(value.low + value.high); }

/// Lane i of `columns[j]` becomes from(i)[j], for four columns.
template <class From>
BAGWOOD_INLINE void load_four_columns(const From& from, Ints* columns) {
  const auto rows = [&](int row) BAGWOOD_INLINE_LAMBDA {
    return load_fours([&](int group) { return from(4 * group + row); });
  };
  const Two<Ints> even = interleave<4>(rows(0), rows(2));
  const Two<Ints> odd = interleave<4>(rows(1), rows(3));
  const Two<Ints> low = interleave<4>(even.first, odd.first);
  const Two<Ints> high = interleave<4>(even.second, odd.second);
  columns[0] = low.first;
  columns[1] = low.second;
  columns[2] = high.first;
  columns[3] = high.second;
}

/// Reads kLanes pairs as a vector of their first members and one of their second.
BAGWOOD_INLINE Two<Ints> load_pairs(const std::int32_t* from) {
  return deinterleave(load(from), load(from + kLanes));
}

/// The same for pairs that lie apart, each at `pair(lane)`.
template <class Pair>
BAGWOOD_INLINE Two<Reals> gather_pairs(const Pair& pair) {
  const Two<Doubles> low = gather_double_pairs(pair);
  const Two<Doubles> high = gather_double_pairs([&](int lane) { return pair(lane + kLanes / 2); });
  return {{low.first, high.first}, {low.second, high.second}};
}

BAGWOOD_INLINE Two<Reals> load_pairs(const double* from) {
  return gather_pairs([from](std::ptrdiff_t lane) { return from + 2 * lane; });
}

BAGWOOD_INLINE void store_pairs(std::int32_t* to, Ints first, Ints second) {
  const Two<Ints> pairs = interleave(first, second);
  store(to, pairs.first);
  store(to + kLanes, pairs.second);
}

BAGWOOD_INLINE void store_pairs(double* to, Reals first, Reals second) {
  const Two<Doubles> low = interleave(first.low, second.low);
  const Two<Doubles> high = interleave(first.high, second.high);
  store(to, Reals{low.first, low.second});
  store(to + kLanes, Reals{high.first, high.second});
}

BAGWOOD_INLINE void add_pair(double* to, const double* pair) {
  store(to, load_vector<2>(to) + load_vector<2>(pair));
}

/// One 64-bit addition, so the first sum must stay within 0 to 2^31.
BAGWOOD_INLINE void add_pair(std::int32_t* to, const std::int32_t* pair) {
  using Both __attribute__((may_alias)) = std::uint64_t;
  *reinterpret_cast<Both*>(to) += *reinterpret_cast<const Both*>(pair);
}

/// A vector of cuts, held so that comparing them with one code gives a mask for Lanes<Sum>.
template <class Sum>
class Cuts {
 public:
  BAGWOOD_INLINE explicit Cuts(Ints cuts)
      : above_(interleave(cuts + 1, cuts + 1)), narrow_(cuts + 1) {}

  /// Set in the lanes whose cut sends a row with this code left.
  BAGWOOD_INLINE auto send_left(std::int32_t code) const {
    if constexpr (std::is_same_v<Sum, double>) {
      return RealMask{Longs(above_.first > code), Longs(above_.second > code)};
    } else {
      return narrow_ > code;
    }
  }

 private:
  Two<Ints> above_;
  Ints narrow_;
};

BAGWOOD_KERNEL_END
