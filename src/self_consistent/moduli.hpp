// The algebra of symmetric maps between Deviators, for any lanes.
#pragma once

#include "hpp/core/maps.hpp"

namespace hpp::detail::inline self_consistent {

/// A symmetric DeviatorMap: its lower triangle, by rows.
template <class Real>
using Modulus = Vector<Real, 15>;

HPP_HD constexpr int placeOf(int i, int j) { return i < j ? j * (j + 1) / 2 + i : i * (i + 1) / 2 + j; }

/// Makes each entry by entry(i, j), with j <= i. A Size of 6 makes a Stiffness.
template <class Real, int Size = 5, class Entry>
HPP_HD auto modulusBy(const Entry& entry) {
  Vector<Real, Size*(Size + 1) / 2> result;
  HPP_UNROLL
  for (int i = 0; i < Size; ++i) {
    HPP_UNROLL
    for (int j = 0; j <= i; ++j) result[placeOf(i, j)] = entry(i, j);
  }
  return result;
}

template <class Real>
HPP_HD Modulus<Real> isotropicModulus(Real value) {
  return modulusBy<Real>([&](int i, int j)
                             HPP_INLINE_LAMBDA { return i == j ? value : math::constant<Real>(0); });
}

template <class Real>
HPP_HD DeviatorMap<Real> unfolded(const Modulus<Real>& a) {
  DeviatorMap<Real> map;
  HPP_UNROLL
  for (int at = 0; at < 25; ++at) map[at / 5][at % 5] = a[placeOf(at / 5, at % 5)];
  return map;
}

template <class Real>
HPP_HD Deviator<Real> applied(const Modulus<Real>& a, const Deviator<Real>& v) {
  return mapped(unfolded(a), v);
}

/// Adds a b^T, which must be symmetric.
template <class Real>
HPP_HD void addOuter(Modulus<Real>& sum, const Deviator<Real>& a, const Deviator<Real>& b) {
  sum = modulusBy<Real>([&](int i, int j) HPP_INLINE_LAMBDA { return sum[placeOf(i, j)] + a[i] * b[j]; });
}

/// Q A Q^T.
template <class Real>
HPP_HD Modulus<Real> turned(const DeviatorMap<Real>& q, const Modulus<Real>& a) {
  Modulus<Real> result;
  HPP_UNROLL
  for (int i = 0; i < 5; ++i) {
    const Deviator<Real> image = applied(a, q[i]);
    HPP_UNROLL
    for (int j = 0; j <= i; ++j) result[placeOf(i, j)] = dot(image, q[j]);
  }
  return result;
}

/// Of a positive definite Modulus or Stiffness, by sweeping each pivot in turn.
template <class Real, int Entries>
HPP_HD Vector<Real, Entries> inverted(Vector<Real, Entries> a) {
  constexpr int size = Entries == 15 ? 5 : 6;
  HPP_UNROLL
  for (int k = 0; k < size; ++k) {
    const Real pivot = math::quickReciprocal(a[placeOf(k, k)]);
    a = modulusBy<Real, size>([&](int i, int j) HPP_INLINE_LAMBDA {
      if (i == k) return j == k ? -pivot : pivot * a[placeOf(j, k)];
      const Real scaled = pivot * a[placeOf(i, k)];
      return j == k ? scaled : a[placeOf(i, j)] - scaled * a[placeOf(j, k)];
    });
  }
  return modulusBy<Real, size>([&](int i, int j) HPP_INLINE_LAMBDA { return -a[placeOf(i, j)]; });
}

/// What rotated() does to a Deviator, as a map.
template <class Real>
HPP_HD DeviatorMap<Real> deviatorRotation(const Matrix3<Real>& r) {
  const Real rootHalf = math::constant<Real>(0.70710678118654752440);
  const Real rootTwo = rootHalf + rootHalf;
  const auto dyad = [&](int i, int j) HPP_INLINE_LAMBDA { return toDeviator(outer(r[i], r[j])); };
  return {{rootHalf * (dyad(0, 0) - dyad(1, 1)), math::constant<Real>(1.22474487139158904910) * dyad(2, 2),
           rootTwo * dyad(1, 2), rootTwo * dyad(0, 2), rootTwo * dyad(0, 1)}};
}

template <class Real>
HPP_HD DeviatorMap<Real> transposedMap(const DeviatorMap<Real>& a) {
  DeviatorMap<Real> result;
  HPP_UNROLL
  for (int at = 0; at < 25; ++at) result[at / 5][at % 5] = a[at % 5][at / 5];
  return result;
}

}  // namespace hpp::detail::inline self_consistent
