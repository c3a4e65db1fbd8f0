// Numbers that carry their derivatives, so that code templated on the scalar gives its own exact tangent.
#pragma once

#include "hpp/core/tensor.hpp"

namespace hpp::detail {

template <int N>
struct Dual {
  using value_type = double;  // NOLINT(readability-identifier-naming): as in a SIMD batch.

  Dual() = default;
  explicit Dual(double number, const Vector<double, N>& derivatives = {})
      : value(number), slope(derivatives) {}

  friend Dual operator+(const Dual& a, const Dual& b) { return Dual(a.value + b.value, a.slope + b.slope); }
  friend Dual operator-(const Dual& a, const Dual& b) { return Dual(a.value - b.value, a.slope - b.slope); }
  friend Dual operator-(const Dual& a) { return Dual(-a.value, -1 * a.slope); }
  friend Dual operator*(const Dual& a, const Dual& b) {
    return Dual(a.value * b.value, b.value * a.slope + a.value * b.slope);
  }
  friend Dual operator/(const Dual& a, const Dual& b) {
    const double ratio = a.value / b.value;
    return Dual(ratio, 1 / b.value * (a.slope - ratio * b.slope));
  }
  Dual& operator+=(const Dual& b) { return *this = *this + b; }
  Dual& operator-=(const Dual& b) { return *this = *this - b; }
  Dual& operator*=(const Dual& b) { return *this = *this * b; }
  friend bool operator<(const Dual& a, const Dual& b) { return a.value < b.value; }

  friend Dual abs(const Dual& a) { return a.value < 0 ? -a : a; }
  friend Dual min(const Dual& a, const Dual& b) { return b < a ? b : a; }
  friend Dual max(const Dual& a, const Dual& b) { return a < b ? b : a; }
  friend Dual floor(const Dual& a) { return Dual(std::floor(a.value)); }
  friend Dual log(const Dual& a) { return Dual(std::log(a.value), 1 / a.value * a.slope); }
  friend Dual exp(const Dual& a) { return Dual(std::exp(a.value), std::exp(a.value) * a.slope); }
  friend Dual sqrt(const Dual& a) { return Dual(std::sqrt(a.value), 0.5 / std::sqrt(a.value) * a.slope); }

  double value;
  Vector<double, N> slope;
};

}  // namespace hpp::detail
