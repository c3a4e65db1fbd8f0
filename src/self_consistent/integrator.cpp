#include "hpp/self_consistent/integrator.hpp"

#include <fmt/format.h>

#include "loading/driver.hpp"
#include "loading/history.hpp"
#include "loading/kinematics.hpp"
#include "loading/suitability.hpp"
#include "self_consistent/aggregate.hpp"

namespace hpp {
namespace {

using namespace detail;

std::vector<Constituent> withUnitSum(std::vector<Constituent> phases) {
  normaliseFractions(phases);
  return phases;
}

struct PhaseState {
  Matrix3<double> shape;  ///< This deformation makes the grains' ellipsoid of a sphere.
  double strain = 0;
  PhaseRates rates = {};
};

/// What a substep's trial leaves for its commit.
struct Trial {
  Matrix3<double> motion{};  ///< This is L dt.
  double strain = 0;
  double temperature = 0;  ///< This is at its middle.
  double rate = 0;         ///< This and the rest are at its end. It is 0 if the sample is at rest there.
  double stress = 0;
  AggregateRates rates = {};
};

}  // namespace

/// Heun's method: a substep is solved at the state that the last rates predict, and then taken at the mean of
/// those rates and the new ones.
struct SelfConsistentIntegrator::State {
  ExecutionContext context;
  std::vector<Constituent> phases;
  SelfConsistentOptions options;
  Aggregate aggregate{context, phases, options};
  LoadDriver driver{options.heating};
  double largestTwinStep = INFINITY;
  double slipTolerance = 0;  ///< This bounds the RMS error of a substep's predicted slips.
  bool reportsPhases = phases.size() > 1;
  Trial trial = {};

  // The rest is saved in checkpoints.
  std::vector<PhaseState> states = {};
  double rate = 0;
  double stress = 0;
  double lastStrain = 0;
  double nextStrain = 0;

  [[nodiscard]] Ellipsoid ellipsoidOf(std::size_t phase, const Matrix3<double>& deformation) const {
    const GrainShape given = options.shapeOf(phase);
    return Ellipsoid::madeBy(deformation).limitedTo(std::max(given.maxRatio, given.initial.ratio()));
  }

  [[nodiscard]] Matrix3<double> shapeAfter(std::size_t phase, const Matrix3<double>& extraGradient) const {
    const Matrix3<double> motion = options.shapeOf(phase).evolves
                                       ? trial.motion + scaled(trial.strain, extraGradient)
                                       : skewMatrix(axialVector(trial.motion));
    const Matrix3<double> shape = product(isochoricExponential(motion, 1), states[phase].shape);
    // No strain, however large, may take it out of range.
    return frobeniusNorm(shape) < 1e6 ? shape : Ellipsoid::madeBy(shape).limitedTo(1e6).deformation();
  }

  Failure attempt(RigidSubstep& substep) {
    trial = {.motion = scaled(substep.time, substep.velocityGradient),
             .temperature = (substep.temperature[0] + substep.temperature[1]) / 2};
    trial.strain = isRigid(trial.motion) || rate == 0 ? 0 : norm(toDeviator(trial.motion));
    Instant instant{.shapes = {},
                    .temperature = substep.temperature[1],
                    .strain = trial.strain,
                    .turn = axialVector(trial.motion),
                    .carry = lastStrain > 0 ? std::min(trial.strain / lastStrain, 2.0) : 0};
    for (std::size_t at = 0; at < phases.size(); ++at)
      instant.shapes.push_back(ellipsoidOf(at, shapeAfter(at, states[at].rates.extraGradient)));
    FlowState found;
    try {
      trial.rate = norm(toDeviator(substep.meetConditions([&](const FlowProblem& problem) {
        found = aggregate.solve(problem, instant);
        instant.carry = 0;
        return found;
      })));
    } catch (const NotConverged& failure) {
      return failure.what();
    }
    trial.stress = norm(substep.result.stress);
    substep.result.stressError = found.residual * vonMises(substep.result.stress);
    if (norm(found.stress) == 0) {
      trial.rate = 0;
      return {};
    }
    trial.rates = aggregate.findRates();
    for (PhaseRates& phase : trial.rates.phases)
      phase.stress = (trial.stress / norm(found.stress)) * phase.stress;
    if (trial.strain > 4 * leastStrain && slipError() > 6) return "the slip rates change too fast";
    return {};
  }

