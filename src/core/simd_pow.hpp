// math::quickPow for a batch of floats. With no zeros, infinities or subnormals to handle, it takes a third
// of the instructions of a general logarithm and exponential, and is as accurate.
#pragma once

#include <cstdint>
#include <numbers>

#include "core/simd.hpp"

template <>
HPP_HD xsimd::batch<float> hpp::math::quickPow(xsimd::batch<float> base, xsimd::batch<float> exponent) {
  using Real = xsimd::batch<float>;
  using Floats [[gnu::vector_size(sizeof(Real))]] = float;
  using Bits [[gnu::vector_size(sizeof(Real))]] = std::int32_t;
  constexpr double ln2 = std::numbers::ln2;
  constexpr int mantissaBits = 23;

  // base = 2^octave m, with m within a factor sqrt 2 of 1; log m = 2 atanh((m - 1) / (m + 1)).
  const auto bits = __builtin_bit_cast(Bits, base);
  const Bits octave =
      (bits - __builtin_bit_cast(std::int32_t, std::numbers::sqrt2_v<float> / 2)) >> mantissaBits;
  const auto m = __builtin_bit_cast(Floats, bits - (octave << mantissaBits));
  const Floats s = (m - 1) / (m + 1);
  Floats series{};
  HPP_UNROLL
  for (int k = 9; k >= 1; k -= 2)
    series = (k == 9 ? series : series * (s * s)) + static_cast<float>(2 / (k * ln2));
  const Real log2 = __builtin_bit_cast(Real, __builtin_convertvector(octave, Floats) + s * series);

  // Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits.
  const auto power = __builtin_bit_cast(Floats, xsimd::clip(exponent * log2, Real(-120), Real(120)));
  const Floats shifted = power + 0x1.8p23F;
  const Floats x = (power - (shifted - 0x1.8p23F)) * static_cast<float>(ln2);
  const Floats low = (1 + x) + x * x * (1.0F / 2 + x * (1.0F / 6));
  const Floats high = (1.0F / 24 + x * (1.0F / 120)) + x * x * (1.0F / 720 + x * (1.0F / 5040));
  const Floats rest = low + (x * x) * (x * x) * high;
  return __builtin_bit_cast(
      Real, __builtin_bit_cast(Bits, rest) + (__builtin_bit_cast(Bits, shifted) << mantissaBits));
}
