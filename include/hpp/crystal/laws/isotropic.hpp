// DAMASK's isotropic law: von Mises flow at taylor_factor times one strength s. With r the norm of the
// plastic stretching,
//   ds = (modulus + log_modulus ln r) (1 - s / limit)^exponent r dt,
//   limit = saturation + rate_gain asinh((r / rate)^(1 / rate_exponent))^(1 / asinh_exponent) (r / r0)^m.
// hpp/crystal/isotropic_flow.hpp solves the flow.
#pragma once

#include "hpp/crystal/laws/voce.hpp"

namespace hpp::laws {

struct Isotropic : LawDefaults {
  static constexpr std::string_view name = "isotropic";
  static constexpr std::array<LawParameter, 11> parameters{{
      Voce::parameters[0],
      Voce::parameters[1],
      Voce::parameters[2],
      Voce::parameters[3],
      {"taylor_factor", "", "The von Mises stress over the strength", 1e-3, 1e3, 1},
      {"log_modulus", "MPa", "What the modulus gains when the rate rises by e", -1e12, 1e12, 0},
      {"rate_gain", "MPa", "The scale of what the rate adds to the saturation", 0, 1e12, 0},
      {"rate", "1/s", "The rate at which that sets in", 1e-30, 1e30, NAN, "rate_gain"},
      {"rate_exponent", "", "The root of the rate in that", 0.1, 100, NAN, "rate_gain"},
      {"asinh_exponent", "", "The root of its inverse hyperbolic sine", 0.1, 100, NAN, "rate_gain"},
      {"dilatation", "", "1 if the volume flows too, as for air beside a free surface, or 0", 0, 1, 0},
  }};

  /// The dilatation is the logarithm of the stretch that flow has given every axis.
  static constexpr std::array<std::string_view, 2> crystalVariables{"strength", "dilatation"};
  static constexpr int dilatationVariable = 1;
  static constexpr bool isIsotropic = true;

  static void validate(const Hardening& law) {
    Voce::validate(law);
    if (law["dilatation"] != std::round(law["dilatation"]))
      throw MaterialError("hardening.dilatation", "hardening.dilatation must be 0 or 1");
    if (law["log_modulus"] != 0 && law["modulus"] == 0)
      throw MaterialError("hardening.log_modulus", "hardening.log_modulus needs a modulus");
  }

  static void guess(const RoughCurve& curve, Hardening& law) {
    Voce::guess(curve, law);
    law["taylor_factor"] = 3;
    law["modulus"] *= 2.5;
  }

  template <class T>
  struct Constants {
    T initial;
    T modulus;
    T saturation;
    T exponent;
    T taylorFactor;
    T logModulus;
    T rateGain;
    T logRate;
    T perRateExponent;
    T perAsinhExponent;
  };

  template <class T>
  static Constants<T> prepare(const Hardening& law) {
    const Voce::Constants<T> voce = Voce::prepare<T>(law);
    const auto ifGaining = [&](double value) { return T(law["rate_gain"] > 0 ? value : 0); };
    return {voce.initial,
            T(law["modulus"]),
            voce.saturation,
            voce.exponent,
            T(law["taylor_factor"]),
            T(law["log_modulus"]),
            T(law["rate_gain"]),
            ifGaining(std::log(law["rate"])),
            ifGaining(1 / law["rate_exponent"]),
            ifGaining(1 / law["asinh_exponent"])};
  }

  template <class T>
  static void start(const LawSystems<Constants<T>, T>& systems, double* state) {
    state[0] = systems.constants[0].initial;
    state[dilatationVariable] = 0;
  }

  template <class T, class Real>
  HPP_HD static void strengths(const LawSystems<Constants<T>, T>& systems, const Real* state,
                               const CrystalConditions<Real>& /*conditions*/, Real* strengths) {
    strengths[0] = strengths[1] = Real(systems.constants[0].taylorFactor) * state[0];
  }

  /// The first system's slip hardens, and the second's is the dilatation.
  template <class T, class Real>
  HPP_HD static void evolve(const LawSystems<Constants<T>, T>& systems, const Real* before,
                            const Slips<Real>& slips, const CrystalConditions<Real>& conditions,
                            Real* after) {
    const Constants<T>& law = systems.constants[0];
    const Real one = math::constant<Real>(1);
    // Rigid crystals give no time, and take no constant that needs one.
    const bool readsRate = law.logModulus != 0 || law.rateGain > 0;
    const Real rate =
        readsRate ? math::larger(slips.ofSystem[0] / conditions.time, math::constant<Real>(1e-12)) : one;
    const Real logRate = math::log(rate);
    Real limit = Real(law.saturation);
    if (law.rateGain > 0) {
      const Real x =
          math::quickExp(math::clamped((logRate - Real(law.logRate)) * Real(law.perRateExponent), -12, 40));
      const Real asinh = math::log(x + math::sqrt(x * x + one));
      limit +=
          Real(law.rateGain) * math::quickPow(asinh, Real(law.perAsinhExponent)) *
          math::quickPow(rate / Real(systems.traits[0].referenceRate), Real(systems.traits[0].sensitivity));
    }
    const Real modulus =
        math::larger(Real(law.modulus) + Real(law.logModulus) * logRate, math::constant<Real>(0));
    after[0] = before[0] +
               voceRise(limit - before[0], one / limit, modulus / limit, law.exponent, slips.ofSystem[0]);
    after[dilatationVariable] = before[dilatationVariable] + slips.ofSystem[1];
  }
};

}  // namespace hpp::laws
