// A material's hardening as kernels call it. Laws run outside the Newton loops, so the law is chosen at run
// time.
#pragma once

#include <algorithm>

#include "hpp/core/memory.hpp"
#include "hpp/crystal/laws/registered.hpp"

namespace hpp {
namespace detail::inline crystal {

/// Calls visitor(Law()) for the law at that place in the list.
template <class Law, class... Others, class Visitor>
HPP_HD auto visitLaw(LawList<Law, Others...> /*laws*/, int place, const Visitor& visitor) {
  if constexpr (sizeof...(Others) > 0) {
    if (place > 0) return visitLaw(LawList<Others...>(), place - 1, visitor);
  }
  return visitor(Law());
}

template <class... Laws>
constexpr int mostVariables(LawList<Laws...> /*laws*/) {
  return std::max({int{Laws::systemVariables.size() * maxSlipSystems + Laws::crystalVariables.size()}...});
}

template <class Law>
concept HasCurve = requires {
  typename Law::template Curve<double>;
};

template <class Law, class T>
struct CurveSlot {};

template <HasCurve Law, class T>
struct CurveSlot<Law, T> {
  typename Law::template Curve<T> curve;
};

template <class List, class T>
struct CurveSlots;

template <class... Laws, class T>
struct CurveSlots<LawList<Laws...>, T> : CurveSlot<Laws, T>... {};

}  // namespace detail::inline crystal

/// The state of any law fits in so many numbers: each system variable for all systems, then the crystal's.
inline constexpr int maxLawVariables = detail::mostVariables(RegisteredLaws());

/// The common strength of a crystal whose strengths stay in proportion, against its accumulated slip.
template <class T>
class HardeningCurve {
 public:
  HardeningCurve() = default;

  /// The law must have a curve.
  explicit HardeningCurve(const Hardening& hardening) : law_(hardening.lawPlace()) {
    detail::visitLaw(RegisteredLaws(), law_, [&]<class Law>(Law) {
      if constexpr (detail::HasCurve<Law>)
        static_cast<detail::CurveSlot<Law, T>&>(slots_).curve = typename Law::template Curve<T>(hardening);
    });
  }

  template <class Real>
  HPP_HD Real strength(Real slip) const {
    return detail::visitLaw(RegisteredLaws(), law_, [&](auto law) HPP_INLINE_LAMBDA {
      if constexpr (detail::HasCurve<decltype(law)>) {
        return static_cast<const detail::CurveSlot<decltype(law), T>&>(slots_).curve.strength(slip);
      } else {
        return math::constant<Real>(NAN);
      }
    });
  }

 private:
  int law_ = 0;
  detail::CurveSlots<RegisteredLaws, T> slots_{};
};

/// A view of HardeningTables.
template <class T>
struct HardeningModel {
  int law;
  int systemCount;
  int variableCount;
  const T* constants;
  const T* interactions;
  const T* sensitivities;
  T activation;  ///< The activation energy over the gas constant, in kelvin.
  T referenceTemperature;

  /// Under a power law, Arrhenius' factor on the reference rate is its power -m on the strength, which stays
  /// within the range of single precision.
  template <class Real>
  HPP_HD Real softening(int system, Real temperature) const {
    if (activation == 0) return math::constant<Real>(1);
    const Real logRateFactor =
        Real(activation / referenceTemperature) * (temperature - Real(referenceTemperature)) / temperature;
    return math::quickExp(Real(-sensitivities[system]) * logRateFactor);
  }

  /// Each system's strength in MPa.
  template <class Real>
  HPP_HD void strengths(const Real* state, const CrystalConditions<Real>& conditions, Real* strengths) const {
    detail::visitLaw(RegisteredLaws(), law, [&](auto chosen) HPP_INLINE_LAMBDA {
      chosen.strengths(systemsOf(chosen), state, conditions, strengths);
    });
    if (activation == 0) return;
    Real factor = math::constant<Real>(1);
    for (int s = 0; s < systemCount; ++s) {
      if (s == 0 || sensitivities[s] != sensitivities[s - 1]) factor = softening(s, conditions.temperature);
      strengths[s] *= factor;
    }
  }

  /// The state after a step, from the state and the conditions before it. `after` may be `before`.
  template <class Real>
  HPP_HD void evolve(const Real* before, const Slips<Real>& slips, const CrystalConditions<Real>& conditions,
                     Real* after) const {
    detail::visitLaw(RegisteredLaws(), law, [&](auto chosen) HPP_INLINE_LAMBDA {
      chosen.evolve(systemsOf(chosen), before, slips, conditions, after);
    });
  }

  template <class Law>
  HPP_HD LawSystems<typename Law::template Constants<T>, T> systemsOf(Law /*law*/) const {
    return {systemCount, reinterpret_cast<const typename Law::template Constants<T>*>(constants),
            interactions};
  }
};

/// Holds a material's hardening constants and latent coefficients on a device. T is float or double.
template <class T>
class HardeningTables {
 public:
  HardeningTables(const ExecutionContext& context, const Material& material);

  /// It stays valid when the tables are moved.
  [[nodiscard]] const HardeningModel<T>& model() const { return model_; }

 private:
  Buffer<T> constants_;
  Buffer<T> interactions_;
  Buffer<T> sensitivities_;
  HardeningModel<T> model_;
};

/// The law's variables before any slip.
std::vector<double> initialVariables(const Material& material);

/// The mean of the systems' strengths after each amount of slip, if all slip equally at the reference rate
/// and temperature. The amounts may come in any order.
std::vector<double> meanStrengths(const Material& material, std::span<const double> slips);

}  // namespace hpp
