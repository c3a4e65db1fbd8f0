// The work of `hpp yield` and `hpp fit`, on one CPU thread.
#include "hpp/run/calibration.hpp"
#include "support.hpp"

namespace {

using namespace hpp;

std::vector<Phase> randomAggregate(const char* preset, const benchmark::State& state) {
  return {{materialPreset(preset), Texture::random(state.range(0), 1)}};
}

void yieldSurfaceOf(benchmark::State& state, const char* preset) {
  while (state.KeepRunning()) {
    const YieldSurface surface = yieldSurface(makeContext("cpu", 1), randomAggregate(preset, state));
    double furthest = 0;
    for (const TensileTest& test : surface.tests) furthest = std::max(furthest, std::abs(test.r - 1));
    state.counters["max |r - 1|"] = furthest;
    state.counters["r error"] = surface.tests[0].rError;
  }
}

/// A tensile curve of 500 points to a strain of 0.5, with 1% of noise.
void fitOf(benchmark::State& state, const char* preset) {
  const ExecutionContext context = makeContext("cpu", 1);
  const std::vector<Phase> phases = randomAggregate(preset, state);
  Experiment experiment{{}, {namedLoad({LoadType::Tension, 1e-3, 500, 500})}, CurveMeasure::VonMises};
  TaylorIntegrator integrator(context, phases);
  for (const StepResult& step : integrator.run(experiment.loads[0])) {
    const double uniform =
        toUniform(philox({static_cast<std::uint32_t>(experiment.curve.strain.size())}, 1)[0]);
    experiment.curve.strain.push_back(step.strain);
    experiment.curve.stress.push_back(vonMises(step.stress) * (1 + 0.01 * std::sqrt(12) * (uniform - 0.5)));
  }
  while (state.KeepRunning())
    state.counters["simulations"] = fitHardening(context, phases, {experiment}).simulations;
}

BENCHMARK_CAPTURE(yieldSurfaceOf, copper, "copper")->Arg(1000)->Arg(200000)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(yieldSurfaceOf, iron, "alpha_iron")->Arg(1000)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(fitOf, copper, "copper")->Arg(1000)->Arg(20000)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(fitOf, iron, "alpha_iron")->Arg(1000)->Unit(benchmark::kSecond);

}  // namespace
