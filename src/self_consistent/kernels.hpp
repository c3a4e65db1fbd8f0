// The kernels of grains in a medium. Stresses are in MPa, and rates in units of the mean stretching's norm.
#pragma once

#include "grains/motion.hpp"
#include "grains/weighted_sums.hpp"
#include "hpp/crystal/rigid_flow.hpp"
#include "self_consistent/moduli.hpp"

namespace hpp::detail::inline self_consistent {

/// What a grain keeps from one pass to the next, and from step to step as a guess. With the stress among its
/// CrystalRows, these describe the point at which it was last linearised, in crystal components.
struct LinearRow {
  static constexpr int orientation = 0;
  static constexpr int stretching = 4;
  static constexpr int slip = 9;
  static constexpr int stiffness = 10;  ///< This is the inverse of the grain's compliance plus the spring.
  static constexpr int softness = 25;   ///< Each system slips at unit rate where this times its stress is 1.
};

/// A grain's stretching plus the spring times its stress is the drive. Both have sample components.
struct Coupling {
  Modulus<double> spring;
  Deviator<double> drive;
};

struct EmbeddedGrains {
  MovingCrystals<double> crystals;
  Tiles<double> linear;
  bool isIsotropic;
  RigidFlow<double> flow;  ///< Its reference rates are 1.
};

template <Lanes L>
HPP_HD Deviator<typename L::Real> sampleStress(const L& lanes, const Tiles<double>& state,
                                               const Tiles<double>& linear) {
  return rotated(rotationMatrix(linear.of(lanes).template read<4>(LinearRow::orientation)),
                 state.of(lanes).template read<5>(CrystalRows::guess));
}

struct PrepareSum {
  static constexpr int logGrowth = 0;   ///< This is of the stress,
  static constexpr int logWeakest = 1;  ///< and this of the least strength. It is found only at a cold start.
  static constexpr int strongest = 2;
  static constexpr int end = 3;
};

/// Finds the orientations and strengths after a motion, and scales each grain's stress with its strength.
struct PrepareGrains {
  using Scalar = double;
  static constexpr int sumCount = PrepareSum::end;

  EmbeddedGrains grains;
  Motion<double> motion;
  Vector<double, maxSlipSystems> rateFactors;  ///< A strength times this is the stress at unit rate.
  bool limitsTwins;
  bool startsCold;

  template <Lanes L, class Real = typename L::Real>
  HPP_HD Vector<Real, sumCount> operator()(const L& lanes) const {
    const MovingCrystals<double>& crystals = grains.crystals;
    const auto state = crystals.state.of(lanes);
    const auto linear = grains.linear.of(lanes);
    CrystalConditions<Real> conditions;
    Real variables[maxLawVariables];
    if (motion.strain > 0) {
      linear.write(LinearRow::orientation, crystals.moved<true>(lanes, motion, conditions, variables));
    } else {
      linear.write(LinearRow::orientation, crystals.moved<false>(lanes, motion, conditions, variables));
      state.read(crystals.hardeningRow, crystals.hardening.variableCount, variables);
    }
    Real strengths[maxSlipSystems];
    crystals.hardening.unlimitedStrengths<false>(variables, conditions, strengths);
    if (limitsTwins) crystals.hardening.twins.limitRates(variables, strengths);

    const Real zero = math::constant<Real>(0);
    const Deviator<Real> stress =
        startsCold ? filled<Real, 5>(zero) : state.template read<5>(CrystalRows::guess);
    Real shearBefore = zero;
    Real shearAfter = zero;
    Real softest = zero;
    Real strongest = zero;
    for (int s = 0; s < grains.flow.systemCount(); ++s) {
      const SlipKinetics<double>& system = grains.flow.system(s);
      const Real resolved = dot(cast<Real>(system.schmid), stress);
      const Real load = system.inItsSense(math::abs(resolved), resolved) + Real(1e-30);
      const Real strength = Real(rateFactors[s]) * strengths[s];
      const Real softness = Real(1) / strength;
      strongest = math::larger(strongest, strength);
      shearBefore = math::larger(shearBefore, load * linear[LinearRow::softness + s]);
      shearAfter = math::larger(shearAfter, load * softness);
      softest = math::larger(softest, softness);
      linear.write(LinearRow::softness + s, softness);
    }
    const Real scale = startsCold ? Real(1) : shearBefore / shearAfter;
    state.write(CrystalRows::guess, scale * stress);
    return {math::log(scale), startsCold ? -math::log(softest) : zero, strongest};
  }
};

struct PassSum {
  static constexpr int stress = 0;
  static constexpr int stiffness = 5;         ///< This is the derivative of the stress by the drive,
  static constexpr int secantStiffness = 20;  ///< and this the same if the grain were its secant solid.
  static constexpr int squaredResidual = 35;
  static constexpr int end = 36;
};

/// Takes each grain to the drive by Newton's method. The medium is still changing, so it takes only as many
/// steps as bring it near, which is mostly one. In single precision, a grain that would need an exact solve
/// is left as it was, and makes the sums NaN.
template <class T>
struct SolveGrains {
  using Scalar = T;
  static constexpr int sumCount = PassSum::end;
  static constexpr bool isSingle = std::is_same_v<T, float>;