  /// This is 1 in a substep of the right length.
  [[nodiscard]] double slipError() const { return trial.strain * trial.rates.change / (2 * slipTolerance); }

  void commit() {
    const double newShare = trial.rate > 0 ? 0.5 : 0;
    const Vector<double, 2> weights = trial.strain * Vector<double, 2>{1 - newShare, newShare};
    const double unevenness = aggregate.move({.meanTurn = axialVector(trial.motion),
                                              .turnWeights = weights,
                                              .slipWeights = weights,
                                              .rate = std::lerp(rate, trial.rate, newShare),
                                              .temperature = trial.temperature,
                                              .strain = trial.strain});
    trial.rates.phases.resize(phases.size());
    for (std::size_t at = 0; at < phases.size(); ++at) {
      PhaseState& state = states[at];
      const PhaseRates& next = trial.rates.phases[at];
      state.shape = shapeAfter(
          at, scaled(1 - newShare, state.rates.extraGradient) + scaled(newShare, next.extraGradient));
      state.strain +=
          std::sqrt(2.0 / 3) * norm(weights[0] * state.rates.stretching + weights[1] * next.stretching);
      state.rates = next;
    }
    if (trial.rate == 0) aggregate.forget();

    // A substep may raise the stress by this share, and one system's strength over another's by m.
    constexpr double largestHardening = 0.1;
    if (trial.strain > 0 && trial.rate > 0) {
      const double excess =
          std::max({std::sqrt(slipError()), unevenness, std::log(trial.stress / stress) / largestHardening});
      nextStrain = std::clamp(trial.strain / excess, leastStrain, 4 * std::max(trial.strain, nextStrain / 4));
    } else {
      nextStrain = 10 * leastStrain;
    }
    lastStrain = trial.strain;
    rate = trial.rate;
    stress = trial.stress;
  }

  [[nodiscard]] double limit(double time) const {
    return rate > 0 ? std::min(time, std::min(std::max(nextStrain, leastStrain), largestTwinStep) / rate)
                    : time;
  }

  static constexpr double leastStrain = 1e-4;

  [[nodiscard]] Identity identity() const {
    Identity facts{{"model", "self-consistent"},
                   {"number of phases", std::to_string(phases.size())},
                   {"scheme or grain shape", options.fingerprint()}};
    for (const Constituent& phase : phases) {
      facts.insert(facts.end(), {{"material", phase.material.fingerprint(false)},
                                 {"texture", phase.texture.fingerprint()},
                                 {"phase fraction", fmt::format("{}", phase.fraction)}});
    }
    driver.identify(facts);
    return facts;
  }

  void describe(StateValues& values) {
    driver.describe(values);
    aggregate.describe(values);
    values("rate", rate);
    values("stress", stress);
    values("last strain", lastStrain);
    values("next strain", nextStrain);
    values.column("grain shapes", states, &PhaseState::shape);
    values.column("phase strains", states, &PhaseState::strain);
    values.column(
        "phase stresses", states, [](PhaseState & state) -> auto& { return state.rates.stress; });
    values.column(
        "phase stretchings", states, [](PhaseState & state) -> auto& { return state.rates.stretching; });
    values.column(
        "phase gradients", states, [](PhaseState & state) -> auto& { return state.rates.extraGradient; });
  }

