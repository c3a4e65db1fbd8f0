// How a point's step is cut up. Substeps grow from a short one, which resolves a yield or a reversal, and
// the last takes what is left. Unlike halving on an error estimate, that keeps the stress continuous in the
// strain, as a host's Newton iteration needs.
#pragma once

#include "points/state.hpp"

namespace hpp::detail::inline points {

/// What a law asks of its substeps.
struct SubstepRule {
  double shareOfKnee;        ///< The first one after a change of path is so much of the curve's knee.
  double leastUnsteadiness;  ///< In a steady flow it is longer by the inverse of this.
  double growth;
  double longest;  ///< The norm of a strain.

  // These are the material's.
  double yieldStrain = 0;
  double modulus = 0;  ///< Twice the shear modulus, in MPa.
  double sensitivity = 0;
};

/// A geometric series, as fractions of the step.
template <class T>
struct SubstepSeries {
  T next = 1;
  T growth = 1;
  Deviator<T> slope{};  ///< The derivative of each fraction's logarithm by the step's strain.

  template <class To>
  [[nodiscard]] HPP_HD SubstepSeries<To> as() const {
    return {static_cast<To>(next), static_cast<To>(growth), cast<To>(slope)};
  }
};

/// Each substep is the shortest that three series offer.
template <class T>
struct Substeps {
  SubstepSeries<T> knee;
  SubstepSeries<T> longest;
  SubstepSeries<T> relaxation;
  T left = 1;
  Deviator<T> leftSlope{};

  template <class To>
  [[nodiscard]] HPP_HD Substeps<To> as() const {
    return {knee.template as<To>(), longest.template as<To>(), relaxation.template as<To>()};
  }

  [[nodiscard]] HPP_HD bool areOne() const {
    return knee.next >= 1 && longest.next >= 1 && relaxation.next >= 1;
  }

  /// The next fraction, with the derivative of its logarithm.
  HPP_HD T take(Deviator<T>& slope) {
    T fraction = math::smaller(knee.next, longest.next);
    slope = blend(knee.next < longest.next, knee.slope, longest.slope);
    slope = blend(relaxation.next < fraction, relaxation.slope, slope);
    fraction = math::smaller(relaxation.next, fraction);
    if (!(fraction < left)) {
      fraction = left;
      slope = (1 / left) * leftSlope;
    }
    left -= fraction;
    leftSlope = leftSlope - fraction * slope;
    knee.next = math::smaller(knee.next * knee.growth, T(1));
    relaxation.next *= relaxation.growth;
    return fraction;
  }
};

/// A power law of sensitivity m relaxes with the logarithm of time, from t0 = m elasticStrain / plasticRate
/// on. Backward Euler on substeps that grow by g leaves the stress too high by about m (g - 1) / 2. The
/// substeps fade in continuously.
///
/// `plasticRate` and `elasticStrain` are the norms at the start of the step, and `strain` is that of the
/// step.
HPP_HD SubstepSeries<double> relaxationSubsteps(double m, double plasticRate, double elasticStrain,
                                                double strain, double time) {
  constexpr double tolerance = 0.002;     // Of the stress.
  constexpr double slowestGrowth = 1.03;  // With the next, this bounds the substeps at about 800.
  constexpr double shortestSubstep = 1e-12;
  const double steadyStrain = plasticRate * time;
  if (!(strain < steadyStrain)) return {};
  const double rateRatio = strain / steadyStrain;
  const double relaxingStrain = elasticStrain * (1 - std::pow(rateRatio, m));
  // One step will do if the flow stress hardly drops, or if the step's strain dwarfs what relaxes.
  const double need = 1 - rateRatio * std::exp(tolerance / m) - tolerance * strain / (m * relaxingStrain);
  if (!(need > 0)) return {};
  const double growth = math::larger(1 + 2 * tolerance / m, double{slowestGrowth});
  return {math::clamped((growth - 1) * m * elasticStrain / (steadyStrain * need), shortestSubstep, 1),
          growth};
}

HPP_HD Substeps<double> planSubsteps(const SubstepRule& rule, const PointHeader& point,
                                     const Deviator<double>& strain, double time) {
  const double stress = hpp::norm(deviatorOf(point.stress));
  const double elasticStrain = stress / rule.modulus;
  const double length = hpp::norm(strain) + 1e-30;
  const Deviator<double> direction = 1 / length * strain;
  const double steadiness = math::larger(dot(direction, point.flow), 0.0);
  const double unsteadiness = 1 + rule.leastUnsteadiness - steadiness;
  const double knee = math::sqrt(rule.yieldStrain * math::larger(elasticStrain, rule.yieldStrain));
  const Deviator<double> shortening = -1 / length * direction;
  const double turning = steadiness > 0 ? 1 / (length * unsteadiness) : 0;
  return {{math::smaller(rule.shareOfKnee * knee / (unsteadiness * length), 1.0), rule.growth,
           shortening + turning * (point.flow - steadiness * direction)},
          {math::smaller(rule.longest / length, 1.0), 1, shortening},
          relaxationSubsteps(rule.sensitivity, point.power / (stress + 1e-30), elasticStrain, length, time)};
}

}  // namespace hpp::detail::inline points
