// The aggregate's elasticity in series with its flow surface.
#pragma once

#include "points/state.hpp"

namespace hpp::detail::inline points {

struct SeriesConstants {
  HardeningCurve<double> hardening;
  double rateSensitivity;
  double referenceRate;
  double logRateFactor = 0;  ///< This is Arrhenius' factor on that rate, at the step's temperature.
};

/// A x.
HPP_HD Deviator<double> timesMetric(const FlowSurface& surface, const Deviator<double>& x) {
  const Deviator<double> normal = surface.direction + surface.tilt;
  return x + dot(normal, x) * normal - dot(surface.direction, x) * surface.direction;
}

/// The surface about another direction, with the same stress there.
HPP_HD FlowSurface movedTo(const FlowSurface& surface, const Deviator<double>& direction,
                           double sensitivity) {
  const Deviator<double> normal = timesMetric(surface, direction);
  const double squared = dot(normal, direction);
  return {direction, 1 / squared * normal - direction,
          surface.strength * math::quickPow(squared, (1 + sensitivity) / 2),
          surface.slipFactor * math::sqrt(squared)};
}

HPP_HD Deviator<double> tiltError(const FlowSurface& surface, const GrainMeans& means) {
  const Deviator<double> stress = deviatorOf(means.stress);
  return 1 / dot(stress, surface.direction) * stress - surface.direction - surface.tilt;
}

/// Moves a surface towards what the grains answered for its direction, by shares from 0 to 1.
HPP_HD void learn(FlowSurface& surface, const GrainMeans& means, double share, double tiltShare) {
  surface.tilt = surface.tilt + tiltShare * tiltError(surface, means);
  surface.strength += share * (dot(deviatorOf(means.stress), surface.direction) - surface.strength);
  surface.slipFactor += share * (means.slipFactor - surface.slipFactor);
}

/// The tilt steers the next step's flow, and overshoots where the true surface is flat, as in plane strain.
/// So less of its error is taken whenever that changes sign.
HPP_HD void learnForNextStep(PointHeader& point, const GrainMeans& means) {
  const Deviator<double> error = tiltError(point.surface, means);
  point.tiltShare = dot(error, point.tiltError) < 0 ? math::larger(0.5 * point.tiltShare, 0.05)
                                                    : math::smaller(1.3 * point.tiltShare, 0.8);
  point.tiltError = error;
  learn(point.surface, means, 1, point.tiltShare);
}

struct Return {
  Symmetric<double> stress;  ///< NaN if the search failed.
  Deviator<double> direction;
  double plasticStrain;
};

/// Backward Euler from an elastic trial stress. With a plastic strain p u, where u . A u = 1, and a flow
/// stress y(p), the balance is (y A + p C) u = trial. log(u . A u) is a falling and nearly concave function
/// of log p, so Newton's method closes on it from above. `earlierStrain` is the plastic strain of the step's
/// earlier substeps.
HPP_HD Return returnTo(const FlowSurface& surface, const PointHeader& point, const SeriesConstants& constants,
                       const Symmetric<double>& trial, double time, double earlierStrain) {
  using Square = Vector<Deviator<double>, 5>;
  constexpr int maxIterations = 60;
  const double m = constants.rateSensitivity;
  const Deviator<double> normal = surface.direction + surface.tilt;
  const auto solve = [&](double metric, double elastic, const Deviator<double>& load) HPP_INLINE_LAMBDA {
    Square matrix{};
    HPP_UNROLL
    for (int i = 0; i < 5; ++i) {
      HPP_UNROLL
      for (int j = 0; j <= i; ++j) {
        matrix[i][j] =
            elastic * point.stiffness[i * (i + 1) / 2 + j] +
            metric * ((i == j) + normal[i] * normal[j] - surface.direction[i] * surface.direction[j]);
      }
    }
    return solvePositiveDefinite(matrix, load);
  };

  Deviator<double> load = deviatorOf(trial);
  load[0] += 1e-30;  // A point at rest still needs a direction.
  const double logUnit =
      std::log(math::larger(constants.referenceRate * time, 1e-30)) + constants.logRateFactor;
  const double resistance = constants.hardening.strength(point.slip);
  const Deviator<double> relaxed = solve(0, 1, load);
  double logStrain = math::smaller(
      std::log(dot(relaxed, timesMetric(surface, relaxed))) / 2,
      logUnit + std::log(dot(load, solve(1, 0, load)) / (surface.strength * surface.strength)) / (2 * m));
  for (int iteration = 0; iteration < maxIterations; ++iteration) {
    const double strain = std::exp(logStrain);
    const double hardened =
        constants.hardening.strength(point.slip + surface.slipFactor * (earlierStrain + strain)) / resistance;
    const double flowStress = surface.strength * hardened * std::exp(m * (logStrain - logUnit));
    const Deviator<double> u = solve(flowStress, strain, load);
    const Deviator<double> gradient = timesMetric(surface, u);
    const double misfit = std::log(dot(u, gradient)) / 2;
    const Symmetric<double> relief = strain * product(point.stiffness, {u[0], u[1], u[2], u[3], u[4], 0});
    if (math::abs(misfit) < 1e-13) return {trial - relief, normalized(u), strain * hpp::norm(u)};
    if (std::isnan(misfit)) break;
    // The secant stands in for the hardening's slope, which is small beside the elasticity's.
    const Deviator<double> growth =
        flowStress * (m + math::larger(1 - 1 / hardened, 0.0)) * gradient + deviatorOf(relief);
    logStrain += misfit * dot(u, gradient) / dot(gradient, solve(flowStress, strain, growth));
  }
  return {filled<double, 6>(NAN), {1, 0, 0, 0, 0}, 0};
}

/// The norm of the plastic strain rate that a stress drives.
HPP_HD double plasticRateAt(const FlowSurface& surface, const SeriesConstants& constants,
                            const Deviator<double>& stress) {
  const double along = dot(stress, surface.direction);
  const Deviator<double> across = stress - along * (surface.direction + surface.tilt);
  const double load = (along * along + dot(across, across)) / (surface.strength * surface.strength);
  return constants.referenceRate *
         std::exp(constants.logRateFactor + std::log(load) / (2 * constants.rateSensitivity));
}

/// A step of strain from the point's stress, by one return to its surface for each substep.
HPP_HD Return returnInSubsteps(const PointHeader& point, const SeriesConstants& constants,
                               const Symmetric<double>& strain, double time, TimeSubsteps substeps) {
  const Symmetric<double> loading = product(point.stiffness, strain);
  Symmetric<double> stress = point.stress;
  Deviator<double> plastic{};
  for (double left = 1;; substeps.first *= substeps.growth) {
    const double taken = math::smaller(substeps.first, left);
    const Return flow =
        returnTo(point.surface, point, constants, stress + taken * loading, taken * time, hpp::norm(plastic));
    if (taken == 1) return flow;
    stress = flow.stress;
    plastic = plastic + flow.plasticStrain * flow.direction;
    left -= taken;
    if (left > 0 && !std::isnan(stress[0])) continue;
    const double length = hpp::norm(plastic);
    return {stress, length > 0 ? 1 / length * plastic : flow.direction, length};
  }
}

}  // namespace hpp::detail::inline points
