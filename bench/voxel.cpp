// The voxel integrator, rigid and coupled or elastic: time, and bytes for each voxel.
#include "hpp/database/cache.hpp"
#include "hpp/io/presets.hpp"
#include "hpp/voxel/integrator.hpp"
#include "support.hpp"

namespace {

using namespace hpp;

/// A thousand grains are rolled in 50 steps, to a strain of 0.7 on the CPU and 1 on the GPU. The arguments
/// are the cells along a side and the evaluator. The time leaves out the database, whose cost is in `setup_s`
/// unless it is cached.
void rolling(benchmark::State& state, const char* device, const char* preset) {
  if (device == std::string("cuda") && !cudaAvailable()) return state.SkipWithError("no GPU");
  const ExecutionContext context = makeContext(device);
  const Material material = materialPreset(preset);
  const Cell cells = filled<std::int64_t, 3>(state.range(0));
  const Microstructure grid{
      cells, {1, 1, 1}, voronoiCells(context, cells, {1, 1, 1}, 1000, 1), Texture::random(1000, 1)};
  VoxelOptions options{{static_cast<Evaluator>(state.range(1))}};
  if (options.mechanics.evaluator != Evaluator::Exact)
    options.mechanics.database = cachedDatabase(context, material, DatabaseSettings::forReturnMap());
  const Load load{{{{1e-3, 0, 0}, {}, {0, 0, -1e-3}}}, context.onGpu() ? 1000.0 : 700.0, 50};
  const auto count = static_cast<double>(grid.cellCount());
  resetPeakMemory(context.device);
  while (state.KeepRunning()) {
    std::optional<VoxelIntegrator> integrator;
    state.counters["setup_s"] = bench::seconds([&] { integrator.emplace(context, grid, material, options); });
    const double seconds = bench::seconds([&] { integrator->run(load); });
    state.SetIterationTime(seconds);
    double iterations = 0;
    for (const VoxelStep& step : integrator->voxelHistory())
      iterations += static_cast<double>(step.iterations);
    state.counters["iterations"] = iterations;
    state.counters["cell-iterations/s"] = count * iterations / seconds;
    state.counters["MPa"] = vonMises(integrator->history().back().stress);
    state.counters["error_MPa"] = integrator->history().back().stressError;
    benchmark::DoNotOptimize(integrator->grainMeans());  // Reading the stress takes the most memory.
  }
  state.counters["bytes/voxel"] = static_cast<double>(memoryUse(context.device).peak) / count;
  state.SetLabel(std::string(name(options.mechanics.evaluator)) + " on " + context.describe());
}

const bool registered = [] {
  const std::vector<std::int64_t> evaluators{static_cast<int>(Evaluator::Table),
                                             static_cast<int>(Evaluator::Exact)};
  for (const char* preset : {"copper", "alpha_iron", "magnesium"}) {
    for (const bool gpu : {false, true}) {
      std::vector<std::int64_t> sides{gpu ? 256 : 32};
      if (preset == std::string("copper")) sides.push_back(gpu ? 512 : 16);
      benchmark::RegisterBenchmark((std::string("rolling/") + (gpu ? "gpu/" : "cpu/") + preset).c_str(),
                                   rolling, gpu ? "cuda" : "cpu", preset)
          ->ArgsProduct({sides, evaluators})
          ->UseManualTime()
          ->Iterations(1)
          ->Unit(benchmark::kSecond);
    }
  }
  return true;
}();

/// Five steps of 2% compression with heat, and the flow solves before and after them.
void coupledSteps(benchmark::State& state, const char* device) {
  if (device == std::string("cuda") && !cudaAvailable()) return state.SkipWithError("no GPU");
  const ExecutionContext context = makeContext(device);
  const Material material{
      .slip = {{"{111}<110>"}}, .rateSensitivity = 0.2, .referenceRate = 0.5, .hardening = {70, 60, 100, 1}};
  VoxelOptions options;
  options.heat = HeatSettings{1550, 8000, 650, 30, 0.9, parseBoundaries("DPP"), {}, 400e3};
  options.flow = FlowSettings{6e-3, {-5e4, 0, 0}, 5};
  const Cell cells = filled<std::int64_t, 3>(state.range(0));
  const Vector3<double> size = filled<double, 3>(8e-3);
  const Microstructure grid{cells, size, voronoiCells(context, cells, size, 200, 1, 0.12),
                            Texture::random(201, 1), 0};
  resetPeakMemory(context.device);
  while (state.KeepRunning()) {
    VoxelIntegrator integrator(context, grid, material, options);
    state.SetIterationTime(bench::seconds([&] {
      integrator.run({{{{-0.5, 0, 0}, {0, 0.25, 0}, {0, 0, 0.25}}}, 0.2, 5});
    }));
    const StageSeconds seconds = integrator.seconds();
    state.counters["mechanics_s"] = seconds.mechanics;
    state.counters["heat_s"] = seconds.heat;
    state.counters["fluid_s"] = seconds.flow;
    for (const VoxelStep& step : integrator.voxelHistory())
      state.counters["iterations"].value += static_cast<double>(step.iterations);
  }
  state.counters["bytes/voxel"] =
      static_cast<double>(memoryUse(context.device).peak) / static_cast<double>(grid.cellCount());
  state.SetLabel(context.describe());
}
BENCHMARK_CAPTURE(coupledSteps, cpu, "cpu")
    ->Arg(32)
    ->UseManualTime()
    ->Iterations(1)
    ->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(coupledSteps, gpu, "cuda")
    ->Arg(128)
    ->Arg(256)
    ->UseManualTime()
    ->Iterations(1)
    ->Unit(benchmark::kSecond);

/// Copper with a stress exponent of 20, pulled to a strain of 5% in 50 steps. There are 200 grains.
void elasticTension(benchmark::State& state, const char* device) {
  if (device == std::string("cuda") && !cudaAvailable()) return state.SkipWithError("no GPU");
  const ExecutionContext context = makeContext(device);
  const Material material{.slip = {{"{111}<110>"}},
                          .rateSensitivity = 0.05,
                          .hardening = {16, 180, 148, 2.25},
                          .elastic = {{169050, 121930, 75500}}};
  const Cell cells = filled<std::int64_t, 3>(state.range(0));
  const Microstructure grid{
      cells, {1, 1, 1}, voronoiCells(context, cells, {1, 1, 1}, 200, 1), Texture::random(200, 1)};
  const Load load = namedLoad({LoadType::Tension, 1e-3, 50, 50});
  resetPeakMemory(context.device);
  while (state.KeepRunning()) {
    VoxelIntegrator integrator(context, grid, material, {.elastic = ElasticGridOptions()});
    const double seconds = bench::seconds([&] { integrator.run(load); });
    state.SetIterationTime(seconds);
    state.counters["voxel-increments/s"] = static_cast<double>(grid.cellCount() * load.steps) / seconds;
    for (const VoxelStep& step : integrator.voxelHistory())
      state.counters["iterations"].value += static_cast<double>(step.iterations);
  }
  state.counters["bytes/voxel"] =
      static_cast<double>(memoryUse(context.device).peak) / static_cast<double>(grid.cellCount());
  state.SetLabel(context.describe());
}
BENCHMARK_CAPTURE(elasticTension, cpu, "cpu")
    ->Arg(32)
    ->Arg(64)
    ->UseManualTime()
    ->Iterations(1)
    ->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(elasticTension, gpu, "cuda")
    ->Arg(128)
    ->Arg(256)
    ->UseManualTime()
    ->Iterations(1)
    ->Unit(benchmark::kSecond);

}  // namespace
