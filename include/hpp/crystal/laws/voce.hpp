// Voce's law in its power form: ds = modulus (1 - s / saturation)^exponent sum h |d gamma|, where s is a
// system's strength and h the latent coefficient of each slipping system.
#pragma once

#include <limits>

#include "hpp/crystal/law.hpp"
#include "hpp/crystal/law_steps.hpp"

namespace hpp::laws {

struct Voce : StrengthAsState {
  static constexpr std::string_view name = "voce";
  static constexpr std::array<LawParameter, 4> parameters{{
      {"initial", "MPa", "The strength before any slip", 1e-9, 1e12, NAN, "", 5},
      {"modulus", "MPa", "The rate of hardening at zero strength; 0 for none", 0, 1e12, 0, "", 5},
      {"saturation", "MPa", "The strength that it tends to", 1e-12, 1e15, 0, "modulus", 2},
      {"exponent", "", "The higher it is, the slower the approach", 0, 10, 1, "modulus", 1},
  }};

  static void validate(const Hardening& law) {
    if (law["modulus"] > 0 && law["saturation"] < 1e-3 * law["initial"])
      throw MaterialError("hardening.saturation",
                          "hardening.saturation must be a thousandth of initial or more");
  }

  static void guess(const RoughCurve& curve, Hardening& law) {
    law["initial"] = curve.initial;
    law["modulus"] = 3 * (1.1 * curve.final - curve.initial) / curve.slip;
    law["saturation"] = 1.5 * curve.final;
  }

  template <class T>
  struct Constants {
    T initial;
    T saturation;
    T steepness;  ///< The modulus over the saturation.
    T exponent;
  };

  template <class T>
  static Constants<T> prepare(const Hardening& law) {
    if (law["modulus"] == 0) return {T(law["initial"]), T(law["initial"]), 0, 1};
    return {T(law["initial"]), T(law["saturation"]), T(law["modulus"] / law["saturation"]),
            T(law["exponent"])};
  }

  template <class T, class Real>
  HPP_HD static void evolve(const LawSystems<Constants<T>, T>& systems, const Real* before,
                            const Slips<Real>& slips, const CrystalConditions<Real>& /*conditions*/,
                            Real* after) {
    for (int s = 0; s < systems.count; ++s) {
      const Constants<T> law = systems.constants[s];
      after[s] =
          before[s] + voceRise(Real(law.saturation) - before[s], Real(math::quickReciprocal(law.saturation)),
                               Real(law.steepness), law.exponent, systems.latentSlip(s, slips));
    }
  }

  /// s = initial + (saturation - initial) (1 - (1 + growth G)^power), an exponential when the exponent is 1.
  template <class T>
  class Curve {
   public:
    Curve() = default;

    explicit Curve(const Hardening& law) : initial_(static_cast<T>(law["initial"])) {
      const auto [initial, saturation, steepness, exponent] = prepare<double>(law);
      if (saturation == initial) return;
      // An exponent this near 1 is the exponential law to rounding, and needs no branch of its own.
      const double excess = exponent == 1 ? 0x1p-60 : exponent - 1;
      range_ = static_cast<T>(saturation - initial);
      growth_ = static_cast<T>(excess * steepness * std::pow(std::abs(1 - initial / saturation), excess));
      power_ = static_cast<T>(-1 / excess);
      // The quick power loses as many digits as the subtraction cancels; four bits are allowed.
      wellConditioned_ = std::abs(range_) / initial * std::max(1.0, std::abs(1 / excess)) < 16;
    }

    template <class Real>
    HPP_HD Real strength(Real slip) const {
      const Real one = math::constant<Real>(1);
      const Real scaled = Real(growth_) * slip;
      const Real safe = math::larger(scaled, Real(nearlyMinusOne));
      const Real covered = wellConditioned_ ? one - math::quickPow(one + safe, Real(power_))
                                            : -math::expm1(Real(power_) * math::log1p(safe));
      // An exponent below 1 reaches saturation after finite slip.
      return Real(initial_) + Real(range_) * math::where(scaled > -one, covered, one);
    }

   private:
    static constexpr T nearlyMinusOne = std::numeric_limits<T>::epsilon() - 1;

    T initial_ = 1;
    T range_ = 0;
    T growth_ = 0;
    T power_ = 1;
    bool wellConditioned_ = true;
  };
};

}  // namespace hpp::laws
