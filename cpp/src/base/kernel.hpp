// Kernels are written once and compiled once per instruction set.
//
// Code between BAGWOOD_KERNEL_BEGIN and BAGWOOD_KERNEL_END goes into that set's own namespace and
// may use its instructions. The set is enabled by a pragma and not by a compiler flag: under a
// flag, inline functions from other headers would use it too, and the linker could pick those
// copies for a CPU that lacks it. So put every #include before BAGWOOD_KERNEL_BEGIN.
#pragma once

#include "base/system.hpp"

// clang-format off
#if !defined(BAGWOOD_COMPILE_AVX2)
#define BAGWOOD_KERNEL_BEGIN namespace bagwood::baseline {
#define BAGWOOD_KERNEL_END }
#elif defined(__clang__)
#define BAGWOOD_KERNEL_BEGIN \
  _Pragma("clang attribute push(__attribute__((target(\"avx2,bmi,bmi2,popcnt\"))), apply_to = function)") \
  namespace bagwood::avx2 {
#define BAGWOOD_KERNEL_END } _Pragma("clang attribute pop")
#else
#define BAGWOOD_KERNEL_BEGIN \
  _Pragma("GCC push_options") _Pragma("GCC target(\"avx2,bmi,bmi2,popcnt\")") \
  namespace bagwood::avx2 {
#define BAGWOOD_KERNEL_END } _Pragma("GCC pop_options")
#endif

/// Declares, inside namespace bagwood, a function that every instruction set defines.
#define BAGWOOD_DECLARE_KERNEL(...) \
  namespace baseline { __VA_ARGS__; } \
  namespace avx2 { __VA_ARGS__; }
// clang-format on

/// The version of such a function to call on this CPU.
#ifdef BAGWOOD_HAS_AVX2
#define BAGWOOD_KERNEL(name) \
  (chosen_instruction_set() == InstructionSet::avx2 ? avx2::name : baseline::name)
#else
#define BAGWOOD_KERNEL(name) (chosen_instruction_set(), baseline::name)
#endif
