// Material points that each have their own L and texture. The targets, for 2^16 points of 256 grains on an
// H100, are 8e9 grain-steps/s from the database and 2e9 exact.
#include "hpp/points/material_points.hpp"
#include "support.hpp"

namespace {

using namespace hpp;

/// A step is one update and its commit.
void steps(benchmark::State& state, const char* device, PointLaw law) {
  if (device == std::string("cuda") && !cudaAvailable()) return state.SkipWithError("no GPU");
  constexpr std::int64_t grains = 256;
  const ExecutionContext context = makeContext(device);
  const std::int64_t count = state.range(0);
  const auto size = static_cast<std::size_t>(count);
  MaterialPoints points(context, {materialPreset("copper"), Texture::random(grains, 0), law}, count);
  std::vector<double> values;
#pragma omp parallel for
  for (std::int64_t point = 0; point < count; ++point)
    points.setTexture(point, Texture::random(grains, point));
  for (std::int64_t point = 0; point < count; ++point) {
    for (int at = 0; at < 8; ++at) values.push_back(1e-3 * randomOrientation(point, grains + at)[0]);
    values.push_back(-values[9 * point] - values[9 * point + 4]);
  }
  const Buffer<double> gradients(context, values);
  Buffer<double> stress(context.device, 6 * count);
  Buffer<double> tangent(context.device, 36 * count);
  Buffer<PointStatus> status(context.device, count);
  const auto advance = [&] {
    points.update({{gradients.data(), 9 * size},
                   1,
                   {stress.data(), 6 * size},
                   {status.data(), size},
                   {tangent.data(), state.range(1) != 0 ? 36 * size : 0}});
    points.commit();
    context.synchronize();
  };
  for (int step = 0; step < 3; ++step) advance();
  while (state.KeepRunning()) state.SetIterationTime(bench::seconds(advance));
  if (status.toHost(context) != std::vector(size, PointStatus::Ok)) state.SkipWithError("a point failed");
  state.counters["grain_steps"] = {static_cast<double>(count * grains),
                                   benchmark::Counter::kIsIterationInvariantRate};
}

template <int Points>
void shaped(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgsProduct({{Points}, {0, 1}})->ArgNames({"points", "tangent"});
  benchmark->Iterations(20)->UseManualTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(steps, cuda_database, "cuda", PointLaw::Database)->Apply(shaped<65536>);
BENCHMARK_CAPTURE(steps, cuda_exact, "cuda", PointLaw::Exact)->Apply(shaped<65536>);
BENCHMARK_CAPTURE(steps, cuda_per_grain, "cuda", PointLaw::PerGrain)->Apply(shaped<4096>);
BENCHMARK_CAPTURE(steps, cpu_database, "cpu", PointLaw::Database)->Apply(shaped<1024>);
BENCHMARK_CAPTURE(steps, cpu_exact, "cpu", PointLaw::Exact)->Apply(shaped<1024>);
BENCHMARK_CAPTURE(steps, cpu_per_grain, "cpu", PointLaw::PerGrain)->Apply(shaped<32>);

}  // namespace
