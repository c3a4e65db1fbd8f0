// The collision of one node, in lattice units, for float, double, a SIMD batch or a CUDA thread.
#pragma once

#include <cstdint>

#include "hpp/core/random.hpp"
#include "hpp/lb/d3q19.hpp"

namespace hpp::d3q19 {

/// Modes 4 to 18 relax and fluctuate; the first four are conserved.
inline constexpr int firstRelaxedMode = 4;
inline constexpr int relaxedModeCount = size - firstRelaxedMode;

/// Made by makeCollision() in parameters.hpp.
template <class T>
struct Collision {
  Vector<T, relaxedModeCount> factor;  ///< The part of a mode's distance from equilibrium that a step leaves.
  Vector<T, relaxedModeCount> noise;   ///< A mode's random kick at density 1.
  T inertia;                           ///< 1, or 0 in Stokes mode.
};

template <class Real>
HPP_HD Real densityOf(const Modes<Real>& m) {
  return math::constant<Real>(1) + m[0];
}

/// Density times velocity, which counts half of the step's force.
template <class Real>
HPP_HD Vector3<Real> momentumOf(const Modes<Real>& m, const Vector3<Real>& force) {
  return Vector3<Real>{m[1], m[2], m[3]} + math::constant<Real>(0.5) * force;
}

/// Whether the density is positive and bounded and the flow is slower than sound. False for NaN.
template <class Real>
HPP_HD MaskOf<Real> isPhysical(const Real& density, const Vector3<Real>& momentum) {
  return density > math::constant<Real>(0) && density < math::constant<Real>(1e6) &&
         math::constant<Real>(3) * dot(momentum, momentum) < density * density;
}

/// Modes 4 to 9 of the tensor (a b + b a) / 2.
template <class Real>
HPP_HD Vector<Real, 6> stressModes(const Vector3<Real>& a, const Vector3<Real>& b) {
  const Real half = math::constant<Real>(0.5);
  const Real xx = a[0] * b[0];
  const Real yy = a[1] * b[1];
  const Real zz = a[2] * b[2];
  return {xx + yy + zz,
          xx - yy,
          xx + yy - zz - zz,
          half * (a[0] * b[1] + a[1] * b[0]),
          half * (a[0] * b[2] + a[2] * b[0]),
          half * (a[1] * b[2] + a[2] * b[1])};
}

/// The equilibrium that has this velocity under this force.
template <class T>
HPP_HD Modes<T> equilibrium(T excessDensity, const Vector3<T>& velocity, const Vector3<T>& force, T inertia) {
  const Vector3<T> momentum = (1 + excessDensity) * velocity;
  const Vector<T, 6> stress = stressModes(inertia * velocity, momentum);
  Modes<T> m{excessDensity};
  HPP_UNROLL
  for (int a = 0; a < 3; ++a) m[1 + a] = momentum[a] - force[a] / 2;
  HPP_UNROLL
  for (int k = 0; k < 6; ++k) m[firstRelaxedMode + k] = stress[k];
  return m;
}

/// The deterministic part of a collision. Unless `forced`, the force must be zero, and its terms are skipped.
template <class Real>
HPP_HD void relax(Modes<Real>& m, const Collision<ScalarOf<Real>>& collision, const Vector3<Real>& force,
                  bool forced = true) {
  const Vector3<Real> momentum = momentumOf(m, force);
  const Vector3<Real> advection = (Real(collision.inertia) / densityOf(m)) * momentum;
  const Vector<Real, 6> balanced = stressModes(advection, momentum);
  HPP_UNROLL
  for (int k = 0; k < relaxedModeCount; ++k) {
    Real& mode = m[firstRelaxedMode + k];
    const Real factor(collision.factor[k]);
    mode = k < 6 ? balanced[k] + factor * (mode - balanced[k]) : factor * mode;
  }
  if (!forced) return;
  const Vector<Real, 6> source = stressModes(advection, force);
  HPP_UNROLL
  for (int a = 0; a < 3; ++a) m[1 + a] += force[a];
  HPP_UNROLL
  for (int k = 0; k < 6; ++k) m[firstRelaxedMode + k] += Real(1 + collision.factor[k]) * source[k];
}

/// Independent numbers of mean 0 and variance 1, uniform on 65536 levels. `node` is a global id below 2^47.
template <class T>
HPP_HD Vector<T, relaxedModeCount> nodeNoise(std::uint64_t seed, std::uint64_t step, std::uint64_t node) {
  constexpr T levelSpacing = T(5.2857995842606035e-05);  // sqrt(12 / (65536^2 - 1))
  Vector<T, relaxedModeCount> numbers;
  HPP_UNROLL
  for (int half = 0; half < 2; ++half) {
    const RandomBits bits = randomBits(seed, RandomPurpose::FluidNoise, (step >> 32 << 48) + 2 * node + half,
                                       static_cast<std::uint32_t>(step));
    HPP_UNROLL
    for (int k = 0; k < 8 - half; ++k) {
      const auto level = static_cast<int>(bits[k / 2] >> 16 * (k % 2) & 0xFFFF);
      numbers[8 * half + k] = (static_cast<T>(level) - T(32767.5)) * levelSpacing;
    }
  }
  return numbers;
}

/// Relaxes, forces and, if `thermal`, kicks the populations. Returns whether they came in physical.
template <class Real>
HPP_HD MaskOf<Real> collide(Populations<Real>& f, const Collision<ScalarOf<Real>>& collision,
                            const Vector3<Real>& force, bool forced,
                            const Vector<Real, relaxedModeCount>& random, bool thermal) {
  Modes<Real> m = toModes(f);
  const MaskOf<Real> physical = isPhysical(densityOf(m), momentumOf(m, force));
  relax(m, collision, force, forced);
  if (thermal) {
    const Real scale = math::sqrt(densityOf(m));
    HPP_UNROLL
    for (int k = 0; k < relaxedModeCount; ++k) {
      m[firstRelaxedMode + k] += Real(collision.noise[k]) * scale * random[k];
    }
  }
  f = toPopulations(m);
  return physical;
}

}  // namespace hpp::d3q19
