// The coupled step.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "core/constants.hpp"
#include "core/threads.hpp"
#include "loading/kinematics.hpp"
#include "loading/suitability.hpp"
#include "voxel/integrator_state.hpp"

namespace hpp {
namespace {

/// Gram and Schmidt's sides for the deformed box: one edge keeps its length, one face its area, and the box
/// its volume. Of the six orders it takes the one that turns the axes least, so any simple shear keeps the
/// sides.
Vector3<double> orthogonalSides(const Vector3<double>& size, const Matrix3<double>& deformationGradient) {
  Vector3<double> best{};
  double bestAlignment = -INFINITY;
  std::array order{0, 1, 2};
  do {
    Matrix3<double> edges = transposed(deformationGradient);
    Vector3<double> sides{};
    double alignment = 0;
    for (int at = 0; at < 3; ++at) {
      const int axis = order[at];
      const Vector3<double> unit = normalized(edges[axis]);
      sides[axis] = size[axis] * norm(edges[axis]);
      alignment += unit[axis];
      for (int later = at + 1; later < 3; ++later)
        edges[order[later]] = edges[order[later]] - dot(edges[order[later]], unit) * unit;
    }
    if (alignment > bestAlignment + 1e-12) {
      best = sides;
      bestAlignment = alignment;
    }
  } while (std::next_permutation(order.begin(), order.end()));
  return best;
}

Material atInitialTemperature(Material material, const VoxelOptions& options) {
  if (options.heat->activationEnergy > 0 && material.activationEnergy > 0)
    throw InputError(
        fmt::format("{} has an activation_energy of its own, so [heat] cannot give one", material.name));
  material.activationEnergy += options.heat->activationEnergy;
  if (material.activationEnergy == 0) return material;
  Material result = material.atTemperature(options.heat->initial);
  try {
    options.elastic ? result.validateElastic() : result.validate();
  } catch (const MaterialError& error) {
    throw InputError(fmt::format(
        "the constants of {} hold at {:g} K, and activation_energy takes them out of range at {:g} K ({}); "
        "give "
        "reference_temperature in [material] if they hold at another",
        material.name, material.referenceTemperature.value_or(NAN), options.heat->initial, error.what()));
  }
  return result;
}

}  // namespace

template <class Action>
auto VoxelIntegrator::State::timed(double& total, const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  auto result = action();
  context.synchronize();
  total += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

template <class Stage>
void VoxelIntegrator::State::solveFlow(Stage& stage) {
  timed(seconds.flow, [&] {
    stage.flow->solve(flowSides = sides);
    return true;
  });
}

double VoxelIntegrator::State::softeningEnergy() const {
  double largest = 0;
  for (const Material& material : materials) {
    // A law's own softening is taken to be no steeper than exp(1000 K / T).
    if (material.hardening.law().readsTemperature) largest = std::max(largest, 1000 * detail::gasConstant);
    for (const SlipFamily& family : material.slip)
      largest = std::max(
          largest, material.activationEnergy * family.rateSensitivity.value_or(material.rateSensitivity));
  }
  return largest;
}

template <class Stage, class T>
detail::Failure VoxelIntegrator::State::conduct(Stage& stage, const T* meanPower, const T* startPower) {
  const bool converged = !stage.heat || trialTime == 0 || timed(seconds.heat, [&] {
    return stage.heat->integrate(
        {trialTime, sides, trialSides, meanPower, startPower, stage.flow ? stage.flow->flux() : nullptr});
  });
  return converged ? detail::Failure() : "the heat step did not converge; the flow may be too fast";
}

template <class Stage>
double VoxelIntegrator::State::limitSoftening(Stage& stage, double time) {
  // The error in the heat of plastic work is of second order in this change of the strength's logarithm.
  constexpr double largestChange = 0.05;
  return timed(seconds.heat, [&] {
    while (
        stage.heat->solve(time, sides, stage.mechanics.power(), stage.flow ? stage.flow->flux() : nullptr)) {
      const double change = softeningEnergy() / detail::gasConstant * stage.heat->largestReciprocalChange();
      if (!(change > largestChange)) break;
      time *= std::max(0.9 * largestChange / change, 0.01);
    }
    return time;
  });
}

// Heat is predicted from the power at the start, the mechanics is solved at that temperature, and heat is
// then corrected with the mean power, which is of second order.
template <class Stage, class Equilibrate>
detail::Failure VoxelIntegrator::State::trial(Stage& stage, const Matrix3<double>& deformationGradient,
                                              double time, const Equilibrate& equilibrate) {
  using T = typename Stage::Scalar;
  // A flow that carries heat keeps up with the box, however long the step, unless it is asked to lag.
  constexpr double largestLag = 0.01;
  if (stage.heat && stage.flow && options.flow->every == 1 && norm(options.flow->pressureGradient) > 0) {
    double lag = 0;
    for (int axis = 0; axis < 3; ++axis) lag = std::max(lag, std::abs(sides[axis] / flowSides[axis] - 1));
    if (lag > largestLag) solveFlow(stage);
  }
  trialTime = time;
  trialSides = orthogonalSides(microstructure.size, deformationGradient);
  Softening<T> softening;
  if (stage.heat && std::ranges::any_of(materials, &Material::dependsOnTemperature)) {
    if (auto failure = conduct<Stage, T>(stage, stage.mechanics.power(), nullptr)) return failure;
    softening = {stage.heat->trialRise(), options.heat->initial};
  }
  return timed(seconds.mechanics, [&] { return equilibrate(softening); });
}

template <class Stage>
detail::Failure VoxelIntegrator::State::commit(Stage& stage) {
  // Elastic crystals know only their mean power over a substep, which is far shorter.
  if (auto failure =
          conduct(stage, stage.mechanics.meanPower(), Stage::elastic ? nullptr : stage.mechanics.power()))
    return failure;
  sides = trialSides;
  stage.mechanics.accept();
  if (stage.heat) stage.heat->accept();
  return {};
}

template <class T>
detail::Failure VoxelIntegrator::State::tryRigidSubstep(detail::Stages<T, false>& stage,
                                                        const detail::RigidSubstep& substep,
                                                        VoxelStep& record) {
  return trial(
      stage, substep.deformationGradient, substep.time, [&](Softening<T> softening) -> detail::Failure {
        if (!stage.heat) softening.initial = substep.temperature[1];
        const Matrix3<double> motion = detail::scaled(substep.time, substep.velocityGradient);
        const auto solve = [&](const detail::FlowProblem& problem) {
          const detail::SplitSolution found =
              stage.mechanics.solve(problem, motion, substep.deformationGradient, softening);
          record.iterations += found.iterations;
          record.residual = found.flow.residual;
          if (found.converged) return found.flow;
          if (!std::isfinite(norm(found.flow.stress))) throw NotConverged("no stress was found for a cell");
          throw NotConverged(fmt::format(
              "the mean stress had an error of {:.2g} after {} iterations, against a tolerance of {:g}",
              found.error, found.iterations, options.mechanics.tolerance));
        };
        try {
          const Matrix3<double> velocityGradient = substep.meetConditions(solve);
          stage.mechanics.finish(velocityGradient, substep.result.stress, motion);
        } catch (const NotConverged& failure) {
          return failure.what();
        }
        return {};
      });
}

void ElasticGridOptions::validate() const {
  if (!(tolerance > 0 && tolerance < 1) || maxIterations < 1)
    throw InputError("the tolerance must lie between 0 and 1, and the iterations be at least 1");
  diffraction.validate();
}

VoxelIntegrator::VoxelIntegrator(const ExecutionContext& context, Microstructure microstructure,
                                 const Material& material, const VoxelOptions& options)
    : VoxelIntegrator(context, std::move(microstructure), std::vector{material}, options) {}

VoxelIntegrator::VoxelIntegrator(const ExecutionContext& context, Microstructure microstructure,
                                 std::vector<Material> materials, const VoxelOptions& options) {
  microstructure.validate();
  const std::vector<std::int32_t>& phases = microstructure.phases;
  if (std::ssize(materials) <= (phases.empty() ? 0 : *std::max_element(phases.begin(), phases.end())))
    throw InputError("each phase of the grid needs a material");
  if (options.elastic) {
    options.elastic->validate();
    for (const Material& material : materials) material.validateElastic();
  }
  if (microstructure.freeSurfaces != Vector3<bool>{} && (!options.elastic || options.heat || options.flow))
    throw InputError("free surfaces need elastic crystals, with neither conduction nor flow");
  if (options.heat && options.heating) throw InputError("a grid takes either heat or heating, not both");
  if (options.heat) {
    options.heat->validate();
    for (Material& material : materials) material = atInitialTemperature(material, options);
  }
  const std::int64_t ownCount = detail::ownCells(context, microstructure.cells).count;
  detail::failTogether(context, [&] {
    requireMemory(context, static_cast<double>(microstructure.values.size()), options, materials);
  });
  // A database or a fluid lattice can be far larger than the grid.
  const ExecutionContext suited =
      options.elastic && !options.flow ? detail::suitedTo(context, ownCount) : context;
  VoxelOptions settled = options;
  if (settled.precision == Precision::Auto) settled.precision = Precision::Single;
  // NOLINTNEXTLINE(modernize-make-unique): State is an aggregate.
  state_.reset(new State{suited, std::move(microstructure), std::move(materials), settled});
}

VoxelIntegrator::~VoxelIntegrator() = default;

void VoxelIntegrator::requireMemory(const ExecutionContext& context, double cells,
                                    const VoxelOptions& options, const std::vector<Material>& materials) {
  // Without a material, these are a cubic crystal's.
  double values = options.elastic ? 60 : 49;
  for (const Material& material : materials) {
    values = std::max(values, options.elastic ? detail::ElasticMechanics<float>::bytesPerCell(material) / 4
                                              : detail::RigidMechanics<float>::bytesPerCell(material) / 4);
  }
  // The flow checks the memory of its populations itself, once it knows the porosity.
  values += (options.heat ? 7 : 0) + (options.flow ? 36 : 0);
  if (context.rankCount() > 1) values += options.elastic ? 9 : 5;  // The transform's messages.
  cells = std::ceil(cells / context.rankCount());
  hpp::requireMemory(context.device, cells * values * (options.precision == Precision::Double ? 8 : 4),
                     fmt::format("{:g} voxels", cells));
}

void VoxelIntegrator::takeSteps(std::int64_t steps) {
  State& s = *state_;
  const Load& load = loads_.back().load;
  VoxelStep record;
  if (load.temperature[0] > 0 && s.options.heat)
    throw InputError("a load cannot give a temperature where [heat] finds it");
  detail::RateSensitivities sensitivities;
  for (const Material& material : s.materials) {
    for (const SlipSystem& system : material.slipSystems()) sensitivities.include(system.rateSensitivity);
  }
  // A trial counts as a cut until it is committed.
  const auto commitOf = [&](auto& stage) {
    return [&] {
      detail::Failure failure = s.commit(stage);
      record.cuts -= failure ? 0 : 1;
      return failure;
    };
  };

  const auto limitOf = [&](auto& stage) -> detail::SubstepLimit {
    // Rigid crystals that do not deform have no stress to soften.
    const bool idle = !isElastic() && load.isPlain() && detail::isRigid(load.velocityGradient);
    if (!stage.heat || s.softeningEnergy() == 0 || idle) return {};
    return [&](double time) { return s.limitSoftening(stage, time); };
  };

  const auto stepElastic = [&](auto& stage) {
    const auto trial = [&](detail::ElasticSubstep& substep) {
      ++record.cuts;
      if (stage.heat) substep.temperature = s.options.heat->initial;
      return s.trial(stage, substep.start() + substep.change(), substep.time, [&](const auto& softening) {
        return stage.mechanics.solve(substep, softening.rise, record);
      });
    };
    StepResult result = s.driver.step({loads_.back(), loadStart(), lastState()},
                                      {trial, commitOf(stage), limitOf(stage)}, stage.mechanics.limits());
    result.latticeStrains = stage.mechanics.latticeStrains();
    return result;
  };

  const auto stepRigid = [&](auto& stage) {
    const auto trial = [&](const detail::RigidSubstep& substep) {
      ++record.cuts;
      return s.tryRigidSubstep(stage, substep, record);
    };
    const auto limit = [&, softening = limitOf(stage)](double time) {
      time = stage.mechanics.limit(time);
      return softening ? softening(time) : time;
    };
    StepResult result = s.driver.step({loads_.back(), loadStart(), lastState()},
                                      {trial, commitOf(stage), limit}, sensitivities);
    const DatabaseAudit audit = s.timed(s.seconds.mechanics, [&] { return stage.mechanics.audit(); });
    result.stressError = audit.ofMean * vonMises(result.stress);
    result.grainStressError = audit.relative;
    result.textureError = audit.relative == 0 ? 0 : NAN;
    result.componentErrors = filled<double, 6>(result.textureError);
    return result;
  };

  const auto takeStep = [&]<class Stage>(Stage& stage) {
    const double temperature = !s.options.heat     ? s.driver.temperatureOf(lastState())
                               : s.history.empty() ? s.options.heat->initial
                                                   : s.history.back().peakTemperature;
    for (const Material& material : s.materials) {
      // Conduction limits its own softening.
      detail::requireSuited(material, load, temperature,
                            Stage::elastic && !(s.options.heat && material.activationEnergy > 0));
    }
    s.flowSides = s.sides = sides();
    if (stage.flow && history_.empty()) s.solveFlow(stage);
    record = {};
    StepResult result;
    try {
      if constexpr (Stage::elastic) {
        result = stepElastic(stage);
      } else {
        result = stepRigid(stage);
      }
    } catch (const NotConverged& failure) {
      throw NotConverged(fmt::format("step {} failed: {}", history_.size() + 1, failure.what()));
    }
    if (stage.heat) {
      record.temperature = s.options.heat->initial + stage.heat->meanRise();
      record.peakTemperature = s.options.heat->initial + stage.heat->peakRise();
    }
    if (stage.flow) {
      if ((std::ssize(history_) + 1) % s.options.flow->every == 0) s.solveFlow(stage);
      record.permeability = stage.flow->permeability();
    }
    if (s.reportsPhases) result.phases = stage.mechanics.phaseResults();
    if (result.phases.size() == 1) result.phases[0].strain = result.strain;
    s.history.push_back(record);
    finishStep(result);
  };
  for (; steps > 0; --steps) std::visit(takeStep, s.stages);
}

bool VoxelIntegrator::isElastic() const { return state_->options.elastic.has_value(); }
const Microstructure& VoxelIntegrator::microstructure() const { return state_->microstructure; }
const std::vector<VoxelStep>& VoxelIntegrator::voxelHistory() const { return state_->history; }
CellInterval VoxelIntegrator::slab() const { return detail::slabOf(state_->context, microstructure().cells); }
StageSeconds VoxelIntegrator::seconds() const { return state_->seconds; }

Vector3<double> VoxelIntegrator::sides() const {
  return orthogonalSides(microstructure().size,
                         history_.empty() ? identityMatrix<double>() : history_.back().deformationGradient);
}

}  // namespace hpp
