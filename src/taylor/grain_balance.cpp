#include "taylor/grain_balance.hpp"

#include <algorithm>
#include <utility>

#include "hpp/crystal/rigid_flow.hpp"

namespace hpp::detail::inline taylor {
namespace {

/// Rates are in units of the given stretching's norm, and tensors have sample components.
struct Grain {
  struct System {
    const SlipKinetics<double>& law;
    Deviator<double> schmid;
    double strength;   ///< At this stress it slips at a unit rate.
    double idleShear;  ///< Below this its slip and its compliance are lost in rounding.

    [[nodiscard]] double shear(const Deviator<double>& stress) const {
      return dot(schmid, stress) / strength;
    }
  };

  double weight;
  bool isIsotropic;  ///< Its one system then follows the stress.
  std::vector<System> systems = {};
  Deviator<double> stress = {};
  Deviator<double> misfit = {};  ///< Slip does not make up this much of the stretching.
  DeviatorMap<double> stiffness = {};
  Deviator<double> step = {};

  /// `imbalance` adds to the damping, which tames directions that no active system constrains.
  void linearise(const Deviator<double>& stretching, double imbalance) {
    misfit = stretching;
    DeviatorMap<double> compliance{};
    if (isIsotropic) {
      System& system = systems[0];
      system.schmid = normalized(stress);
      const double fluidity = system.law.secant(system.shear(stress)) / system.strength;
      addDyad(compliance, -fluidity, system.schmid, system.schmid);
      for (int i = 0; i < 5; ++i) compliance[i][i] += fluidity;
    }
    for (const System& system : systems) {
      const double shear = system.shear(stress);
      if (std::abs(shear) < system.idleShear) continue;
      const double secant = system.law.quickSecant(shear);
      misfit = misfit - secant * shear * system.schmid;
      addDyad(compliance, secant * system.law.exponent / system.strength, system.schmid, system.schmid);
    }
    for (int i = 0; i < 5; ++i)
      compliance[i][i] +=
          (0.3 * (norm(misfit) + imbalance) + 1e-9) / std::max(norm(stress), systems[0].strength);
    // Unrolled, the five solves share one factorisation.
    HPP_UNROLL
    for (int i = 0; i < 5; ++i) {
      DeviatorMap<double> factor = compliance;
      Deviator<double> unit{};
      unit[i] = 1;
      stiffness[i] = solvePositiveDefinite(factor, unit);
    }
  }

  /// The potential's slope along the step, after a part of it.
  [[nodiscard]] double slope(const Deviator<double>& stretching, double part) const {
    double sum = -dot(stretching, step);
    for (const System& system : systems) {
      const double shear = system.shear(stress + part * step);
      sum += system.law.secant(shear) * shear * dot(system.schmid, step);
    }
    return weight * sum;
  }

  /// The part of the step, up to all, that takes no slip rate far above `rate`.
  [[nodiscard]] double safePart(double rate) const {
    double overshoot = 1;
    double sensitivity = 0;
    double unit = 1;
    for (const System& system : systems) {
      if (std::exchange(sensitivity, system.law.sensitivity) != system.law.sensitivity)
        unit = std::pow(rate, sensitivity);
      const double change = system.shear(step) / unit;
      overshoot = std::max(overshoot, system.law.inItsSense(
                                          system.law.overshoot(system.shear(stress) / unit, change), change));
    }
    return 1 / overshoot;
  }
};

/// Each starts from the stress that the stretching alone gives it.
void addGrains(const GrainGroup& group, const RigidFlow<double>& flow, double unitRate,
               const Deviator<double>& stretching, std::vector<Grain>& grains) {
  std::vector<double> rateFactors;
  std::vector<double> idleShears;
  for (int s = 0; s < flow.systemCount(); ++s) {
    const SlipKinetics<double>& law = flow.system(s);
    rateFactors.push_back(law.strengthAt(1.0, unitRate));
    idleShears.push_back(law.exponent > 2 ? std::pow(1e-20, 1 / (law.exponent - 1)) : 0);
  }
  for (std::int64_t id = 0; id < std::ssize(group.orientations); ++id) {
    Grain& grain = grains.emplace_back(Grain{group.phase.fraction * group.phase.texture.weight(id),
                                             group.phase.material.hardening.law().isIsotropic});
    const Matrix3<double> rotation = rotationMatrix(group.orientations[id]);
    const double* strengths = &group.strengths[id * flow.systemCount()];
    grain.systems.reserve(flow.systemCount());
    for (int s = 0; s < flow.systemCount(); ++s) {
      const SlipKinetics<double>& law = flow.system(s);
      grain.systems.push_back(
          {law, rotated(rotation, law.schmid), strengths[s] * rateFactors[s], idleShears[s]});
    }
    if (grain.isIsotropic) {
      grain.systems.pop_back();
      grain.systems[0].strength *= std::sqrt(2.0 / 3);
    }
    double rates[maxSlipSystems];
    const Deviator<double> drive = unitRate * rotated(transposed(rotation), stretching);
    grain.stress = rotated(rotation, flow.returnMap(drive, NoSpring(), strengths, {}, rates).response.stress);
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
    Deviator<double>& mean = group.meanStress;
    for (std::int64_t id = 0; id < std::ssize(group.orientations); ++id) {
      const double weight = group.phase.texture.weight(id);
      mean = mean + weight * grains[id].stress;
      addDyad(group.stressCovariance, weight, grains[id].stress, grains[id].stress);
    }
    addDyad(group.stressCovariance, -1, mean, mean);
    grains = grains.subspan(group.orientations.size());
  }
}

}  // namespace

FlowState balanceGrains(const FlowProblem& problem, std::vector<GrainGroup>& groups) {
  constexpr int maxIterations = 1000;
  constexpr int boldIterations = 25;
  constexpr double tolerance = 1e-7;
  const double unitRate = norm(problem.given);
  Deviator<double> stretching = (1 / unitRate) * (problem.given + mapped(problem.free, problem.guess));
  std::vector<RigidFlow<double>> flows;
  flows.reserve(groups.size());
  std::vector<Grain> grains;
  for (const GrainGroup& group : groups)
    addGrains(group, flows.emplace_back(group.phase.material), unitRate, stretching, grains);

  for (int iteration = 0; iteration < maxIterations; ++iteration) {
    Deviator<double> mean{};
    for (const Grain& grain : grains) mean = mean + grain.weight * grain.stress;
    const double residual = norm(mapped(problem.free, mean - problem.stress)) / norm(mean);
    const double rate = norm(stretching);

    // Eliminating the grains' steps leaves a system for the change in the free stretching.
    Deviator<double> wanted = problem.stress - mean;
    DeviatorMap<double> stiffness{};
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
    DeviatorMap<double> reduced{};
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
