// Takes an aggregate through VPSC's processes, and writes its results.
#include "hpp/run/vpsc.hpp"

#include "run/commands/support.hpp"
#include "run/constituents.hpp"
#include "run/method.hpp"
#include "run/results.hpp"
#include "run/vpsc/tables.hpp"

namespace hpp {
namespace {

using namespace detail;

class Processes {
 public:
  Processes(const VpscInput& input, const VpscOptions& options, VpscStepper& stepper, VpscTables& tables)
      : input_(input), options_(options), stepper_(stepper), tables_(tables) {
    for (const VpscProcess& process : input.processes) total_ += static_cast<double>(solvesOf(process));
  }

  void operator()(const VpscLoad& process) {
    const auto& [load, control, increment, isCreep] = process;
    const bool isTimed = isCreep || control == VpscLoad::byTime;
    stepper_.beginProcess(load.velocityGradient);
    stepper_.temperature = load.temperature[0];
    tables_.beginProcess(isCreep ? VpscTables::Rows::Creep : VpscTables::Rows::Steps);
    for (std::int64_t step = 0; step <= load.steps; ++step) {
      const VpscSolution& solution = solve(load);
      double rate = isTimed ? 1 : solution.equivalentRate();
      if (control > 0 && !isTimed) {
        const auto [i, j] = symmetricComponents[control - 1];
        rate = std::abs(toMatrix(solution.stretching())[i][j]);
      }
      tables_.lastDuration = increment / rate;
      report(solution, step, load.steps);
      if (step == load.steps) break;
      const double warming = (load.temperature[1] - load.temperature[0]) / static_cast<double>(load.steps);
      update(isTimed ? solution.equivalentRate() * increment : increment, warming);
    }
  }

  void operator()(const VpscHistory& history) {
    stepper_.beginProcess(history.rows[0].velocityGradient);
    tables_.beginProcess(VpscTables::Rows::Steps);
    const std::int64_t last = std::ssize(history.rows) - 1;
    for (std::int64_t step = 0; step <= last; ++step) {
      const VpscSolution& solution = solve({.velocityGradient = history.rows[step].velocityGradient});
      tables_.lastDuration = history.rows[step].time;
      report(solution, step, last);
      if (step < last) update(solution.equivalentRate() * tables_.lastDuration, 0);
    }
  }

  void operator()(const VpscYieldProbes& plane) {
    constexpr int directions = 72;
    bool isPolar = false;
    RateSensitivities sensitivities;
    for (const Constituent& phase : input_.phases) {
      for (const SlipSystem& system : phase.material.slipSystems()) {
        isPolar = isPolar || system.oneWay;
        sensitivities.include(system.rateSensitivity);
      }
    }
    // VPSC's first basis tensor is the opposite of hpp's.
    Deviator<double> first{};
    Deviator<double> second{};
    first[plane.first] = plane.first == 0 ? -1 : 1;
    second[plane.second] = 1;
    stepper_.beginProcess(toMatrix(second));
    tables_.beginProcess(VpscTables::Rows::Probes);
    std::vector<Vector<double, 4>> points;
    for (int at = isPolar ? -directions / 2 : 0; at < directions / 2; ++at) {
      const double angle = 2 * pi * at / directions;
      const Deviator<double> stretching = std::sin(angle) * first + std::cos(angle) * second;
      const VpscSolution& solution = solve({.velocityGradient = toMatrix(stretching)});
      tables_.addSolution(solution);
      // All the points are scaled to a unit rate of work, if one exponent lets them be.
      const double m = sensitivities.least;
      const double slower =
          m == sensitivities.most ? std::pow(dot(solution.stress, stretching), -1 / (1 + m)) : 1;
      const Deviator<double> stress = std::pow(slower, m) * solution.stress;
      points.push_back({dot(stress, first), dot(stress, second),
                        at % (directions / 2) == 0 ? 0 : slower * std::sin(angle), slower * std::cos(angle)});
    }
    for (int at = 0; std::ssize(points) < directions; ++at, ++done_) points.push_back(-1 * points[at]);
    tables_.addYieldSurface(plane, points);
  }

  void operator()(const VpscLankfordProbes& probes) {
    const double rate = std::sqrt(2.0 / 3);
    Load load{.velocityGradient = {{{rate, 0, 0}, {0, -rate / 2, 0}, {0, 0, -rate / 2}}}};
    load.stressGiven[1][1] = load.stressGiven[2][2] = true;
    stepper_.beginProcess(load.velocityGradient);
    tables_.beginProcess(VpscTables::Rows::Probes);
    std::vector<VpscTables::TensileTest> tests;
    for (int at = 0; at < solvesOf(probes); ++at) {
      load.axes = rotationMatrix(fromRotationVector({0, 0, at * probes.step * degree}));
      tests.push_back({at * probes.step, load.axes, solve(load)});
      tables_.addSolution(tests.back().solution, load.axes);
    }
    tables_.addLankford(tests);
  }

