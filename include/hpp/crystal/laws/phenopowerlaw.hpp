// Voce's law with twins, as DAMASK's phenopowerlaw has it. With f the twin fraction, G the slip of all but
// the twins, and sums of h |d gamma| over the slip or the twin systems,
//   slip:  ds = modulus (1 + twin_boost f^boost_exponent) (1 - s / S)^exponent sum_slip + by_twins sum_twins,
//   twins: ds = by_slip G^slip_exponent sum_slip + by_twins f^twin_exponent sum_twins,
// where S = saturation + twin_saturation sqrt(f).
#pragma once

#include "hpp/crystal/laws/voce.hpp"

namespace hpp::laws {

struct Phenopowerlaw : StrengthAsState {
  static constexpr std::string_view name = "phenopowerlaw";
  static constexpr std::array<LawParameter, 11> parameters{{
      Voce::parameters[0],
      Voce::parameters[1],
      Voce::parameters[2],
      Voce::parameters[3],
      {"twin_boost", "", "Twins raise the modulus of slip by this share", 0, 1e6, 0},
      {"boost_exponent", "", "The power of the twin fraction in that", 0, 100, 1},
      {"twin_saturation", "MPa", "Twins raise the saturation of slip by this", 0, 1e12, 0},
      {"by_twins", "MPa", "The rate at which twins harden it", 0, 1e12, 0},
      {"by_slip", "MPa", "The rate at which slip hardens a twin", 0, 1e12, 0},
      {"slip_exponent", "", "The power of the slip in that", 0, 10, 1},
      {"twin_exponent", "", "The power of the twin fraction where twins harden a twin", 0, 100, 0},
  }};
  static constexpr std::array<std::string_view, 1> crystalVariables{"slip without twins"};

  static void validate(const Hardening& law) { Voce::validate(law); }
  static void guess(const RoughCurve& curve, Hardening& law) { Voce::guess(curve, law); }

  template <class T>
  struct Constants {
    T initial;
    T modulus;
    T saturation;
    T exponent;
    T twinBoost;
    T boostExponent;
    T twinSaturation;
    T byTwins;
    T bySlip;
    T slipExponent;
    T twinExponent;
  };

  template <class T>
  static Constants<T> prepare(const Hardening& law) {
    const Voce::Constants<T> voce = Voce::prepare<T>(law);
    return {voce.initial,         T(law["modulus"]),        voce.saturation,           voce.exponent,
            T(law["twin_boost"]), T(law["boost_exponent"]), T(law["twin_saturation"]), T(law["by_twins"]),
            T(law["by_slip"]),    T(law["slip_exponent"]),  T(law["twin_exponent"])};
  }

  template <class Systems>
  static void start(const Systems& systems, double* state) {
    StrengthAsState::start(systems, state);
    state[systems.count] = 0;
  }

  template <class T, class Real>
  HPP_HD static void evolve(const LawSystems<Constants<T>, T>& systems, const Real* before,
                            const Slips<Real>& slips, const CrystalConditions<Real>& /*conditions*/,
                            Real* after) {
    const Real one = math::constant<Real>(1);
    const Real tiny = math::constant<Real>(1e-30);
    Real slip = math::constant<Real>(0);
    for (int s = 0; s < systems.firstTwin; ++s) slip += math::abs(slips.ofSystem[s]);
    const Real middleSlip = before[systems.count] + math::constant<Real>(0.5) * slip + tiny;
    const Real fraction = math::larger(slips.twinFraction, tiny);
    Real bySlip = one;
    Real byTwins = one;
    Real saturation = one;
    for (int s = 0; s < systems.count; ++s) {
      const Constants<T>& law = systems.constants[s];
      const bool isTwin = s >= systems.firstTwin;
      if (systems.startsFamily(s) && isTwin) {
        bySlip = Real(law.bySlip) * math::quickPow(middleSlip, Real(law.slipExponent));
        byTwins = Real(law.byTwins) * math::quickPow(fraction, Real(law.twinExponent));
      } else if (systems.startsFamily(s)) {
        bySlip = Real(law.modulus) *
                 (one + Real(law.twinBoost) * math::quickPow(fraction, Real(law.boostExponent)));
        byTwins = Real(law.byTwins);
        saturation = Real(law.saturation) + Real(law.twinSaturation) * math::sqrt(fraction);
      }
      const Real slipping = systems.latentSum(s, slips.ofSystem, 0, systems.firstTwin);
      const Real rise = byTwins * systems.latentSum(s, slips.ofSystem, systems.firstTwin, systems.count);
      const Real gap = saturation - before[s] - math::constant<Real>(0.5) * rise;
      const Real perSaturation = math::quickReciprocal(saturation);
      after[s] = before[s] + rise +
                 (isTwin ? bySlip * slipping
                         : voceRise(gap, perSaturation, bySlip * perSaturation, law.exponent, slipping));
    }
    after[systems.count] = before[systems.count] + slip;
  }
};

}  // namespace hpp::laws