  Tiles<double> crystals;
  Tiles<double> linearisations;
  bool isIsotropic;  ///< It needs double precision, as does an exact pass.
  RigidFlow<T> flow;
  Coupling coupling;
  bool exactly;
  bool needsSecant;  ///< The systems must then share one exponent.

  template <class Real>
  struct Linearised {
    Deviator<Real> stretching;
    Modulus<Real> compliance;
    Real slip;
  };

  template <Lanes L, class Real = typename L::Real>
  HPP_HD Vector<Real, sumCount> operator()(const L& lanes) const {
    constexpr int patience = 12;
    constexpr double tolerance = 0.15;  // A grain takes another step while its residual is more than this.
    const auto state = crystals.of(lanes);
    const auto linear = linearisations.of(lanes);
    const DeviatorMap<Real> toSample =
        deviatorRotation(rotationMatrix(linear.template read<4>(LinearRow::orientation)));
    const DeviatorMap<Real> toCrystal = transposedMap(toSample);
    const Modulus<Real> spring = turned(toCrystal, cast<Real>(coupling.spring));
    const Deviator<Real> drive = mapped(toCrystal, cast<Real>(coupling.drive));
    Deviator<Real> stress = state.template read<5>(CrystalRows::guess);
    Modulus<Real> stiffness = linear.template read<15>(LinearRow::stiffness);
    Real slip = linear[LinearRow::slip];
    Deviator<Real> residual =
        drive - linear.template read<5>(LinearRow::stretching) - applied(spring, stress);
    Deviator<Real> step = applied(stiffness, residual);
    Linearised<Real> found;
    for (int attempt = exactly || isIsotropic ? patience : 0;; ++attempt) {
      if (attempt == patience) {
        if constexpr (isSingle) {
          return filled<Real, sumCount>(math::constant<Real>(NAN));
        } else {
          stress = solveExactly(linear, drive, spring, stress);
          step = filled<Real, 5>(math::constant<Real>(0));
        }
      }
      found = linearised(linear, stress + step);
      // Newton's method is slow from far outside the yield surface, so a step that lands there is cut.
      if (const auto isWild = !(found.slip < math::constant<Real>(3) * slip + math::constant<Real>(8));
          attempt < patience && math::anyLane(isWild)) {
        step = math::where(isWild, math::constant<Real>(1) / overshoot(linear, stress, step),
                           math::constant<Real>(1)) *
               step;
        slip = math::where(isWild, math::constant<Real>(1e30), slip);
        continue;
      }
      stress = stress + step;
      slip = found.slip;
      stiffness = inverted(found.compliance + spring);
      residual = drive - found.stretching - applied(spring, stress);
      step = applied(stiffness, residual);
      if (attempt == patience ||
          !math::anyLane(!(dot(residual, residual) < math::constant<Real>(tolerance * tolerance))))
        break;
    }
    state.write(CrystalRows::guess, stress);
    linear.write(LinearRow::stretching, found.stretching);
    linear.write(LinearRow::slip, slip);
    linear.write(LinearRow::stiffness, stiffness);

    auto terms = filled<Real, sumCount>(math::constant<Real>(0));
    const auto put = [&]<int N>(int row, const Vector<Real, N>& values) HPP_INLINE_LAMBDA {
      HPP_UNROLL
      for (int i = 0; i < N; ++i) terms[row + i] = values[i];
    };
    put(PassSum::stress, mapped(toSample, exactly ? stress : stress + step));
    put(PassSum::stiffness, turned(toSample, stiffness));
    if (needsSecant)
      put(PassSum::secantStiffness, turned(toSample, inverted(secantOf(found, stress) + spring)));
    terms[PassSum::squaredResidual] = dot(residual, residual);
    return terms;
  }

