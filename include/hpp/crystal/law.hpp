// What a hardening law is given to work with. docs/adding-a-law.md says what it must provide.
#pragma once

#include <array>

#include "hpp/core/maps.hpp"
#include "hpp/crystal/material.hpp"

namespace hpp {

/// What a law may depend on beside its own state. Real is a scalar or a SIMD batch.
template <class Real>
struct CrystalConditions {
  Real temperature;  ///< In kelvin.
  Real strainRate;   ///< The norm of the sample's deviatoric stretching, in 1/s.
  Real slip;         ///< The sum over all systems and all earlier steps.

  // Only elastic crystals give these.
  Real time = {};             ///< The step lasts so many seconds.
  Matrix3<Real> stress = {};  ///< In MPa and crystal components.
  Real shearModulus = {};     ///< This and the next are of Voigt's average.
  Real poissonRatio = {};
};

/// A law that reads the strain rate takes any lower one for this, in 1/s.
inline constexpr double leastStrainRate = 1e-20;

template <class Real>
HPP_HD Real logVonMisesRate(const CrystalConditions<Real>& conditions) {
  return math::log(math::constant<Real>(0.81649658092772603273) *
                   math::larger(conditions.strainRate, math::constant<Real>(leastStrainRate)));
}

/// The slips of one step.
template <class Real>
struct Slips {
  const Real* ofSystem;    ///< These have signs.
  Real total;              ///< The sum of their magnitudes.
  Real twinFraction = {};  ///< So much of the crystal has twinned, half way through the step.
  bool byEuler = false;    ///< A law that VPSC steps by forward Euler does the same, to give its numbers.
};

/// What is fixed about a slip or twin system, whatever the law.
template <class T>
struct SystemTraits {
  Vector3<T> direction;
  Vector3<T> normal;
  Symmetric<T> nonSchmid;
  T sensitivity;
  T referenceRate;
  T hallPetch;     ///< This adds to the strength, in MPa.
  T perTwinShear;  ///< This is the twin fraction for a unit of shear, or 0 for slip.
  int family;      ///< This is a place in Material::slip,
  int record;      ///< and this one in Material::recordedFamilies().
};

/// A law's constants for each slip system, with their strength ratios applied.
template <class Constants, class T>
struct LawSystems {
  int count;
  int firstTwin;  ///< This is `count` if there are no twins.
  const Constants* constants;
  const SystemTraits<T>* traits;
  const T* interactions;  ///< Indexed [hardened][slipping]; null if all are 1.
  const T* table;         ///< What the law's own table() gave, if it has one.

  /// The systems of a family follow each other, and share their constants.
  [[nodiscard]] HPP_HD bool startsFamily(int s) const {
    return s == 0 || traits[s].family != traits[s - 1].family;
  }

  /// The magnitudes of some systems' values, each times the coefficient with which it hardens system s.
  template <class Real>
  HPP_HD Real latentSum(int s, const Real* values, int first, int end) const {
    Real sum = math::constant<Real>(0);
    if (interactions == nullptr) {
      for (int t = first; t < end; ++t) sum += math::abs(values[t]);
    } else {
      for (int t = first; t < end; ++t) sum += Real(interactions[s * count + t]) * math::abs(values[t]);
    }
    return sum;
  }

  /// The slip that hardens system s: that of every system, times its latent coefficient.
  template <class Real>
  HPP_HD Real latentSlip(int s, const Slips<Real>& slips) const {
    return interactions == nullptr ? slips.total : latentSum(s, slips.ofSystem, 0, count);
  }
};

/// One system of an elastic crystal at a drive, which under the power law is its stress over its strength.
template <class Real>
struct SystemResponse {
  Real slip;
  Real growth;      ///< This is the derivative of the slip by the drive.
  Real shear;       ///< This is the resolved stress, in MPa.
  Real resistance;  ///< This is its derivative by the drive.
};

/// What a law has unless it says otherwise.
struct LawDefaults {
  static constexpr std::array<std::string_view, 0> systemVariables{};
  static constexpr std::array<std::string_view, 0> crystalVariables{};
  static constexpr std::array<LawOutput, 0> outputs{};
  static constexpr bool readsTemperature = false;
  static constexpr bool readsRate = false;
  static constexpr bool needsElastic = false;
  static constexpr bool isIsotropic = false;
  static constexpr bool hasOwnRate = false;

  static void validate(const Hardening& /*law*/) {}
  static void validateAt(const Hardening& /*law*/, double /*temperature*/) {}
  static std::vector<double> table(std::span<const SlipSystem> /*systems*/,
                                   std::span<const Hardening> /*laws*/) {
    return {};
  }
};

/// A base for the laws whose state is each system's strength.
struct StrengthAsState : LawDefaults {
  static constexpr std::array<std::string_view, 1> systemVariables{"strength"};

  template <class Systems>
  static void start(const Systems& systems, double* state) {
    for (int s = 0; s < systems.count; ++s) state[s] = systems.constants[s].initial;
  }

  template <class Systems, class Real>
  HPP_HD static void strengths(const Systems& systems, const Real* state,
                               const CrystalConditions<Real>& /*conditions*/, Real* strengths) {
    for (int s = 0; s < systems.count; ++s) strengths[s] = state[s];
  }
};

}  // namespace hpp
