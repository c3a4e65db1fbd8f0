// The Taylor integrator's step loop as `hpp run` takes it, and the database build.
#include <fmt/format.h>

#include "support.hpp"

namespace {

using namespace hpp;

constexpr int steps = 50;

const CrystalDatabase& copperDatabase() {
  static const CrystalDatabase database = CrystalDatabase::build(makeContext(), materialPreset("copper"));
  return database;
}

enum class Path {
  Rolling,
  Changing,  ///< Another L, with another theta, at every step.
  Tension    ///< Under uniaxial stress.
};

struct Problem {
  Evaluator evaluator;
  std::int64_t grains;
  std::int64_t terms = DatabaseSettings().terms;
  Path path = Path::Rolling;
};

void deformCopper(TaylorIntegrator& integrator, Path path) {
  if (path == Path::Changing) {
    for (int step = 0; step < steps; ++step) {
      const double drift = 2e-6 * step;
      integrator.run({{{{1e-3 - drift, drift, 0}, {0, drift, 0}, {0, 0, -1e-3}}}, 20, 1});
    }
    return;
  }
  integrator.beginLoad(
      namedLoad({path == Path::Tension ? LoadType::Tension : LoadType::Rolling, 1e-3, 1000, steps}));
  for (std::int64_t left = steps; left > 0;)
    left -= std::ssize(integrator.advance(std::min(left, integrator.suggestedSteps())));
}

void stepLoop(benchmark::State& state, const ExecutionContext& context, const Problem& problem) {
  const Phase phase{materialPreset("copper"), Texture::random(problem.grains, 1), 1,
                    copperDatabase().truncated(problem.terms)};
  try {
    TaylorOptions{problem.evaluator}.requireMemory(context, phase);
  } catch (const InputError& error) {
    return state.SkipWithError(error.what());
  }
  double total = 0;
  resetPeakMemory(context.device);
  while (state.KeepRunning()) {
    TaylorIntegrator integrator(context, {phase}, {problem.evaluator});
    const double time = bench::seconds([&] { deformCopper(integrator, problem.path); });
    state.SetIterationTime(time);
    total += time;
    state.counters["MPa"] = vonMises(integrator.history().back().stress);
  }
  const auto grains = static_cast<double>(problem.grains);
  const double rate = grains * steps * static_cast<double>(state.iterations()) / total;
  state.counters["grain_steps/s"] = rate;
  state.counters["bytes/grain"] = static_cast<double>(memoryUse(context.device).peak) / grains;
  if (problem.evaluator == Evaluator::Series)
    state.counters["terms/s"] = rate * static_cast<double>(phase.database->terms());
  state.SetLabel(context.describe());
}

void buildDatabase(benchmark::State& state, const ExecutionContext& context) {
  resetPeakMemory(context.device);
  while (state.KeepRunning()) {
    state.SetIterationTime(
        bench::seconds([&] { CrystalDatabase::build(context, materialPreset("copper")); }));
  }
  state.counters["bytes"] = static_cast<double>(memoryUse(context.device).peak);
  state.SetLabel(context.describe());
}

template <class... Arguments>
void add(const std::string& name, const Arguments&... arguments) {
  benchmark::RegisterBenchmark(name.c_str(), arguments...)
      ->UseManualTime()
      ->Iterations(1)
      ->Unit(benchmark::kMillisecond);
}

void addLoop(const std::string& place, const ExecutionContext& context, const Problem& problem) {
  add(fmt::format("{}/{}{}/{}{}", place, problem.path == Path::Tension ? "tension/" : "",
                  name(problem.evaluator), problem.grains, problem.path == Path::Changing ? "/changing" : ""),
      stepLoop, context, problem);
}

void addAll() {
  for (const InstructionSet set :
       {InstructionSet::Avx512, InstructionSet::Avx2, InstructionSet::Baseline, InstructionSet::Scalar}) {
    if (!supported(set)) continue;
    for (const int threads : {1, 2}) {
      if (threads > 1 && set != defaultInstructionSet()) continue;
      const std::string place = fmt::format("cpu/{}/threads:{}", name(set), threads);
      const ExecutionContext context{.threads = threads, .instructionSet = set};
      addLoop(place, context, {Evaluator::Table, 1 << 20});
      addLoop(place, context, {Evaluator::Exact, 1 << 17});
      addLoop(place, context, {Evaluator::Series, 1 << 10, 8192});
      if (threads > 1 || set != defaultInstructionSet()) continue;
      addLoop(place, context, {.evaluator = Evaluator::Table, .grains = 1 << 20, .path = Path::Tension});
      addLoop(place, context, {.evaluator = Evaluator::Exact, .grains = 1 << 17, .path = Path::Tension});
    }
  }
  add("cpu/build", buildDatabase, makeContext("cpu"));
  if (!cudaAvailable()) return;
  const ExecutionContext gpu = makeContext("cuda");
  addLoop("gpu", gpu, {Evaluator::Table, 1 << 20});
  addLoop("gpu", gpu, {Evaluator::Table, 1 << 26});
  addLoop("gpu", gpu, {.evaluator = Evaluator::Table, .grains = 1 << 26, .path = Path::Changing});
  addLoop("gpu", gpu, {.evaluator = Evaluator::Table, .grains = 1 << 26, .path = Path::Tension});
  addLoop("gpu", gpu, {Evaluator::Table, 2'200'000'000});
  addLoop("gpu", gpu, {Evaluator::Exact, 1 << 26});
  addLoop("gpu", gpu, {.evaluator = Evaluator::Exact, .grains = 1 << 26, .path = Path::Tension});
  addLoop("gpu", gpu, {Evaluator::Series, 1 << 22, 8192});
  add("gpu/build", buildDatabase, gpu);
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  try {
    addAll();
    benchmark::RunSpecifiedBenchmarks();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
  return 0;
}
