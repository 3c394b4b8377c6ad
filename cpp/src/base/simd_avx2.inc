// The part of simd.hpp for AVX2.

static_assert(kLanes == 8);

BAGWOOD_INLINE unsigned to_bits(Ints mask) { return _mm256_movemask_ps(__m256(mask)); }
BAGWOOD_INLINE unsigned to_bits(Longs mask) { return _mm256_movemask_pd(__m256d(mask)); }
BAGWOOD_INLINE int count_lanes(unsigned bits) { return __builtin_popcount(bits); }

BAGWOOD_INLINE Reals to_reals(Ints value) {
  return {_mm256_cvtepi32_pd(_mm256_castsi256_si128(__m256i(value))),
          _mm256_cvtepi32_pd(_mm256_extracti128_si256(__m256i(value), 1))};
}

/// Of whole numbers that fit.
BAGWOOD_INLINE Ints to_ints(Reals value) {
  return Ints(_mm256_set_m128i(_mm256_cvttpd_epi32(value.high), _mm256_cvttpd_epi32(value.low)));
}

BAGWOOD_INLINE Floats to_floats(Reals value) {
  return _mm256_set_m128(_mm256_cvtpd_ps(value.high), _mm256_cvtpd_ps(value.low));
}

/// The product of the lower 16 bits plus that of the upper 16, all of them signed.
BAGWOOD_INLINE Ints multiply_halves(Ints a, Ints b) {
  return Ints(_mm256_madd_epi16(__m256i(a), __m256i(b)));
}

BAGWOOD_INLINE Ints prefix_sums(Ints value) {
  value += Ints(_mm256_slli_si256(__m256i(value), 4));
  value += Ints(_mm256_slli_si256(__m256i(value), 8));
  const Ints halves = shuffle(value, value, [](int lane) { return lane | 3; });
  return value + Ints(_mm256_permute2x128_si256(__m256i(halves), __m256i(halves), 0x08));
}

BAGWOOD_INLINE Doubles prefix_sums(Doubles value) {
  value += Doubles(_mm256_slli_si256(__m256i(value), 8));
  const Doubles halves = shuffle(value, value, [](int lane) { return lane | 1; });
  return value + Doubles(_mm256_permute2f128_pd(halves, halves, 0x08));
}

BAGWOOD_INLINE Two<Ints> deinterleave(Ints a, Ints b) {
  const __m256 low = _mm256_permute2f128_ps(__m256(a), __m256(b), 0x20);
  const __m256 high = _mm256_permute2f128_ps(__m256(a), __m256(b), 0x31);
  return {Ints(_mm256_shuffle_ps(low, high, 0x88)), Ints(_mm256_shuffle_ps(low, high, 0xdd))};
}

/// Lane i of the two vectors is the pair at `pair(i)`.
template <class Pair>
BAGWOOD_INLINE Two<Doubles> gather_double_pairs(const Pair& pair) {
  const Doubles even = _mm256_loadu2_m128d(pair(2), pair(0));
  const Doubles odd = _mm256_loadu2_m128d(pair(3), pair(1));
  return interleave<2>(even, odd);
}

/// Group i of four lanes is read from from(i).
template <class From>
BAGWOOD_INLINE Ints load_fours(const From& from) {
  return Ints(_mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(from(1)),
                                  reinterpret_cast<const __m128i*>(from(0))));
}

BAGWOOD_INLINE RealMask to_real_mask(Ints mask) {
  return {Longs(_mm256_cvtepi32_epi64(_mm256_castsi256_si128(__m256i(mask)))),
          Longs(_mm256_cvtepi32_epi64(_mm256_extracti128_si256(__m256i(mask), 1)))};
}

/// For each set of lanes, their numbers. A table of bytes is smaller, but widening them is slow.
struct LaneOrders {
  alignas(64) std::int32_t order[256][8]{};

  constexpr LaneOrders() {
    for (unsigned bits = 0; bits < 256; ++bits) {
      for (int lane = 0, next = 0; lane < 8; ++lane) {
        if ((bits >> lane & 1U) != 0) order[bits][next++] = lane;
      }
    }
  }
};
inline constexpr LaneOrders kLaneOrders;

/// Writes the lanes named by `bits`, in order. It may write up to kLanes elements.
BAGWOOD_INLINE void store_chosen(std::int32_t* to, Ints value, unsigned bits) {
  const auto lanes = __m256i(load(kLaneOrders.order[bits]));
  store(to, Ints(_mm256_permutevar8x32_epi32(__m256i(value), lanes)));
}

/// `value` moved up a lane, with the last lane of `previous` first.
BAGWOOD_INLINE Ints shift_in(Ints previous, Ints value) {
  const __m256i straddling = _mm256_permute2x128_si256(__m256i(previous), __m256i(value), 0x21);
  return Ints(_mm256_alignr_epi8(__m256i(value), straddling, 12));
}
