#include "taylor/grain_balance.hpp"

#include <algorithm>

#include "hpp/core/detail/matrix.hpp"
#include "hpp/crystal/hardening.hpp"

namespace hpp::detail::inline taylor {
namespace {

/// Rates are in units of the given stretching's norm.
struct Grain {
  double weight;
  double sensitivity;
  double strength;
  std::span<const SlipSystem> systems;
  std::vector<Deviator<double>> schmid = {};  ///< In sample components.
  Deviator<double> stress = {};
  Deviator<double> misfit = {};  ///< The stretching that slip does not make up.
  DeviatorMap stiffness = {};
  Deviator<double> step = {};

  [[nodiscard]] double shear(std::size_t system, const Deviator<double>& of) const {
    return dot(schmid[system], of) / (systems[system].ratio * strength);
  }

  /// `imbalance` adds to the damping, which tames directions that no active system constrains.
  void linearise(const Deviator<double>& stretching, double imbalance) {
    misfit = stretching;
    DeviatorMap compliance{};
    for (std::size_t s = 0; s < schmid.size(); ++s) {
      const double resolved = shear(s, stress);
      const double secant = std::pow(std::abs(resolved), 1 / sensitivity - 1);
      misfit = misfit - secant * resolved * schmid[s];
      addDyad(compliance, secant / (sensitivity * systems[s].ratio * strength), schmid[s], schmid[s]);
    }
    for (int i = 0; i < 5; ++i)
      compliance[i][i] += (0.3 * (norm(misfit) + imbalance) + 1e-9) / std::max(norm(stress), strength);
    for (int i = 0; i < 5; ++i) {
      DeviatorMap factor = compliance;
      Deviator<double> unit{};
      unit[i] = 1;
      stiffness[i] = solvePositiveDefinite(factor, unit);
    }
  }

  /// The potential's slope along the step, after a part of it.
  [[nodiscard]] double slope(const Deviator<double>& stretching, double part) const {
    double sum = -dot(stretching, step);
    for (std::size_t s = 0; s < schmid.size(); ++s) {
      const double resolved = shear(s, stress + part * step);
      sum += std::copysign(std::pow(std::abs(resolved), 1 / sensitivity), resolved) * dot(schmid[s], step);
    }
    return weight * sum;
  }

