// The D3Q19 velocity set, and the transforms between its populations and its orthogonal modes.
#pragma once

#include <cstdint>

#include "hpp/core/tensor.hpp"

namespace hpp::d3q19 {

inline constexpr int size = 19;

/// Populations less their weights, f_i - w_i, which keeps the digits of single precision.
template <class Real>
using Populations = Vector<Real, size>;

/// With q = |c|^2, the sums of the populations against:
///   0      1 (the density less 1)       10-12  (3q - 5) (x, y, z)
///   1-3    x, y, z                      13-15  (y^2 - z^2) x, (x^2 - z^2) y, (x^2 - y^2) z
///   4      q - 1                        16     3q^2 - 6q + 1
///   5, 6   x^2 - y^2, q - 3z^2          17, 18 (2q - 3) (x^2 - y^2, q - 3z^2)
///   7-9    xy, xz, yz
template <class Real>
using Modes = Vector<Real, size>;

namespace detail::inline lb {
/// Two bits for each velocity, because device code cannot index a host table.
constexpr std::uint64_t packComponents(int axis) {
  constexpr int components[3][size] = {{0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0},
                                       {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1},
                                       {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1}};
  std::uint64_t bits = 0;
  for (int i = 0; i < size; ++i) bits |= static_cast<std::uint64_t>(components[axis][i] + 1) << 2 * i;
  return bits;
}
inline constexpr std::uint64_t packedX = packComponents(0);
inline constexpr std::uint64_t packedY = packComponents(1);
inline constexpr std::uint64_t packedZ = packComponents(2);
}  // namespace detail::inline lb

/// Velocity 0 is rest. Then come opposite pairs, starting with (1,0,0), (0,1,0), (0,0,1), (1,1,0), (1,-1,0),
/// (1,0,1), (1,0,-1), (0,1,1) and (0,1,-1).
HPP_HD constexpr Vector3<int> velocity(int i) {
  return {static_cast<int>(detail::packedX >> 2 * i & 3) - 1,
          static_cast<int>(detail::packedY >> 2 * i & 3) - 1,
          static_cast<int>(detail::packedZ >> 2 * i & 3) - 1};
}

HPP_HD constexpr int reverse(int i) { return i == 0 ? 0 : ((i - 1) ^ 1) + 1; }

HPP_HD constexpr double weight(int i) { return i == 0 ? 1.0 / 3 : (i <= 6 ? 1.0 / 18 : 1.0 / 36); }

/// The weighted sum of the square of mode k's polynomial.
constexpr double modeNorm(int k) {
  constexpr int ninths[size] = {9, 3, 3, 3, 6, 4, 12, 1, 1, 1, 6, 6, 6, 2, 2, 2, 18, 4, 12};
  return ninths[k] / 9.0;
}

template <class Real>
HPP_HD Modes<Real> toModes(const Populations<Real>& f) {
  Real sum[9];
  Real difference[9];
  HPP_UNROLL
  for (int pair = 0; pair < 9; ++pair) {
    sum[pair] = f[2 * pair + 1] + f[2 * pair + 2];
    difference[pair] = f[2 * pair + 1] - f[2 * pair + 2];
  }
  const Real two = math::constant<Real>(2);
  const Real xy = sum[3] + sum[4];
  const Real xz = sum[5] + sum[6];
  const Real yz = sum[7] + sum[8];
  const Real axial = sum[0] + sum[1] + sum[2];
  const Real diagonal = xy + xz + yz;
  const Real axialPlanar = sum[0] - sum[1];
  const Real diagonalPlanar = xz - yz;
  const Real axialPolar = sum[0] + sum[1] - two * sum[2];
  const Real diagonalPolar = two * xy - xz - yz;

  Modes<Real> m;
  m[0] = f[0] + axial + diagonal;
  m[4] = diagonal - f[0];
  m[5] = diagonalPlanar + axialPlanar;
  m[6] = diagonalPolar + axialPolar;
  m[16] = f[0] + diagonal - two * axial;
  m[17] = diagonalPlanar - axialPlanar;
  m[18] = diagonalPolar - axialPolar;

  // What the diagonals carry along each axis, in the first and the second plane that holds that axis.
  const Real first[3] = {difference[3] + difference[4], difference[3] - difference[4],
                         difference[5] - difference[6]};
  const Real second[3] = {difference[5] + difference[6], difference[7] + difference[8],
                          difference[7] - difference[8]};
  HPP_UNROLL
  for (int a = 0; a < 3; ++a) {
    m[1 + a] = first[a] + second[a] + difference[a];
    m[7 + a] = sum[3 + 2 * a] - sum[4 + 2 * a];
    m[10 + a] = first[a] + second[a] - two * difference[a];
    m[13 + a] = first[a] - second[a];
  }
  return m;
}

/// Mass and momentum are closed by subtraction, so that the rounding of 1/18 and 1/36 does not add up over
/// steps.
template <class Real>
HPP_HD Populations<Real> toPopulations(const Modes<Real>& m) {
  using math::constant;
  const Real axial = constant<Real>(1.0 / 18) * (m[0] - m[16]);
  const Real axialPlanar = constant<Real>(1.0 / 8) * (m[5] - m[17]);
  const Real axialPolar = constant<Real>(1.0 / 24) * (m[6] - m[18]);
  const Real diagonal =
      constant<Real>(1.0 / 36) * m[0] + constant<Real>(1.0 / 24) * m[4] + constant<Real>(1.0 / 72) * m[16];
  const Real diagonalPlanar = constant<Real>(1.0 / 16) * (m[5] + m[17]);
  const Real diagonalPolar = constant<Real>(1.0 / 48) * (m[6] + m[18]);
  const Real planes[3] = {diagonal + constant<Real>(2) * diagonalPolar,
                          diagonal - diagonalPolar + diagonalPlanar,
                          diagonal - diagonalPolar - diagonalPlanar};

  Real even[9] = {axial + axialPolar + axialPlanar, axial + axialPolar - axialPlanar,
                  axial - constant<Real>(2) * axialPolar};
  Real odd[9];
  Real first[3];
  Real second[3];
  HPP_UNROLL
  for (int a = 0; a < 3; ++a) {
    const Real carried = constant<Real>(1.0 / 12) * m[1 + a] + constant<Real>(1.0 / 24) * m[10 + a];
    odd[a] = constant<Real>(0.5) * m[1 + a] - constant<Real>(4) * carried;
    first[a] = carried + constant<Real>(1.0 / 8) * m[13 + a];
    second[a] = carried - constant<Real>(1.0 / 8) * m[13 + a];
    even[3 + 2 * a] = planes[a] + constant<Real>(0.25) * m[7 + a];
    even[4 + 2 * a] = planes[a] - constant<Real>(0.25) * m[7 + a];
  }
  odd[3] = first[0] + first[1];
  odd[4] = first[0] - first[1];
  odd[5] = second[0] + first[2];
  odd[6] = second[0] - first[2];
  odd[7] = second[1] + second[2];
  odd[8] = second[1] - second[2];

  Populations<Real> f;
  f[0] = m[0] - constant<Real>(6) * axial - constant<Real>(12) * diagonal;
  HPP_UNROLL
  for (int pair = 0; pair < 9; ++pair) {
    f[2 * pair + 1] = even[pair] + odd[pair];
    f[2 * pair + 2] = even[pair] - odd[pair];
  }
  return f;
}

}  // namespace hpp::d3q19
