#include "run/vpsc/stepper.hpp"

#include <numeric>

#include "loading/isochoric_conditions.hpp"
#include "loading/kinematics.hpp"

namespace hpp::detail::inline run {
namespace {

bool hasDensities(const Constituent& phase) {
  return phase.material.hardening.law().name == "dislocation_density";
}

/// Until its first update, VPSC gives every slip mode the shear modulus of the last.
Material beforeAnyUpdate(Material material) {
  const double modulus = material.hardeningOf(material.slip.back())["shear_modulus"];
  for (SlipFamily& family : material.slip)
    family.hardening.emplace(material.hardeningOf(family))["shear_modulus"] = modulus;
  return material;
}

}  // namespace

Matrix3<double> VpscSolution::cauchyStress() const {
  return toMatrix(stress) - scaled(pressure, identityMatrix<double>());
}

double VpscSolution::equivalentRate() const {
  return norm(stress) > 0 ? std::abs(dot(stress, stretching())) / vonMises(stress) : 0;
}

VpscStepper::VpscStepper(const ExecutionContext& context, const VpscInput& input, const TwinDraws& draws)
    : input_(input),
      aggregate_(context, input.phases, input.options),
      draws_(draws),
      keepsLengths_(input.phases.size()) {
  temperature = input.firstTemperature;
  instant_.limitsTwins = false;
  state_.phases.resize(input.phases.size());
  for (std::size_t at = 0; at < input.phases.size(); ++at) {
    twins_.emplace_back(input.crystals[at], input.phases[at].texture,
                        input.updatesOrientations ? input.twinScheme : 0);
    if (hasDensities(input.phases[at]))
      aggregate_.phases()[at].takeConstantsOf(beforeAnyUpdate(input.phases[at].material));
    deformations_.push_back(input.options.shapes[at].initial.deformation());
    instant_.shapes.push_back(Ellipsoid::madeBy(deformations_.back()));
  }
}

void VpscStepper::beginProcess(const Matrix3<double>& guess) {
  known_ = guess;
  solves_ = 0;
}

double VpscStepper::referenceRate() const {
  return input_.phases[0].material.hardening.law().readsRate ? instant_.lawRate.value_or(0) : 1;
}

const VpscSolution& VpscStepper::solve(const Load& conditions) {
  const IsochoricConditions isochoric(Conditions(conditions, {}));
  const FlowProblem problem = isochoric.problem(0, known_);
  if (!conditions.isMixed() || isRigid(known_)) known_ = isochoric.gradientFor({});
  const double knownRate = norm(toDeviator(known_));
  // The density law's strengths change only at an update.
  if (!hasUpdated_ || std::ranges::none_of(input_.phases, hasDensities)) {
    instant_.temperature = temperature;
    instant_.lawRate = knownRate;
  }
  instant_.speed = input_.isRateSensitive ? 1 : referenceRate() / knownRate;
  instant_.carry = solves_++ > 1 ? 1 : 0;
  double error = 0;
  const FlowState found = balance(problem, aggregate_.sensitivities(), [&](const FlowProblem& driven) {
    const FlowState state = aggregate_.solve(driven, instant_);
    instant_.carry = 0;
    error = state.residual;
    return state;
  });
  known_ = isochoric.gradientFor(found.stretching);
  const bool hasFreeFace =
      conditions.stressGiven[0][0] || conditions.stressGiven[1][1] || conditions.stressGiven[2][2];
  solution_ = {known_, found.stress, isochoric.pressure(0, found.stress), hasFreeFace, error};
  for (const Constituent& phase : input_.phases)
    solution_.phases.push_back({.slipRates = std::vector<double>(phase.material.slip.size())});
  if (norm(found.stress) > 0) measure(aggregate_.findRates());
  return solution_;
}

void VpscStepper::measure(const AggregateRates& rates) {
  const double rate = norm(solution_.stretching());
  solution_.grainPower = rate * rates.power;
  for (std::size_t at = 0; at < input_.phases.size(); ++at) {
    const auto sums = aggregate_.phases()[at].activity();
    VpscSolution::Phase& phase = solution_.phases[at];
    phase.rates = rates.phases[at];
    for (int family = 0; family < std::ssize(phase.slipRates); ++family)
      phase.slipRates[family] = rate * sums[ActivitySum::families + family];
    phase.activeSystems =
        rate * sums[ActivitySum::activeSystems] / std::reduce(phase.slipRates.begin(), phase.slipRates.end());
    // VPSC's strengths are those at the reference rate.
    const double factor = std::pow(instant_.speed * aggregate_.unitRate() / referenceRate(),
                                   input_.phases[at].material.rateSensitivity);
    const double share = input_.phases[at].fraction;
    for (int i = 0; i < 5; ++i)
      solution_.taylorFactor +=
          share * factor * sums[ActivitySum::stressOverStrength + i] * solution_.stretching()[i] / rate;
    solution_.meanStrength += share * sums[ActivitySum::meanStrength] / factor;
  }
}

double VpscStepper::heatingIn(double duration) const {
  constexpr double leastAdiabaticRate = 500;
  const auto& [share, density, capacity] = input_.crystals.back().heating;
  if (share == 0 || std::sqrt(2.0 / 3) * norm(solution_.stretching()) < leastAdiabaticRate) return 0;
  const double rise = share * solution_.grainPower * duration /
                      (density * dot(capacity, {1, temperature, std::pow(temperature, -2)}));
  if (!(rise >= 0 && temperature + rise < maxTemperature))
    throw NotConverged("the heat capacity gives no temperature that hpp takes");
  return rise;
}

void VpscStepper::update(double duration, double newTemperature) {
  const double rate = norm(solution_.stretching());
  const double step = rate * duration;
  if (!(step < 2)) throw NotConverged("the strain in one step is too large; lower the increment");
  temperature = newTemperature + heatingIn(duration);
  time += duration;
  equivalentStrain += solution_.equivalentRate() * duration;
  strain = strain + scaled(duration, toMatrix(solution_.stretching()));
  const Matrix3<double> motion = scaled(duration, solution_.velocityGradient);
  state_.strain += std::sqrt(2.0 / 3) * step;
  state_.deformationGradient = product(isochoricExponential(motion, 1), state_.deformationGradient);

  const double turns = input_.updatesOrientations ? 1 : 0;
  aggregate_.move({.meanTurn = turns * axialVector(motion),
                   .turnWeights = {0, turns * step},
                   .slipWeights = {0, step},
                   .rate = rate,
                   .temperature = temperature,
                   .byEuler = true});
  instant_.temperature = temperature;
  if (rate > 0) instant_.lawRate = rate;
  for (std::size_t at = 0; rate > 0 && !hasUpdated_ && at < input_.phases.size(); ++at) {
    if (hasDensities(input_.phases[at])) aggregate_.phases()[at].takeConstantsOf(input_.phases[at].material);
  }
  hasUpdated_ = hasUpdated_ || rate > 0;
  for (std::size_t at = 0; at < input_.phases.size(); ++at) {
    const VpscSolution::Phase& phase = solution_.phases[at];
    std::vector<double> shears = phase.slipRates;
    for (double& shear : shears) shear *= duration;
    twins_[at].step(shears, aggregate_.phases()[at], draws_);
    state_.phases[at].strain += std::sqrt(2.0 / 3) * step * norm(phase.rates.stretching);
    if (input_.updatesShapes)
      updateShape(at, identityMatrix<double>() + motion + scaled(step, phase.rates.extraGradient));
  }
}

void VpscStepper::updateShape(std::size_t phase, const Matrix3<double>& deformation) {
  Matrix3<double>& total = deformations_[phase];
  total = product(deformation, total);
  Ellipsoid made = Ellipsoid::madeBy(total);
  Ellipsoid& shape = instant_.shapes[phase];
  if (keepsLengths_[phase]) {
    shape.orientation = made.orientation;
    total = scaled(1 / made.axes[0], total);  // It must stay in range, however long the run.
    return;
  }
  const double critical = input_.options.shapes[phase].maxRatio;
  if (made.ratio() >= critical && input_.fragments[phase]) {
    if (made.axes[1] >= critical / 2 * made.axes[2]) made.axes[1] /= 2;
    made.axes[0] /= 2;
    total = made.deformation();
    made = Ellipsoid::madeBy(total);
  }
  keepsLengths_[phase] = made.ratio() >= critical && !input_.fragments[phase];
  shape = made.limitedTo(GrainShape::largestRatio);
}

void VpscStepper::record() {
  StepResult result = state_;
  result.time = time;
  result.temperature = temperature;
  result.stress = solution_.stress;
  result.pressure = solution_.pressure;
  result.velocityGradient = solution_.velocityGradient;
  result.stressError = solution_.relativeError * vonMises(solution_.stress);
  result.componentErrors = filled<double, 6>(result.stressError);
  for (std::size_t at = 0; at < solution_.phases.size(); ++at) {
    EmbeddedPhase& phase = aggregate_.phases()[at];
    result.phases[at].stress = toMatrix(solution_.phases[at].rates.stress);
    result.phases[at].quantities = phase.store().meanQuantities(phase.layout().quantities);
  }
  history_.push_back(std::move(result));
}

void VpscStepper::rotate(const Quaternion<double>& turn) {
  for (std::size_t at = 0; at < input_.phases.size(); ++at) {
    GrainStore<double>& store = aggregate_.phases()[at].store();
    const std::vector<Quaternion<double>> turned = store.orientations(turn, 0, store.count());
    store.write({0, store.count()}, CrystalRows::orientation, 4,
                reinterpret_cast<const double*>(turned.data()));
    deformations_[at] = product(rotationMatrix(turn), deformations_[at]);
    instant_.shapes[at].orientation = compose(turn, instant_.shapes[at].orientation);
  }
  state_.deformationGradient = product(rotationMatrix(turn), state_.deformationGradient);
  aggregate_.forget();
}

std::vector<double> VpscStepper::meanVariables(std::size_t phase, std::string_view name) {
  EmbeddedPhase& grains = aggregate_.phases()[phase];
  const auto entry = std::ranges::find(grains.layout().entries(), name, &StateLayout::Entry::name);
  return grains.store().meanState(entry->firstRow, entry->rows);
}

std::vector<Quaternion<double>> VpscStepper::orientations(std::size_t phase, std::int64_t first,
                                                          std::int64_t count) const {
  return aggregate_.phases().at(phase).store().orientations({1, 0, 0, 0}, first, count);
}

std::vector<double> VpscStepper::weights(std::size_t phase, std::int64_t first, std::int64_t count) const {
  return input_.phases.at(phase).texture.weights(first, count);
}

std::vector<PoleFigure> VpscStepper::poleFigures(std::size_t phase) const {
  return aggregate_.phases().at(phase).poleFigures();
}

}  // namespace hpp::detail::inline run
