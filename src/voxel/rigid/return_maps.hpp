// What a cell does against the splitting's spring: it shares a drive between its own stretching and the
// spring's. Rates are over the norm of the mean stretching, and stresses are in the unit that gives the
// spring a compliance of 1.
//
// A map has two steps. strengths() gives those of its systems at the unit rate, and returns a typical one.
// respond() takes them and a drive in crystal components, and gives a stress of NaN if it fails.
#pragma once

#include "hpp/crystal/hardening_model.hpp"
#include "hpp/crystal/rigid_flow.hpp"

namespace hpp::detail::inline voxel {

/// The logarithms of the two units, in 1/s and MPa. In creep the units themselves may be beyond a float's
/// range.
struct LogUnits {
  double rate = 0;
  double stress = 0;
};

/// The factor that takes a strength in MPa to the stress unit, and from the reference rate to the unit rate.
template <class T>
T strengthFactor(const Material& material, const LogUnits& units) {
  return static_cast<T>(
      std::exp(material.rateSensitivity * (units.rate - std::log(material.referenceRate)) - units.stress));
}

template <class Real>
HPP_HD CrystalResponse<Real> responseOf(FlowSolution<Real> solution) {
  Real& first = solution.response.stress[0];
  first = math::where(solution.converged, first, math::constant<Real>(NAN));
  return solution.response;
}

/// The exact counterpart of a database's readers. A nonzero `Count` is the number of slip systems.
template <class T, int Count = 0>
struct ReturnMapSolve {
  using Scalar = T;
  RigidFlow<T> flow;

  template <class Real>
  HPP_HD CrystalResponse<Real> solve(const Deviator<Real>& unitDrive, Real softness,
                                     const Deviator<Real>& guess) const {
    return responseOf(flow.template solve<Count>(unitDrive, softness, guess));
  }
};

/// A crystal whose strengths stay in proportion. The power law is homogeneous, so its response depends only
/// on the drive's direction and on a softness.
template <class Reader>
struct ProportionalMap {
  using Scalar = typename Reader::Scalar;
  static constexpr int strengthCount = 1;
  HardeningCurve<Scalar> curve;
  Scalar sensitivity;
  Reader reader;
  Scalar factor = 0;

  void setUnits(const Material& material, const LogUnits& units) {
    factor = strengthFactor<Scalar>(material, units);
  }

  template <class Real>
  HPP_HD Real strengths(const HardeningModel<Scalar>& hardening, const Real* /*variables*/,
                        const CrystalConditions<Real>& conditions, Real* strengths) const {
    return *strengths = Real(factor) * curve.strength(conditions.slip) *
                        hardening.softening(0, conditions.temperature);
  }

  template <class Reads, class Real>
  HPP_HD CrystalResponse<Real> respond(const Deviator<Real>& drive, const Real* strengths,
                                       const Deviator<Real>& guess, Real* /*rates*/) const {
    const Real size = math::sqrt(dot(drive, drive));
    const Real strength = *strengths * math::quickPow(size, Real(sensitivity));
    const Real perSize = math::quickReciprocal(size);
    CrystalResponse<Real> unit;
    if constexpr (requires { reader.flow; }) {
      unit = reader.solve(perSize * drive, perSize * strength, math::quickReciprocal(strength) * guess);
    } else {
      unit = reader.template respond<Reads>(perSize * drive, perSize * strength);
    }
    return {strength * unit.stress, size * unit.spin, size * unit.slip};
  }
};

/// A crystal under any hardening law. It gives each system's slip rate too.
template <class T>
struct GeneralMap {
  using Scalar = T;
  static constexpr int strengthCount = maxSlipSystems;
  RigidFlow<T> flow;
  T factors[maxSlipSystems]{};

  /// The flow rule keeps its own reference rates.
  void setUnits(const Material& /*material*/, const LogUnits& units) {
    for (int s = 0; s < flow.systemCount(); ++s)
      factors[s] = static_cast<T>(std::exp(flow.system(s).sensitivity * units.rate - units.stress));
  }

  template <class Real>
  HPP_HD Real strengths(const HardeningModel<T>& hardening, const Real* variables,
                        const CrystalConditions<Real>& conditions, Real* strengths) const {
    hardening.strengths(variables, conditions, strengths);
    Real sum = math::constant<Real>(0);
    for (int s = 0; s < flow.systemCount(); ++s) sum += strengths[s] *= Real(factors[s]);
    return sum;
  }

  template <class Reads, class Real>
  HPP_HD CrystalResponse<Real> respond(const Deviator<Real>& drive, const Real* strengths,
                                       const Deviator<Real>& guess, Real* rates) const {
    return responseOf(flow.returnMap(drive, math::constant<Real>(1), strengths, guess, rates));
  }
};

/// A linear liquid, whose viscosity follows the solid's initial strength at the mean rate.
template <class T>
struct PoreMap {
  using Scalar = T;
  static constexpr int strengthCount = 1;
  T factor = 0;

  void setUnits(const Material& solid, const LogUnits& units) {
    constexpr double stressOverStrength = 0.02;  // That is about 1% of the solid's stress.
    factor =
        static_cast<T>(stressOverStrength * solid.weakestStrength() * strengthFactor<double>(solid, units));
  }

  template <class Real>
  HPP_HD Real strengths(const HardeningModel<T>& hardening, const Real* /*variables*/,
                        const CrystalConditions<Real>& conditions, Real* viscosity) const {
    return *viscosity = Real(factor) * hardening.softening(0, conditions.temperature);
  }

  template <class Reads, class Real>
  HPP_HD CrystalResponse<Real> respond(const Deviator<Real>& drive, const Real* viscosity,
                                       const Deviator<Real>& /*guess*/, Real* /*rates*/) const {
    const Real zero = math::constant<Real>(0);
    return {(*viscosity / (math::constant<Real>(1) + *viscosity)) * drive, filled<Real, 3>(zero), zero};
  }
};

}  // namespace hpp::detail::inline voxel