  template <class Rows, class Real>
  HPP_HD Linearised<Real> linearised(const Rows& linear, const Deviator<Real>& stress) const {
    Linearised<Real> sums{filled<Real, 5>(math::constant<Real>(0)), filled<Real, 15>(math::constant<Real>(0)),
                          math::constant<Real>(0)};
    if (!isSingle && isIsotropic) {
      const SlipKinetics<T>& law = flow.system(0);
      const Real softness = math::constant<Real>(1.22474487139158904910) * linear[LinearRow::softness];
      const Real size = sizeOf(stress);
      const Real fluidity = softness * law.secant(softness * size);
      sums = {fluidity * stress, isotropicModulus(fluidity), fluidity * size};
      addOuter(sums.compliance, (Real(law.exponent - 1) / (size * size)) * stress, sums.stretching);
      return sums;
    }
    for (int s = 0; s < flow.systemCount(); ++s) {
      const SlipKinetics<T>& system = flow.system(s);
      const Deviator<Real> schmid = cast<Real>(system.schmid);
      const Real softness = linear[LinearRow::softness + s];
      const Real shear = softness * dot(schmid, stress);
      const Real secant = system.quickSecant(shear);
      const Real rate = secant * shear;
      sums.stretching = sums.stretching + rate * schmid;
      addOuter(sums.compliance, (secant * (Real(system.exponent) * softness)) * schmid, schmid);
      sums.slip += math::abs(rate);
    }
    return sums;
  }

  /// It is never zero.
  template <class Real>
  HPP_HD static Real sizeOf(const Deviator<Real>& stress) {
    return hpp::norm(stress) + math::constant<Real>(1e-100);
  }

  template <class Real>
  HPP_HD Modulus<Real> secantOf(const Linearised<Real>& found, const Deviator<Real>& stress) const {
    if (!isSingle && isIsotropic) return isotropicModulus(found.slip / sizeOf(stress));
    return Real(flow.system(0).sensitivity) * found.compliance;
  }

  template <class Rows, class Real>
  HPP_HD Real overshoot(const Rows& linear, const Deviator<Real>& stress, const Deviator<Real>& step) const {
    Real most = math::constant<Real>(1);
    for (int s = 0; s < flow.systemCount(); ++s) {
      const SlipKinetics<T>& system = flow.system(s);
      const Deviator<Real> gradient = linear[LinearRow::softness + s] * cast<Real>(system.schmid);
      const Real change = dot(gradient, step);
      most = math::larger(most, system.inItsSense(system.overshoot(dot(gradient, stress), change), change));
    }
    return most;
  }

  /// A failed solve gives NaN, which the host finds in the sums.
  template <class Rows, class Real>
  HPP_HD_CALLED Deviator<Real> solveExactly(Rows linear, Deviator<Real> drive, Modulus<Real> spring,
                                            Deviator<Real> guess) const {
    Real strengths[maxSlipSystems];
    Real rates[maxSlipSystems];
    for (int s = 0; s < flow.systemCount(); ++s)
      strengths[s] = math::constant<Real>(1) / linear[LinearRow::softness + s];
    const FlowSolution<Real> solution = flow.returnMap(drive, unfolded(spring), strengths, guess, rates);
    return math::where(solution.converged, math::constant<Real>(1), Real(NAN)) * solution.response.stress;
  }
};

struct RateSum {
  static constexpr int squaredChange = 0;  ///< This is of the systems' rates, since they were last accepted.
  static constexpr int power = 1;
  static constexpr int end = 2;
};

/// Completes a solve. Each grain's last step is applied to first order, so its rates meet the drive.
struct FindGrainRates {
  using Scalar = double;
  static constexpr int sumCount = RateSum::end;

  EmbeddedGrains grains;
  Coupling coupling;
  Deviator<double> meanStretching;
  Vector3<Deviator<double>> inclusionSpin;  ///< It acts on a grain's stretching less the mean.

