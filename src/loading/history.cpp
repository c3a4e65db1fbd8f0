#include "loading/history.hpp"

#include <algorithm>
#include <utility>

#include "hpp/core/detail/matrix.hpp"

namespace hpp::detail::inline loading {
namespace {

template <class Loads, class Steps>
void describe(StateValues& values, Loads& loads, Steps& steps, std::vector<LatticeStrain>& latticeStrains) {
  values.rows("load", loads, "load time");
  values.column("load steps taken", loads, &LoadRecord::stepsTaken);
  const auto ofLoad = [&](const std::string& name, auto member) {
    values.column(
        "load " + name, loads, [&](auto& record) -> auto& { return record.load.*member; });
  };
  ofLoad("velocity gradient", &Load::velocityGradient);
  ofLoad("time", &Load::time);
  ofLoad("steps", &Load::steps);
  ofLoad("stress given", &Load::stressGiven);
  ofLoad("stress", &Load::stress);
  ofLoad("stress path", &Load::stressPath);
  ofLoad("stress measure", &Load::stressMeasure);
  ofLoad("kinematics", &Load::kinematics);
  ofLoad("deformation", &Load::deformation);
  ofLoad("axes", &Load::axes);
  ofLoad("temperature", &Load::temperature);

  values.rows("step", steps, "step time");
  const auto ofStep = [&](const std::string& name, auto member) {
    values.column("step " + name, steps, member);
  };
  ofStep("time", &StepResult::time);
  ofStep("strain", &StepResult::strain);
  ofStep("stress", &StepResult::stress);
  ofStep("deformation gradient", &StepResult::deformationGradient);
  ofStep("correction", &StepResult::correction);
  ofStep("stress error", &StepResult::stressError);
  ofStep("component errors", &StepResult::componentErrors);
  ofStep("grain stress error", &StepResult::grainStressError);
  ofStep("texture error", &StepResult::textureError);
  ofStep("pressure", &StepResult::pressure);
  ofStep("velocity gradient", &StepResult::velocityGradient);
  ofStep("temperature", &StepResult::temperature);

  values.rows("lattice", latticeStrains, "lattice strain");
  values.column("lattice strain", latticeStrains, &LatticeStrain::strain);
  values.column("lattice fraction", latticeStrains, &LatticeStrain::fraction);
}

/// Each phase of each step in turn: the step's place, the stress, the strain, the number of quantities, and
/// those.
std::vector<double> phaseNumbers(const std::vector<StepResult>& history) {
  std::vector<double> numbers;
  for (std::size_t step = 0; step < history.size(); ++step) {
    for (const auto& [stress, strain, quantities] : history[step].phases) {
      numbers.push_back(static_cast<double>(step));
      std::ranges::copy(flattened(stress).values, std::back_inserter(numbers));
      numbers.insert(numbers.end(), {strain, static_cast<double>(quantities.size())});
      numbers.insert(numbers.end(), quantities.begin(), quantities.end());
    }
  }
  return numbers;
}

void restorePhases(std::span<const double> numbers, std::vector<StepResult>& history) {
  const auto take = [&](double count) {
    if (!(count >= 0 && count <= static_cast<double>(numbers.size()))) refuseDamagedState();
    const auto length = static_cast<std::size_t>(count);
    return std::exchange(numbers, numbers.subspan(length)).first(length);
  };
  while (!numbers.empty()) {
    const double step = take(1)[0];
    if (!(step >= 0 && step < static_cast<double>(history.size()))) refuseDamagedState();
    Vector<double, 9> stress{};
    std::ranges::copy(take(9), stress.values);
    const double strain = take(1)[0];
    const std::span<const double> quantities = take(take(1)[0]);
    history[static_cast<std::size_t>(step)].phases.push_back(
        {unflattened(stress), strain, {quantities.begin(), quantities.end()}});
  }
}

}  // namespace

void saveHistory(StateValues& values, const std::vector<LoadRecord>& loads,
                 const std::vector<StepResult>& history) {
  std::vector<LatticeStrain> strains;
  for (const StepResult& step : history)
    strains.insert(strains.end(), step.latticeStrains.begin(), step.latticeStrains.end());
  describe(values, loads, history, strains);
  const std::vector<double> numbers = phaseNumbers(history);
  values.list("phase results", numbers);
}

void restoreHistory(StateValues& values, std::vector<LoadRecord>& loads, std::vector<StepResult>& history,
                    bool elastic) {
  std::vector<LatticeStrain> strains;
  describe(values, loads, history, strains);
  std::vector<double> numbers;
  values.list("phase results", numbers);
  restorePhases(numbers, history);
  std::int64_t steps = 0;
  for (const LoadRecord& record : loads) {
    record.load.validate(elastic);
    if (record.stepsTaken < 0 || record.stepsTaken > std::ssize(history)) refuseDamagedState();
    steps += record.stepsTaken;
  }
  if (steps != std::ssize(history) || std::ssize(strains) % std::max<std::int64_t>(steps, 1) != 0)
    refuseDamagedState();
  for (const StepResult& step : history) {
    if (step.temperature != 0 && !(step.temperature >= minTemperature && step.temperature <= maxTemperature))
      refuseDamagedState();
  }
  for (std::int64_t at = 0; at < steps; ++at)
    history[at].latticeStrains = itemsOf(strains, {at, 1}, std::ssize(strains) / steps);
}

}  // namespace hpp::detail::inline loading
