// The part of simd.hpp for SSE2, NEON and whatever else the compiler targets by default.
// simd_256.inc states each operation's contract.

BAGWOOD_INLINE Ints lane_numbers() { return Ints{0, 1, 2, 3}; }

template <class Lane>
BAGWOOD_INLINE auto make_lanes(const Lane& lane) {
  if constexpr (std::is_same_v<decltype(lane(0)), double>) {
    return Reals{Doubles{lane(0), lane(1)}, Doubles{lane(2), lane(3)}};
  } else {
    return Ints{lane(0), lane(1), lane(2), lane(3)};
  }
}

#ifdef __SSE2__
BAGWOOD_INLINE unsigned to_bits(Ints mask) { return _mm_movemask_ps(__m128(mask)); }
BAGWOOD_INLINE unsigned to_bits(Longs mask) { return _mm_movemask_pd(__m128d(mask)); }
BAGWOOD_INLINE Ints multiply_halves(Ints a, Ints b) {
  return Ints(_mm_madd_epi16(__m128i(a), __m128i(b)));
}
#else
BAGWOOD_INLINE unsigned to_bits(Ints mask) {
  const Ints bits = mask & Ints{1, 2, 4, 8};
  return bits[0] + bits[1] + bits[2] + bits[3];
}
BAGWOOD_INLINE unsigned to_bits(Longs mask) { return (mask[0] & 1) | (mask[1] & 2); }
BAGWOOD_INLINE Ints multiply_halves(Ints a, Ints b) {
  const auto lower = [](Ints value) { return Ints(Unsigneds(value) << 16) >> 16; };
  return lower(a) * lower(b) + (a >> 16) * (b >> 16);
}
#endif

BAGWOOD_INLINE int count_lanes(unsigned bits) {
  return static_cast<int>(0x4332322132212110 >> (4 * bits) & 7);
}

BAGWOOD_INLINE Reals to_reals(Ints value) {
  const auto wide = __builtin_convertvector(value, Vector<double, 4>);
  return {Doubles{wide[0], wide[1]}, Doubles{wide[2], wide[3]}};
}

BAGWOOD_INLINE Ints to_ints(Reals value) {
  const Vector<double, 4> wide{value.low[0], value.low[1], value.high[0], value.high[1]};
  return __builtin_convertvector(wide, Ints);
}

BAGWOOD_INLINE Floats to_floats(Reals value) {
  const Vector<double, 4> wide{value.low[0], value.low[1], value.high[0], value.high[1]};
  return __builtin_convertvector(wide, Floats);
}

template <int Words, class V>
BAGWOOD_INLINE V swap_lanes(V value) {
  return V(shuffle<0 ^ Words, 1 ^ Words, 2 ^ Words, 3 ^ Words>(Ints(value), Ints(value)));
}

BAGWOOD_INLINE Ints last_lane(Ints value) { return shuffle<3, 3, 3, 3>(value, value); }
BAGWOOD_INLINE Doubles last_lane(Doubles value) { return shuffle<1, 1>(value, value); }

BAGWOOD_INLINE Ints prefix_sums(Ints value) {
  value += shuffle<3, 4, 5, 6>(Ints{}, value);
  return value + shuffle<2, 3, 4, 5>(Ints{}, value);
}

BAGWOOD_INLINE Doubles prefix_sums(Doubles value) {
  return value + shuffle<0, 2>(Doubles{}, value);
}

BAGWOOD_INLINE Two<Ints> interleave(Ints a, Ints b) {
  return {shuffle<0, 4, 1, 5>(a, b), shuffle<2, 6, 3, 7>(a, b)};
}

BAGWOOD_INLINE Two<Doubles> interleave(Doubles a, Doubles b) {
  return {shuffle<0, 2>(a, b), shuffle<1, 3>(a, b)};
}

BAGWOOD_INLINE Two<Ints> deinterleave(Ints a, Ints b) {
  return {shuffle<0, 2, 4, 6>(a, b), shuffle<1, 3, 5, 7>(a, b)};
}

template <class Pair>
BAGWOOD_INLINE Two<Doubles> gather_double_pairs(const Pair& pair) {
  return interleave(load_vector<2>(pair(0)), load_vector<2>(pair(1)));
}

template <class From>
BAGWOOD_INLINE void load_four_columns(const From& from, Ints* columns) {
  const Ints rows[4] = {load(from(0)), load(from(1)), load(from(2)), load(from(3))};
  transpose_fours(rows, [](Ints a, Ints b) { return interleave(a, b); }, columns);
}

BAGWOOD_INLINE RealMask to_real_mask(Ints mask) {
  const Two<Ints> doubled = interleave(mask, mask);
  return {Longs(doubled.first), Longs(doubled.second)};
}

BAGWOOD_INLINE void store_chosen(std::int32_t* to, Ints value, unsigned bits) {
  for (int lane = 0; lane < kLanes; ++lane) {
    *to = value[lane];
    to += bits >> lane & 1U;
  }
}

BAGWOOD_INLINE Ints shift_in(Ints previous, Ints value) {
  return shuffle<3, 4, 5, 6>(previous, value);
}