  template <Lanes L, class Real = typename L::Real>
  HPP_HD Vector<Real, sumCount> operator()(const L& lanes) const {
    const auto linear = grains.linear.of(lanes);
    const auto rates = grains.crystals.newRates.of(lanes);
    const auto oldRates = grains.crystals.oldRates.of(lanes);
    const Matrix3<Real> rotation = rotationMatrix(linear.template read<4>(LinearRow::orientation));
    const Deviator<Real> stress = grains.crystals.state.of(lanes).template read<5>(CrystalRows::guess);
    const auto stretchingAt = [&](const Deviator<Real>& tried) HPP_INLINE_LAMBDA {
      return cast<Real>(coupling.drive) - applied(cast<Real>(coupling.spring), rotated(rotation, tried));
    };
    const Deviator<Real> step = applied(
        linear.template read<15>(LinearRow::stiffness),
        rotated(transposed(rotation), stretchingAt(stress)) - linear.template read<5>(LinearRow::stretching));
    const Deviator<Real> stretching = stretchingAt(stress + step);

    const Real perRate = Real(1 / hpp::norm(meanStretching));
    Vector3<Real> plasticSpin = filled<Real, 3>(Real(0));
    Real slip = Real(0);
    Real squaredChange = Real(0);
    for (int s = 0; s < grains.flow.systemCount(); ++s) {
      const SlipKinetics<double>& system = grains.flow.system(s);
      Real rate = Real(0);
      if (!grains.isIsotropic) {
        const Real softness = linear[LinearRow::softness + s];
        const Real shear = softness * dot(cast<Real>(system.schmid), stress);
        const Real change = softness * dot(cast<Real>(system.schmid), step);
        rate = perRate * system.quickSecant(shear) * (shear + Real(system.exponent) * change);
        plasticSpin = plasticSpin + rate * cast<Real>(system.spin);
      } else if (s == 0) {
        rate = perRate * hpp::norm(stretching);
      }
      rates.write(RateRow::systems + s, rate);
      slip += math::abs(rate);
      const Real change = rate - oldRates[RateRow::systems + s];
      squaredChange += change * change;
    }
    const Deviator<Real> excess = perRate * (stretching - cast<Real>(meanStretching));
    const Vector3<Real> spin{dot(cast<Real>(inclusionSpin[0]), excess),
                             dot(cast<Real>(inclusionSpin[1]), excess),
                             dot(cast<Real>(inclusionSpin[2]), excess)};
    rates.write(RateRow::spin, spin - product(rotation, plasticSpin));
    rates.write(RateRow::slip, slip);
    return {squaredChange, perRate * dot(rotated(rotation, stress), stretching)};
  }
};

/// The scatter of the grains' stresses about a mean, each times its weight once more.
struct MeasureScatter {
  using Scalar = double;
  static constexpr int sumCount = 15;

  Tiles<double> state;
  Tiles<double> linear;
  const double* weights;
  Deviator<double> mean;

  template <Lanes L, class Real = typename L::Real>
  HPP_HD Modulus<Real> operator()(const L& lanes) const {
    const Deviator<Real> excess = sampleStress(lanes, state, linear) - cast<Real>(mean);
    auto scatter = filled<Real, 15>(Real(0));
    addOuter(scatter, lanes.load(weights + lanes.first) * excess, excess);
    return scatter;
  }
};

struct ActivitySum {
  static constexpr int maxFamilies = 16;

  static constexpr int activeSystems = 0;  ///< This is the slip rate times the count of busy systems.
  static constexpr int meanStrength = 1;
  static constexpr int stressOverStrength = 2;  ///< These five are over the first system's strength.
  static constexpr int families = 7;
  static constexpr int end = families + maxFamilies;
};

/// What VPSC reports of the last solve. Strengths are those at unit rate.
struct MeasureActivity {
  using Scalar = double;
  static constexpr int sumCount = ActivitySum::end;

  MovingCrystals<double> crystals;
  Tiles<double> linear;

  template <Lanes L, class Real = typename L::Real>
  HPP_HD Vector<Real, sumCount> operator()(const L& lanes) const {
    constexpr double busyShare = 0.05;  // A system is busy at this share of its grain's highest rate.
    const int count = crystals.hardening.systemCount;
    const auto rates = crystals.newRates.of(lanes);
    const auto own = linear.of(lanes);
    auto terms = filled<Real, sumCount>(Real(0));
    Real highest = Real(0);
    for (int s = 0; s < count; ++s) {
      const Real rate = math::abs(rates[RateRow::systems + s]);
      highest = math::larger(highest, rate);
      terms[ActivitySum::families + crystals.hardening.traits[s].family] += rate;
      terms[ActivitySum::meanStrength] += Real(1.0 / count) / own[LinearRow::softness + s];
    }
    for (int s = 0; s < count; ++s) {
      const auto isBusy = math::abs(rates[RateRow::systems + s]) >= Real(busyShare) * highest;
      terms[ActivitySum::activeSystems] += math::where(isBusy, rates[RateRow::slip], Real(0));
    }
    const Deviator<Real> stress = sampleStress(lanes, crystals.state, linear);
    HPP_UNROLL
    for (int i = 0; i < 5; ++i)
      terms[ActivitySum::stressOverStrength + i] = stress[i] * own[LinearRow::softness];
    return terms;
  }
};

#define HPP_EMBEDDED_GRAIN_LOOPS                    \
  HPP_LANE_LOOP(WeightedSums<PrepareGrains>);       \
  HPP_LANE_LOOP(WeightedSums<SolveGrains<float>>);  \
  HPP_LANE_LOOP(WeightedSums<SolveGrains<double>>); \
  HPP_LANE_LOOP(WeightedSums<FindGrainRates>);      \
  HPP_LANE_LOOP(WeightedSums<MeasureScatter>);      \
  HPP_LANE_LOOP(WeightedSums<MeasureActivity>)

}  // namespace hpp::detail::inline self_consistent
