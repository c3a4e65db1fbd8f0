// What a hardening law is given to work with. docs/adding-a-law.md says what it must provide.
#pragma once

#include <array>

#include "hpp/crystal/material.hpp"

namespace hpp {

/// What a law may depend on beside its own state. Real is a scalar or a SIMD batch.
template <class Real>
struct CrystalConditions {
  Real temperature;  ///< In kelvin.
  Real strainRate;   ///< The norm of the deviatoric stretching, in 1/s.
  Real slip;         ///< The sum over all systems and all earlier steps.
};

/// The slips of one step.
template <class Real>
struct Slips {
  const Real* ofSystem;  ///< These have signs.
  Real total;            ///< The sum of their magnitudes.
};

/// A law's constants for each slip system, with their strength ratios applied.
template <class Constants, class T>
struct LawSystems {
  int count;
  const Constants* constants;
  const T* interactions;  ///< Indexed [hardened][slipping]; null if all are 1.

  /// The slip that hardens system s: that of every system, times its latent coefficient.
  template <class Real>
  HPP_HD Real latentSlip(int s, const Slips<Real>& slips) const {
    if (interactions == nullptr) return slips.total;
    Real sum = math::constant<Real>(0);
    for (int t = 0; t < count; ++t) sum += Real(interactions[s * count + t]) * math::abs(slips.ofSystem[t]);
    return sum;
  }
};

/// A base for the laws whose state is each system's strength.
struct StrengthAsState {
  static constexpr std::array<std::string_view, 1> systemVariables{"strength"};
  static constexpr std::array<std::string_view, 0> crystalVariables{};
  static constexpr bool readsTemperature = false;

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
