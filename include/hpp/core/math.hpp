// Arithmetic that reads the same for float, double and a SIMD batch, on the host and on the device.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "hpp/core/macros.hpp"

namespace hpp {

inline constexpr double pi = 3.14159265358979323846;
inline constexpr double degree = pi / 180;

/// Every temperature that hpp takes lies between these, in kelvin.
inline constexpr double minTemperature = 1;
inline constexpr double maxTemperature = 1e4;

namespace detail {
template <class Real>
struct ScalarOf {
  using Type = Real;
};
template <class Real>
requires std::is_class_v<Real>
struct ScalarOf<Real> {
  using Type = typename Real::value_type;
};
}  // namespace detail

/// The type of one lane of Real.
template <class Real>
using ScalarOf = typename detail::ScalarOf<Real>::Type;

/// The result of comparing two Reals.
template <class Real>
using MaskOf = decltype(Real() < Real());

namespace math {

/// A number in every lane of Real.
template <class Real>
HPP_HD Real constant(double value) {
  return Real(static_cast<ScalarOf<Real>>(value));
}

// A batch's own overload of each function is found by argument-dependent lookup.
#define HPP_FORWARD_MATH(function) \
  template <class Real>            \
  HPP_HD Real function(Real x) {   \
    using std::function;           \
    return function(x);            \
  }
HPP_FORWARD_MATH(abs)
HPP_FORWARD_MATH(sqrt)
HPP_FORWARD_MATH(floor)
HPP_FORWARD_MATH(log)
HPP_FORWARD_MATH(log1p)
HPP_FORWARD_MATH(expm1)
#undef HPP_FORWARD_MATH

template <class Real>
HPP_HD Real atan2(Real y, Real x) {
  if constexpr (std::is_class_v<Real>) {
    // xsimd divides y by x, which makes a NaN of the origin.
    return atan2(y, select(x == Real(0), Real(std::numeric_limits<ScalarOf<Real>>::min()), x));
  } else {
    return std::atan2(y, x);
  }
}

template <class Mask, class Real>
HPP_HD Real where(Mask mask, Real ifTrue, Real ifFalse) {
  if constexpr (std::is_same_v<Mask, bool>) {
    return mask ? ifTrue : ifFalse;
  } else {
    return select(mask, ifTrue, ifFalse);
  }
}

template <class Mask>
HPP_HD bool anyLane(Mask mask) {
  if constexpr (std::is_same_v<Mask, bool>) {
    return mask;
  } else {
    return any(mask);
  }
}

/// What `smaller` and `larger` make of a NaN differs between back ends.
template <class Real>
HPP_HD Real smaller(Real a, Real b) {
  if constexpr (std::is_class_v<Real>) {
    return min(a, b);
  } else {
#ifdef __CUDA_ARCH__
    return ::min(a, b);
#else
    return b < a ? b : a;
#endif
  }
}

template <class Real>
HPP_HD Real larger(Real a, Real b) {
  if constexpr (std::is_class_v<Real>) {
    return max(a, b);
  } else {
#ifdef __CUDA_ARCH__
    return ::max(a, b);
#else
    return a < b ? b : a;
#endif
  }
}

// In single precision on the device, the quick functions are one hardware instruction each, good to about
// 2^-22, with subnormal numbers flushed to zero. Elsewhere they are the ordinary functions.
#ifdef __CUDA_ARCH__
#define HPP_HARDWARE_MATH(function, instruction)                        \
  __device__ __forceinline__ float function(float x) {                  \
    float result;                                                       \
    asm(instruction ".approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x)); \
    return result;                                                      \
  }
HPP_HARDWARE_MATH(quickReciprocal, "rcp")
HPP_HARDWARE_MATH(quickReciprocalSqrt, "rsqrt")
HPP_HARDWARE_MATH(hardwareLog2, "lg2")
HPP_HARDWARE_MATH(hardwareExp2, "ex2")
#undef HPP_HARDWARE_MATH
#endif

template <class Real>
HPP_HD Real quickReciprocal(Real x) {
  return constant<Real>(1) / x;
}

template <class Real>
HPP_HD Real quickReciprocalSqrt(Real x) {
  return constant<Real>(1) / math::sqrt(x);
}

/// base^exponent for a positive, normal base.
template <class Real>
HPP_HD Real quickPow(Real base, Real exponent) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<Real, float>) {
    return hardwareExp2(exponent * hardwareLog2(base));
  } else
#endif
  {
    using std::exp;
    using std::log;
    return exp(exponent * log(base));
  }
}

template <class Real>
HPP_HD Real quickExp(Real x) {
  return quickPow(constant<Real>(2), constant<Real>(1.44269504088896340736) * x);
}

template <class Real>
HPP_HD Real clamped(Real value, double lowest, double highest) {
  return larger(smaller(value, constant<Real>(highest)), constant<Real>(lowest));
}

/// Keeps a value from -limit to limit.
template <class Real>
HPP_HD Real clipped(Real value, Real limit) {
  return larger(smaller(value, limit), -limit);
}

}  // namespace math
}  // namespace hpp
