// The return map as a step in time, for a crystal whose strengths stay in proportion. With the lattice's
// compliance for the spring, it solves
//
//     spring (stress - start) + plastic(stress) = strain + W lever - lever W
//
// where W is the plastic spin. That last term is tiny, but on a face of the yield surface only the spring
// resists it, so it adds up to a large stress. The solve finds the change in stress, which keeps the digits
// of a tiny step, and leaves its factored matrix for the tangent. In its units a system whose shear is 1
// slips by 1, and the strain is at most 1.
#pragma once

#include "points/slip_geometry.hpp"

namespace hpp::detail::inline points {

template <class Real>
struct SlipStep {
  Deviator<Real> change;        ///< Of the stress.
  Vector3<Real> spin;           ///< The axial vector of the plastic spin.
  Real slip;                    ///< The sum of the slips' magnitudes.
  Deviator<Real> slipGradient;  ///< Its derivative by the stress, if that was asked for.
  DeviatorMap<Real> factor;     ///< As solvePositiveDefinite() leaves it.
  MaskOf<Real> converged;

  /// The change in stress that a little more strain would make.
  HPP_HD Deviator<Real> answerTo(Deviator<Real> b) const {
    HPP_UNROLL
    for (int j = 0; j < 5; ++j) {
      b[j] *= factor[j][j];
      HPP_UNROLL
      for (int i = j + 1; i < 5; ++i) b[i] -= factor[i][j] * b[j];
    }
    HPP_UNROLL
    for (int j = 4; j >= 0; --j) {
      b[j] *= factor[j][j];
      HPP_UNROLL
      for (int i = 0; i < j; ++i) b[i] -= factor[j][i] * b[j];
    }
    return b;
  }
};

/// The two halves of SlipKinetics::secant(), for a system that slips both ways.
template <class Real>
struct SlipPower {
  using Law = SlipKinetics<hpp::ScalarOf<Real>>;
  HPP_HD static Real begin(const Law& law, Real shear) { return law.beginSecant(shear); }
  HPP_HD static Real finish(const Law& law, Real begun) { return law.finishSecant(begun); }
};

/// Multiplies component by component, as a diagonal map does.
template <class Real>
HPP_HD Deviator<Real> byComponents(Deviator<Real> a, const Deviator<Real>& b) {
  HPP_UNROLL
  for (int i = 0; i < 5; ++i) a[i] *= b[i];
  return a;
}

template <class Systems>
class SlipSteps {
  using T = typename Systems::Scalar;

 public:
  explicit SlipSteps(std::span<const SlipSystem> systems)
      : law_(SlipKinetics<T>::of(systems[0])), systems_(systems) {}

  [[nodiscard]] HPP_HD T sensitivity() const { return law_.sensitivity; }

