// The speed of self-consistent averaging.
#include <fmt/format.h>

#include "hpp/self_consistent/integrator.hpp"
#include "support.hpp"

namespace {

using namespace hpp;

/// Copper in plane strain, in 50 steps to a strain of 1.
void roll(benchmark::State& state, const char* device, Linearisation scheme, double rateSensitivity) {
  if (device == std::string("cuda") && !cudaAvailable()) return state.SkipWithError("no GPU");
  const ExecutionContext context = makeContext(device);
  Material material = materialPreset("copper");
  material.rateSensitivity = rateSensitivity;
  const Texture grains = Texture::random(context.onGpu() ? 1 << 20 : 1 << 13, 1);
  const Load load{{{{1e-3, 0, 0}, {}, {0, 0, -1e-3}}}, 1000, 50};
  while (state.KeepRunning()) {
    SelfConsistentIntegrator integrator(context, {{material, grains}}, {scheme});
    const double seconds = bench::seconds([&] { integrator.run(load); });
    state.counters["grain_steps/s"] = static_cast<double>(grains.size() * load.steps) / seconds;
    state.counters["passes/step"] =
        static_cast<double>(integrator.passes()) / static_cast<double>(load.steps);
  }
}

const bool registered = [] {
  for (const char* device : {"cpu", "cuda"}) {
    for (const Linearisation scheme : {Linearisation::Affine, Linearisation::Effective}) {
      for (const double m : {0.05, 0.012}) {
        const std::string path = fmt::format("{}/{}/m:{}", device, name(scheme), m);
        benchmark::RegisterBenchmark(path.c_str(), roll, device, scheme, m)
            ->Iterations(1)
            ->Unit(benchmark::kMillisecond);
      }
    }
  }
  return true;
}();

}  // namespace
