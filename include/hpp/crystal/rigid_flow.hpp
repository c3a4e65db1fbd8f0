// The exact rigid-viscoplastic point solve, for a scalar or a SIMD batch, on the host or the device.
#pragma once

#include "hpp/core/detail/split_power.hpp"
#include "hpp/crystal/material.hpp"

namespace hpp {

/// A crystal's answer to a stretching D of unit norm, at the reference rate and unit slip resistance.
template <class Real>
struct CrystalResponse {
  Deviator<Real> stress;
  Vector3<Real> spin;  ///< The axial vector of the plastic spin.
  Real slip;           ///< The sum of the slip rates' magnitudes.
};

template <class Real>
struct FlowSolution {
  CrystalResponse<Real> response;  ///< In crystal components.
  MaskOf<Real> converged;
  int iterations;  ///< Of the slowest lane.
};

/// A material's slip systems and the solver's settings. Trivially copyable; T is float or double.
template <class T>
class RigidFlow {
 public:
  static constexpr int maxIterations = 400;

  explicit RigidFlow(const Material& material);

  [[nodiscard]] int systemCount() const { return count_; }

  /// Finds the stress at which slip makes up `stretching`, which has unit norm and crystal components.
  /// `guess` is an earlier solution, or zero. A nonzero `Count` must equal systemCount(); it unrolls the
  /// loops.
  ///
  /// The stress minimises a convex potential. Newton's method on it is damped by the residual, which tames
  /// directions that no active system constrains, and no step takes a slip rate far above 4.
  template <int Count = 0, class Real>
  HPP_HD FlowSolution<Real> solve(const Deviator<Real>& stretching, const Deviator<Real>& guess) const {
    const Real zero = math::constant<Real>(0);
    const Real one = math::constant<Real>(1);
    const int count = Count > 0 ? Count : count_;
    Real shears[Count > 0 ? Count : maxSlipSystems];   // Resolved stress over strength.
    Real secants[Count > 0 ? Count : maxSlipSystems];  // Slip rate over shear.
    Deviator<Real> stress = guess;
    if (const auto cold = dot(guess, guess) == zero; math::anyLane(cold)) {
      stress = blend(cold, math::quickReciprocal(largestShear<Count>(stretching)) * stretching, guess);
    }

    FlowSolution<Real> solution;
    Deviator<Real> step;
    for (solution.iterations = 1;; ++solution.iterations) {
      Deviator<Real> residual = stretching;
      Vector<Deviator<Real>, 5> hessian = filled<Deviator<Real>, 5>(filled<Real, 5>(zero));
      const auto resolve = [&](int s)
                               HPP_INLINE_LAMBDA { shears[s] = dot(cast<Real>(systems_[s].schmid), stress); };
      const auto begin = [&](int s) HPP_INLINE_LAMBDA {
        secants[s] = detail::beginPower(math::larger(math::abs(shears[s]), Real(smallestShear_)));
      };
      const auto finish = [&](int s) HPP_INLINE_LAMBDA {
        secants[s] = detail::finishPower(secants[s], Real(exponent_ - 1));
      };
      inStages<Count, Real>(count, resolve, begin, finish, [&](int s) HPP_INLINE_LAMBDA {
        const Deviator<Real> schmid = cast<Real>(systems_[s].schmid);
        const Deviator<Real> scaled = secants[s] * cast<Real>(systems_[s].unscaledSchmid);
        HPP_UNROLL
        for (int i = 0; i < 5; ++i) {
          residual[i] -= scaled[i] * shears[s];
          HPP_UNROLL
          for (int j = 0; j <= i; ++j) hessian[i][j] += scaled[i] * schmid[j];
        }
      });
      // The Hessian lacks its factor n, so the step takes a factor m.
      const Real misfit = math::sqrt(dot(residual, residual));
      HPP_UNROLL
      for (int i = 0; i < 5; ++i) hessian[i][i] += Real(damping_) * misfit + Real(diagonalFloor_);
      step = solvePositiveDefinite(hessian, Real(sensitivity_) * residual);

      const auto stepIsSmall = dot(step, step) < Real(stepTolerance_ * stepTolerance_);
      // Where rounding keeps the step from shrinking, a tolerance that grows with the count ends the search.
      solution.converged = stepIsSmall || misfit < Real(residualTolerance_ * T(solution.iterations));
      if (!math::anyLane(!solution.converged) || solution.iterations == maxIterations) {
        // A large step from a residual at rounding level is noise.
        step = blend(stepIsSmall, step, filled<Real, 5>(zero));
        break;
      }
      Real overshoot = one;
      forSystems<Count>(count, [&](int s) HPP_INLINE_LAMBDA {
        const Real change = dot(cast<Real>(systems_[s].schmid), step);
        const Real ahead = math::where(change > zero, shears[s], -shears[s]);
        const Real room = math::larger(Real(largestShear_) - ahead, Real(leastRoom_));
        overshoot = math::larger(overshoot, math::abs(change) * math::quickReciprocal(room));
      });
      // A lane that has converged stays put, so its result does not depend on its neighbours.
      stress = blend(solution.converged, stress, stress + math::quickReciprocal(overshoot) * step);
    }

    // The last step is applied to first order, which makes the rates add up to the stretching.
    CrystalResponse<Real>& response = solution.response;
    response = {stress + step, filled<Real, 3>(zero), zero};
    const Deviator<Real> effective = stress + Real(exponent_) * step;
    forSystems<Count>(count, [&](int s) HPP_INLINE_LAMBDA {
      const Real rate = secants[s] * dot(cast<Real>(systems_[s].schmid), effective);
      response.spin = response.spin + rate * cast<Real>(systems_[s].spin);
      response.slip += math::abs(rate);
    });
    return solution;
  }

 private:
  struct System {
    Deviator<T> schmid;  ///< Over the strength ratio.
    Deviator<T> unscaledSchmid;
    Vector3<T> spin;
  };

  template <int Count, class Body>
  HPP_HD static void forSystems(int count, const Body& body) {
    if constexpr (Count > 0) {
      HPP_UNROLL
      for (int s = 0; s < Count; ++s) body(s);
    } else {
      for (int s = 0; s < count; ++s) body(s);
    }
  }

  /// A batch gets a loop for each stage, and a single lane one loop for all, which keeps values in registers.
  template <int Count, class Real, class... Stages>
  HPP_HD static void inStages(int count, const Stages&... stages) {
    if constexpr (std::is_class_v<Real>) {
      (forSystems<Count>(count, stages), ...);
    } else {
      forSystems<Count>(count, [&](int s) HPP_INLINE_LAMBDA { (stages(s), ...); });
    }
  }

  template <int Count, class Real>
  HPP_HD Real largestShear(const Deviator<Real>& stress) const {
    Real largest = math::constant<Real>(0);
    forSystems<Count>(count_, [&](int s) HPP_INLINE_LAMBDA {
      largest = math::larger(math::abs(dot(cast<Real>(systems_[s].schmid), stress)), largest);
    });
    return largest;
  }

  int count_;
  T sensitivity_;
  T exponent_;
  T smallestShear_;  ///< Below this the power would underflow.
  T largestShear_;
  T leastRoom_;
  T damping_;
  T diagonalFloor_;
  T stepTolerance_;
  T residualTolerance_;
  System systems_[maxSlipSystems]{};
};

}  // namespace hpp