  /// The first guess is `growth` times the start.
  template <class Real>
  HPP_HD SlipStep<Real> solve(const Deviator<Real>& start, Real growth, const Deviator<Real>& spring,
                              const Deviator<Real>& strain, const Deviator<Real>& lever,
                              bool wantsGradient) const {
    constexpr int maxIterations = 200;
    // A slip changes by e over a shear of m. The last step is this share of that, and leaves its square.
    constexpr T lastStep = sizeof(T) == 4 ? 0.1 : 0.02;
    // This keeps the matrix positive through the rounding of its stiff directions.
    constexpr T leastSpring = 8 * (sizeof(T) == 4 ? 0x1p-23 : 0x1p-52);
    const Real zero = math::constant<Real>(0);
    const Real one = math::constant<Real>(1);
    const Real exponent = Real(law_.exponent);
    const T tolerance = lastStep * math::smaller(law_.sensitivity, T(0.05));
    Real shears[Systems::capacity];
    Real secants[Systems::capacity];
    Real changes[Systems::capacity];

    // Newton's method is slow from outside the yield surface, so a guess is drawn back to it.
    Real largest = math::constant<Real>(1e-20);
    systems_.resolve(start, [&](int /*s*/, Real shear)
                                HPP_INLINE_LAMBDA { largest = math::larger(largest, math::abs(shear)); });
    SlipStep<Real> result;
    result.change =
        (math::smaller(growth, Real(law_.fastShear) * math::quickReciprocal(largest)) - one) * start;

    const Real unseenGain = math::larger(Real(T(0.1) * tolerance) * spring[0], Real(leastSpring));
    Deviator<Real> drive = strain;
    Deviator<Real> step;
    for (int iteration = 1;; ++iteration) {
      const Deviator<Real> stress = start + result.change;
      systems_.resolve(stress, [&](int s, Real shear) HPP_INLINE_LAMBDA { shears[s] = shear; });
      const Modulus<Real> secant = secantCompliance(shears, secants);
      const Deviator<Real> residual = drive - byComponents(spring, result.change) - applied(secant, stress);
      result.factor = unfolded(exponent * secant);
      HPP_UNROLL
      for (int i = 0; i < 5; ++i)
        result.factor[i][i] += math::larger(spring[i], Real(leastSpring) * result.factor[i][i]);
      step = solvePositiveDefinite(result.factor, residual);

      // The slips take the step to first order, which makes them add up to the plastic strain. Only the
      // shears need settle: where no system is near slipping, the problem is linear.
      Real unsettled = zero;
      systems_.resolve(step, [&](int s, Real change) HPP_INLINE_LAMBDA {
        changes[s] = change;
        unsettled = math::larger(unsettled, math::abs(change));
      });
      result.slip = zero;
      result.spin = systems_.sumOfSpins([&](int s) HPP_INLINE_LAMBDA {
        const Real slip = secants[s] * (shears[s] + exponent * changes[s]);
        result.slip += math::abs(slip);
        return slip;
      });
      const Deviator<Real> turned =
          strain + toDeviator(product(skewMatrix(result.spin + result.spin), toMatrix(lever)));
      // The spring alone may have to take what the strain has just gained.
      const Deviator<Real> gain = turned - drive;
      result.converged = unsettled < Real(tolerance) && dot(gain, gain) < unseenGain * unseenGain;
      if (!math::anyLane(!result.converged) || iteration == maxIterations) break;
      Real overshoot = one;
      systems_.forEach([&](int s) HPP_INLINE_LAMBDA {
        overshoot = math::larger(overshoot, law_.overshoot(shears[s], changes[s]));
      });
      // A lane that has converged stays put, so its result does not depend on its neighbours.
      const Real share = math::where(result.converged, zero, math::quickReciprocal(overshoot));
      result.change = result.change + share * step;
      drive = drive + share * gain;
    }
    result.change = result.change + step;
    result.slipGradient = filled<Real, 5>(zero);
    if (!wantsGradient) return result;
    result.slipGradient = systems_.sumOfGradients([&](int s) HPP_INLINE_LAMBDA -> Real {
      return math::where(shears[s] < zero, -exponent, exponent) * secants[s];
    });
    return result;
  }

 private:
  /// A batch gets a loop for each stage of the power, and a single lane one for all; see split_power.hpp.
  template <class Real>
  HPP_HD Modulus<Real> secantCompliance(const Real* shears, Real* secants) const {
    using Power = SlipPower<Real>;
    if constexpr (std::is_class_v<Real>) {
      systems_.forEach([&](int s) HPP_INLINE_LAMBDA { secants[s] = Power::begin(law_, shears[s]); });
      systems_.forEach([&](int s) HPP_INLINE_LAMBDA { secants[s] = Power::finish(law_, secants[s]); });
    }
    return systems_.sumOfDyads([&](int s) HPP_INLINE_LAMBDA -> Real {
      if constexpr (!std::is_class_v<Real>) secants[s] = Power::finish(law_, Power::begin(law_, shears[s]));
      return secants[s];
    });
  }

  SlipKinetics<T> law_;
  Systems systems_;
};

}  // namespace hpp::detail::inline points
