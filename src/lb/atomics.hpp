// Sums and minima that do not depend on the order in which threads arrive.
#pragma once

#include <cmath>
#include <cstdint>

#include "hpp/core/macros.hpp"

namespace hpp::detail::inline lb {

/// Returns the value before.
HPP_HD std::int64_t addAtomically(std::int64_t& target, std::int64_t value) {
#ifdef __CUDA_ARCH__
  return static_cast<std::int64_t>(
      atomicAdd(reinterpret_cast<unsigned long long*>(&target), static_cast<unsigned long long>(value)));
#else
  return __atomic_fetch_add(&target, value, __ATOMIC_RELAXED);
#endif
}

HPP_HD void lowerAtomically(std::int64_t& target, std::int64_t value) {
#ifdef __CUDA_ARCH__
  if (value < target) atomicMin(reinterpret_cast<long long*>(&target), static_cast<long long>(value));
#else
  std::int64_t seen = __atomic_load_n(&target, __ATOMIC_RELAXED);
  while (value < seen &&
         !__atomic_compare_exchange_n(&target, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
#endif
}

/// A fixed-point sum of up to 2^33 terms, in steps of 2^-120. All zero bytes are zero.
struct ExactSum {
  static constexpr int digitCount = 5;
  static constexpr double base = 0x1p30;

  std::int64_t digits[digitCount];

  /// Drops NaN and terms beyond 2^40, which only an unstable flow has.
  HPP_HD void add(double term) {
    if (!(std::abs(term) < 0x1p40)) return;
    for (std::int64_t& digit : digits) {
      const auto whole = static_cast<std::int64_t>(term);
      if (whole != 0) addAtomically(digit, whole);
      term = (term - static_cast<double>(whole)) * base;
    }
  }

  [[nodiscard]] double value() const {
    long double sum = 0;
    long double unit = 1;
    for (const std::int64_t digit : digits) {
      sum += unit * digit;
      unit /= base;
    }
    return static_cast<double>(sum);
  }
};

}  // namespace hpp::detail::inline lb
