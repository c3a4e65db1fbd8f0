// For sources that are compiled once for each instruction set, with HPP_SIMD_VARIANT naming it.
// Such a source must keep to raw pointers and inlined functions: the linker may hand any other function
// that it emits, a standard container's for one, to code that runs on a narrower processor.
#pragma once

#include <type_traits>
#include <xsimd/xsimd.hpp>

#include "hpp/core/context.hpp"
#include "hpp/core/math.hpp"

namespace hpp::detail {
namespace {

inline constexpr InstructionSet compiledSet = InstructionSet::HPP_SIMD_VARIANT;

template <class T>
using Batch = std::conditional_t<compiledSet == InstructionSet::Scalar, T, xsimd::batch<T>>;

template <class T>
constexpr int laneCount = static_cast<int>(sizeof(Batch<T>) / sizeof(T));

template <class T>
HPP_HD Batch<T> loadLanes(const T* source) {
  if constexpr (laneCount<T> == 1) {
    return *source;
  } else {
    return Batch<T>::load_unaligned(source);
  }
}

template <class T>
HPP_HD void storeLanes(T* target, const Batch<T>& values) {
  if constexpr (laneCount<T> == 1) {
    *target = values;
  } else {
    values.store_unaligned(target);
  }
}

}  // namespace
}  // namespace hpp::detail