  void operator()(const VpscRotation& rotation) {
    stepper_.rotate(rotation.turn);
    tables_.addTextures();
  }

 private:
  const VpscSolution& solve(const Load& conditions) {
    if (options_.shouldStop && options_.shouldStop()) throw Error("it was stopped");
    const VpscSolution& solution = stepper_.solve(conditions);
    if (options_.progress) options_.progress(++done_ / total_);
    return solution;
  }

  void report(const VpscSolution& solution, std::int64_t step, std::int64_t last) {
    tables_.addSolution(solution);
    if (step > 0) stepper_.record();
    const std::int64_t every = input_.textureEvery;
    if (step == last || (step > 0 && every > 0 && step % every == 0)) tables_.addTextures();
  }

  void update(double controlledStrain, double warming) {
    stepper_.update(tables_.lastDuration, stepper_.temperature + warming);
    tables_.controlledStrain += controlledStrain;
    tables_.addDensities();
  }

  const VpscInput& input_;
  const VpscOptions& options_;
  VpscStepper& stepper_;
  VpscTables& tables_;
  double total_ = 0;
  double done_ = 0;
};

/// What hpp's own results need to know of the input.
Case caseOf(const VpscInput& input) {
  Case problem;
  problem.path = input.files[0];
  problem.text = fmt::format("# This was run from VPSC's input {:?}.\n", problem.path.filename().string());
  problem.selfConsistent = input.options;
  for (const Constituent& phase : input.phases) problem.phases.push_back({phase.material});
  for (const VpscProcess& process : input.processes) {
    if (const auto* given = std::get_if<VpscLoad>(&process)) problem.loads.push_back(given->load);
  }
  return problem;
}

}  // namespace

RunSummary runVpsc(const ChooseContext& chooseContext, const std::filesystem::path& path,
                   const VpscOptions& options) {
  const VpscInput input = readVpscInput(path);
  const Case problem = caseOf(input);
  const std::vector<Phase> phases = converted<Phase>(input.phases);
  RunSummary summary;
  for (const Phase& phase : phases) summary.grains += phase.texture.size();
  summary.precision = input.options.precisionFor(problem.materials(), summary.grains);
  const ExecutionContext context = chooseContext(summary.grains);
  if (context.rankCount() > 1) throw InputError("VPSC's files are run by one rank");
  resetPeakMemory(context.device);
  VpscStepper stepper(context, input, {options.seed, options.constantDraws});
  VpscTables tables(input, stepper);
  std::vector<std::string> names = resultNames(problem, summary.grains);
  for (const auto& entry : tables.texts) names.insert(names.begin(), entry.first);
  const std::optional<ResultFolder> folder(std::in_place, options.output, names, input.files);
  folder->make();

  for (const std::string& note : input.notes) say(options.messages, "{}", note);
  say(options.messages, "{} grains of {}, {} process{} on {}, {}", summary.grains, describeMaterials(phases),
      input.processes.size(), input.processes.size() > 1 ? "es" : "", context.describe(),
      describeMethod(problem, summary));
  const Stopwatch watch;
  Processes processes(input, options, stepper, tables);
  std::size_t begun = 0;
  bool converged = true;
  try {
    while (begun < input.processes.size()) std::visit(processes, input.processes[begun++]);
  } catch (const Error& failure) {
    converged = dynamic_cast<const NotConverged*>(&failure) == nullptr;
    summary.failure = fmt::format("process {} ended early: {}", begun, failure.what());
  }
  summary.solveSeconds = watch.seconds();
  summary.steps = std::ssize(stepper.history());
  if (summary.steps == 0) stepper.record();
  summary.history = stepper.history();
  summary.last = summary.history.back();
  for (std::size_t at = 0; at < phases.size(); ++at) summary.shapes.push_back(stepper.shape(at));
  writeResults(context, problem, phases, stepper, summary,
               summary.failure.empty() ? FinalState::AtLastStep : FinalState::WithinFailedStep, folder,
               tables.texts);
  if (summary.failure.empty()) return summary;
  const std::string message =
      fmt::format("{}; the rows before that are in {}", summary.failure, options.output.string());
  if (converged) throw Error(message);
  throw NotConverged(message);
}

}  // namespace hpp
