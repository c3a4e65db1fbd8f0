// The extended Voce law, as VPSC has it. With G the slip summed over a crystal's systems,
//   V(G) = (tau1 + theta1 G) (1 - exp(-G |theta0 / tau1|)),   d tau = V'(G) sum h |d gamma|,
// where tau is a system's strength and h the latent coefficient of each slipping system.
#pragma once

#include "hpp/crystal/law.hpp"
#include "hpp/crystal/law_steps.hpp"

namespace hpp::laws {

struct ExtendedVoce : StrengthAsState {
  static constexpr std::string_view name = "extended_voce";
  static constexpr std::array<LawParameter, 6> parameters{{
      {"tau0", "MPa", "The strength before any slip", 1e-9, 1e12, NAN, "", 5},
      {"tau1", "MPa", "What the final straight line adds to tau0, at zero slip", -1e12, 1e12, 0, "", 2},
      {"theta0", "MPa", "The first rate of hardening", -1e12, 1e12, 0, "", 5},
      {"theta1", "MPa", "The final rate of hardening", 0, 1e12, 0, "", 2},
      {"hall_petch", "MPa um^0.5", "This over the root of grain_size adds to tau0", 0, 1e12, 0},
      {"grain_size", "um", "The grains' diameter", 1e-3, 1e6, NAN, "hall_petch"},
  }};

  static void validate(const Hardening& law) {
    if (law["tau0"] + law["tau1"] <= 0)
      throw MaterialError("hardening.tau1",
                          "hardening.tau1 must be above -tau0, or the strength would vanish");
  }

  static void guess(const RoughCurve& curve, Hardening& law) {
    const double rise = 1.1 * curve.final - curve.initial;
    law["tau0"] = curve.initial;
    law["tau1"] = 0.7 * rise;
    law["theta0"] = 3 * rise / curve.slip;
    law["theta1"] = 0.2 * rise / curve.slip;
  }

  template <class T>
  struct Constants {
    T initial;
    T tau1;
    T theta1;
    T decay;      ///< This is |theta0 / tau1|.
    T transient;  ///< This is 1, or 0 where tau1 is 0 and the hardening is linear.
  };

  template <class T>
  static Constants<T> prepare(const Hardening& law) {
    const double hallPetch = law["hall_petch"] > 0 ? law["hall_petch"] / std::sqrt(law["grain_size"]) : 0;
    const bool linear = law["tau1"] == 0;
    return {T(law["tau0"] + hallPetch), T(law["tau1"]), T(law["theta1"]),
            T(linear ? 0 : std::abs(law["theta0"] / law["tau1"])), T(!linear)};
  }

  template <class T, class Real>
  HPP_HD static void evolve(const LawSystems<Constants<T>, T>& systems, const Real* before,
                            const Slips<Real>& slips, const CrystalConditions<Real>& conditions,
                            Real* after) {
    Real slope = math::constant<Real>(0);
    for (int s = 0; s < systems.count; ++s) {
      const Constants<T> law = systems.constants[s];
      if (systems.startsFamily(s)) {
        slope = law.transient == 0 ? Real(law.theta1)
                                   : extendedVoceSlopes(Real(law.tau1), Real(law.theta1), Real(law.decay),
                                                        conditions.slip, slips.total)
                                         .mean;
      }
      // Softening with a latent coefficient above 1 must still leave some strength.
      after[s] = math::larger(before[s] + slope * systems.latentSlip(s, slips), Real(T(1e-3) * law.initial));
    }
  }

  template <class T>
  class Curve {
   public:
    Curve() = default;
    explicit Curve(const Hardening& law) : law_(prepare<T>(law)) {}

    template <class Real>
    HPP_HD Real strength(Real slip) const {
      const Real left = Real(law_.transient) * math::quickExp(Real(-law_.decay) * slip);
      return Real(law_.initial) +
             (Real(law_.tau1) + Real(law_.theta1) * slip) * (math::constant<Real>(1) - left);
    }

   private:
    Constants<T> law_{};
  };
};

}  // namespace hpp::laws
