// Substeps in time, for a step in which the stress relaxes because the strain rate has dropped.
#pragma once

#include "hpp/core/tensor.hpp"

namespace hpp::detail::inline points {

/// A geometric series of substeps, as fractions of the step's time.
struct TimeSubsteps {
  double first = INFINITY;  ///< Infinite where the step needs none.
  double growth = 1;
};

/// A power law of sensitivity m relaxes with the logarithm of time, from t0 = m elasticStrain / plasticRate
/// on. Backward Euler on substeps that grow by g leaves the stress too high by about m (g - 1) / 2. The
/// substeps fade in continuously, for the sake of a host's Newton iteration.
///
/// `plasticRate` and `elasticStrain` are the norms at the start of the step, and `strain` is that of the
/// step.
HPP_HD TimeSubsteps relaxationSubsteps(double m, double plasticRate, double elasticStrain, double strain,
                                       double time) {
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
  return {math::larger((growth - 1) * m * elasticStrain / (steadyStrain * need), double{shortestSubstep}),
          growth};
}

}  // namespace hpp::detail::inline points
