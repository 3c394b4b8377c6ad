// The part of simd.hpp for any width: SSE2, NEON and whatever else the compiler targets.
// simd_avx2.inc states each operation's contract.

#if defined(__SSE2__) && BAGWOOD_LANES == 4
BAGWOOD_INLINE unsigned to_bits(Ints mask) { return _mm_movemask_ps(__m128(mask)); }
BAGWOOD_INLINE unsigned to_bits(Longs mask) { return _mm_movemask_pd(__m128d(mask)); }
BAGWOOD_INLINE Ints multiply_halves(Ints a, Ints b) {
  return Ints(_mm_madd_epi16(__m128i(a), __m128i(b)));
}
#else
template <class Mask>
BAGWOOD_INLINE unsigned to_bits(Mask mask) {
  const Mask bits = mask & make_vector<Mask>([](int lane) { return 1 << lane; });
  unsigned all = 0;
  for (int lane = 0; lane < kSizeOf<Mask>; ++lane) all += static_cast<unsigned>(bits[lane]);
  return all;
}
BAGWOOD_INLINE Ints multiply_halves(Ints a, Ints b) {
  const auto lower = [](Ints value) { return Ints(Unsigneds(value) << 16) >> 16; };
  return lower(a) * lower(b) + (a >> 16) * (b >> 16);
}
#endif

BAGWOOD_INLINE int count_lanes(unsigned bits) {
  int count = 0;
  for (int first = 0; first < kLanes; first += 4) {
    count += static_cast<int>(0x4332322132212110 >> (4 * (bits >> first & 15)) & 7);
  }
  return count;
}

BAGWOOD_INLINE Reals to_reals(Ints value) {
  const auto wide = __builtin_convertvector(value, Vector<double, kLanes>);
  return make_lanes([&](int lane) { return double{wide[lane]}; });
}

template <class T>
BAGWOOD_INLINE Vector<T, kLanes> narrowed(Reals value) {
  const auto low = __builtin_convertvector(value.low, Vector<T, kLanes / 2>);
  const auto high = __builtin_convertvector(value.high, Vector<T, kLanes / 2>);
  return make_vector<Vector<T, kLanes>>(
      [&](int lane) { return (lane < kLanes / 2 ? low : high)[lane % (kLanes / 2)]; });
}

BAGWOOD_INLINE Ints to_ints(Reals value) { return narrowed<std::int32_t>(value); }
BAGWOOD_INLINE Floats to_floats(Reals value) { return narrowed<float>(value); }

BAGWOOD_INLINE RealMask to_real_mask(Ints mask) {
  const Two<Ints> doubled = interleave(mask, mask);
  return {Longs(doubled.first), Longs(doubled.second)};
}

template <int Distance = 1, class V>
BAGWOOD_INLINE V prefix_sums(V value) {
  if constexpr (Distance < kSizeOf<V>) {
    const auto earlier = [](int lane) { return kSizeOf<V> - Distance + lane; };
    return prefix_sums<2 * Distance>(value + shuffle(V{}, value, earlier));
  } else {
    return value;
  }
}

template <class V>
BAGWOOD_INLINE Two<V> deinterleave(V a, V b) {
  return {shuffle(a, b, [](int lane) { return 2 * lane; }),
          shuffle(a, b, [](int lane) { return 2 * lane + 1; })};
}

/// Group i of `Size` lanes is read from from(i).
template <class V, int Size, class From>
BAGWOOD_INLINE V load_groups(const From& from) {
  if constexpr (kSizeOf<V> == Size) {
    return load_vector<Size>(from(0));
  } else {
    return make_vector<V>([&](int lane) { return from(lane / Size)[lane % Size]; });
  }
}

template <class Pair>
BAGWOOD_INLINE Two<Doubles> gather_double_pairs(const Pair& pair) {
  return deinterleave(load_groups<Doubles, 2>(pair),
                      load_groups<Doubles, 2>([&](int i) { return pair(i + kLanes / 4); }));
}

template <class From>
BAGWOOD_INLINE Ints load_fours(const From& from) {
  return load_groups<Ints, 4>(from);
}

BAGWOOD_INLINE void store_chosen(std::int32_t* to, Ints value, unsigned bits) {
  for (int lane = 0; lane < kLanes; ++lane) {
    *to = value[lane];
    to += bits >> lane & 1U;
  }
}

BAGWOOD_INLINE Ints shift_in(Ints previous, Ints value) {
  return shuffle(previous, value, [](int lane) { return kLanes - 1 + lane; });
}