  /// The part of the step, up to all, that takes no slip rate far above `rate`.
  [[nodiscard]] double safePart(double rate) const {
    const double largest = std::pow(4 * rate, sensitivity);
    double overshoot = 1;
    for (std::size_t s = 0; s < schmid.size(); ++s) {
      const double change = shear(s, step);
      const double ahead = change > 0 ? shear(s, stress) : -shear(s, stress);
      overshoot =
          std::max(overshoot, std::abs(change) / std::max(largest - ahead, 0.2 * sensitivity * largest));
    }
    return 1 / overshoot;
  }
};

/// Each starts from the stress that the stretching alone gives it.
void addGrains(const GrainGroup& group, std::span<const SlipSystem> systems, double unitRate,
               const Deviator<double>& stretching, std::vector<Grain>& grains) {
  const Material& material = group.phase.material;
  const double m = material.rateSensitivity;
  const VoceLaw<double> hardening(material.hardening);
  const RigidFlow<double> flow(material);
  for (std::int64_t id = 0; id < std::ssize(group.slips); ++id) {
    Grain grain{group.phase.fraction * group.phase.texture.weight(id), m,
                hardening.resistance(group.slips[id]) * std::pow(unitRate / material.referenceRate, m),
                systems};
    const Matrix3<double> rotation = rotationMatrix(group.orientations[id]);
    for (const SlipSystem& system : systems)
      grain.schmid.push_back(rotated(rotation, toDeviator(outer(system.direction, system.normal))));
    const Deviator<double> unitStress =
        flow.solve(rotated(transposed(rotation), normalized(stretching)), Deviator<double>{}).response.stress;
    grain.stress = grain.strength * std::pow(norm(stretching), m) * rotated(rotation, unitStress);
    grains.push_back(std::move(grain));
  }
}

/// A part of all the grains' steps that lowers the sum of their convex potentials.
double descentPart(const std::vector<Grain>& grains, const Deviator<double>& stretching, double rate) {
  const auto slope = [&](double part) {
    double sum = 0;
    for (const Grain& grain : grains) sum += grain.slope(stretching, part);
    return sum;
  };
  double part = 1;
  for (const Grain& grain : grains) part = std::min(part, grain.safePart(rate));
  const double allowed = 0.5 * std::abs(slope(0));
  while (part > 1e-6 && slope(part) > allowed) part *= 0.7;
  return part;
}

void findCovariances(std::span<const Grain> grains, std::vector<GrainGroup>& groups) {
  for (GrainGroup& group : groups) {
    Deviator<double> mean{};
    for (std::int64_t id = 0; id < std::ssize(group.slips); ++id) {
      const double weight = group.phase.texture.weight(id);
      mean = mean + weight * grains[id].stress;
      addDyad(group.stressCovariance, weight, grains[id].stress, grains[id].stress);
    }
    addDyad(group.stressCovariance, -1, mean, mean);
    grains = grains.subspan(group.slips.size());
  }
}

}  // namespace

FlowState balanceGrains(const FlowProblem& problem, std::vector<GrainGroup>& groups) {
  constexpr int maxIterations = 1000;
  constexpr int boldIterations = 25;
  constexpr double tolerance = 1e-7;
  const double unitRate = norm(problem.given);
  Deviator<double> stretching = (1 / unitRate) * (problem.given + mapped(problem.free, problem.guess));
  std::vector<std::vector<SlipSystem>> systems;
  systems.reserve(groups.size());
  std::vector<Grain> grains;
  for (const GrainGroup& group : groups)
    addGrains(group, systems.emplace_back(group.phase.material.slipSystems()), unitRate, stretching, grains);

  for (int iteration = 0; iteration < maxIterations; ++iteration) {
    Deviator<double> mean{};
    for (const Grain& grain : grains) mean = mean + grain.weight * grain.stress;
    const double residual = norm(mapped(problem.free, mean - problem.stress)) / norm(mean);
    const double rate = norm(stretching);

    // Eliminating the grains' steps leaves a system for the change in the free stretching.
    Deviator<double> wanted = problem.stress - mean;
    DeviatorMap stiffness{};
    double misfit = 0;
    for (Grain& grain : grains) {
      grain.linearise(stretching, residual * rate);
      wanted = wanted - grain.weight * mapped(grain.stiffness, grain.misfit);
      for (int i = 0; i < 5; ++i) stiffness[i] = stiffness[i] + grain.weight * grain.stiffness[i];
      misfit += grain.weight * norm(grain.misfit);
    }
    if (residual < tolerance && misfit < tolerance * rate) {
      findCovariances(grains, groups);
      return {unitRate * stretching, mean, residual};
    }
    DeviatorMap reduced{};
    for (int i = 0; i < 5; ++i) {
      Deviator<double> fixed = -1 * problem.free[i];
      fixed[i] += 1;
      reduced[i] = mapped(problem.free, mapped(stiffness, problem.free[i])) + stiffness[0][0] * fixed;
    }
    const Deviator<double> change =
        mapped(problem.free, solvePositiveDefinite(reduced, mapped(problem.free, wanted)));
    const double length = std::min(0.5 * rate / norm(change), 1.0);
    for (Grain& grain : grains) grain.step = length * mapped(grain.stiffness, grain.misfit + change);
    // Grains that each go as far as they safely can converge in about ten steps, but may cycle.
    const double shared = iteration < boldIterations ? 1 : descentPart(grains, stretching + change, rate);
    for (Grain& grain : grains)
      grain.stress = grain.stress + std::min(shared, grain.safePart(rate)) * grain.step;
    stretching = stretching + shared * length * change;
    if (!(norm(stretching) < 1e12)) break;
  }
  throw NotConverged(
      "the stress conditions could not be met; the stress given may be more than the crystals bear");
}

}  // namespace hpp::detail::inline taylor