  [[nodiscard]] std::vector<StateField> fields() const {
    std::vector<StateField> all;
    for (std::size_t at = 0; at < phases.size(); ++at) {
      for (StateField& field : aggregate.phases()[at].store().fields())
        all.emplace_back(std::move(field)).name.insert(0, fmt::format("phase {}: ", at + 1));
    }
    return all;
  }
};

SelfConsistentIntegrator::SelfConsistentIntegrator(const ExecutionContext& context,
                                                   std::vector<Constituent> phases,
                                                   const SelfConsistentOptions& options)
    : state_(new State{context, withUnitSum(std::move(phases)), options}) {
  double grains = 0;
  for (const Constituent& phase : state_->phases) {
    state_->largestTwinStep = std::min(state_->largestTwinStep, phase.material.largestTwinStep());
    state_->reportsPhases = state_->reportsPhases || !stateQuantities(phase.material).empty();
    const Matrix3<double> shape = options.shapeOf(state_->states.size()).initial.deformation();
    state_->states.push_back({scaled(1 / std::cbrt(determinant(shape)), shape)});
    grains += static_cast<double>(phase.texture.size());
  }
  // The grains' errors average out as the root of their number.
  state_->slipTolerance = 2e-3 * std::sqrt(std::min(grains / 500, 1.0));
}

SelfConsistentIntegrator::~SelfConsistentIntegrator() = default;
SelfConsistentIntegrator::SelfConsistentIntegrator(SelfConsistentIntegrator&&) noexcept = default;
SelfConsistentIntegrator& SelfConsistentIntegrator::operator=(SelfConsistentIntegrator&&) noexcept = default;

void SelfConsistentIntegrator::takeSteps(std::int64_t steps) {
  State& state = *state_;
  for (const Constituent& phase : state.phases)
    requireSuited(phase.material, loads_.back().load, state.driver.temperatureOf(lastState()), false);
  const Scheme<RigidSubstep> scheme{[&](RigidSubstep& substep) { return state.attempt(substep); },
                                    [&] { return state.commit(), Failure(); },
                                    [&](double time) { return state.limit(time); }};
  for (; steps > 0; --steps) {
    StepResult result =
        state.driver.step({loads_.back(), loadStart(), lastState()}, scheme, state.aggregate.sensitivities());
    result.componentErrors = filled<double, 6>(result.stressError);
    result.phases.clear();
    for (std::size_t at = 0; state.reportsPhases && at < state.phases.size(); ++at) {
      EmbeddedPhase& phase = state.aggregate.phases()[at];
      result.phases.push_back({toMatrix(state.states[at].rates.stress), state.states[at].strain,
                               phase.store().meanQuantities(phase.layout().quantities)});
    }
    finishStep(std::move(result));
  }
}

const std::vector<Constituent>& SelfConsistentIntegrator::phases() const { return state_->phases; }
std::int64_t SelfConsistentIntegrator::passes() const { return state_->aggregate.passes(); }

Ellipsoid SelfConsistentIntegrator::shape(std::size_t phase) const {
  return state_->ellipsoidOf(phase, state_->states.at(phase).shape);
}

std::vector<Quaternion<double>> SelfConsistentIntegrator::orientations(std::size_t phase, std::int64_t first,
                                                                       std::int64_t count) const {
  return state_->aggregate.phases().at(phase).store().orientations({1, 0, 0, 0}, first, count);
}

std::vector<double> SelfConsistentIntegrator::weights(std::size_t phase, std::int64_t first,
                                                      std::int64_t count) const {
  return state_->phases.at(phase).texture.weights(first, count);
}

std::vector<PoleFigure> SelfConsistentIntegrator::poleFigures(std::size_t phase) const {
  return state_->aggregate.phases().at(phase).poleFigures();
}

void SelfConsistentIntegrator::save(std::ostream& stream) const {
  requireIntact();
  StateValues values;
  saveHistory(values, loads_, history_);
  state_->describe(values);
  writeState(state_->context, stream, state_->identity(), values, state_->fields());
}

void SelfConsistentIntegrator::restore(std::istream& stream) {
  StateReader reader(stream);
  reader.require(state_->identity());
  failed_ = true;
  restoreHistory(reader.values, loads_, history_, false);
  state_->describe(reader.values);
  reader.readFields(state_->context, state_->fields());
  failed_ = false;
}

}  // namespace hpp
