// Rolls copper grains on the ranks that mpirun starts (docs/scaling.md).
#include <cstdio>

#include "hpp/core/mpi.hpp"
#include "hpp/io/presets.hpp"
#include "hpp/taylor/integrator.hpp"

int main() {
  hpp::MpiJob job;
  try {
    hpp::TaylorIntegrator integrator(job.context(),
                                     {{hpp::materialPreset("copper"), hpp::Texture::random(10000, 1)}});
    const auto steps = integrator.run({{{{1e-3, 0, 0}, {0, 0, 0}, {0, 0, -1e-3}}}, 1000, 50});
    if (job.rank() == 0) std::printf("%.2f MPa\n", hpp::vonMises(steps.back().stress));
  } catch (const std::exception& error) {
    return job.conclude(1, [&] { std::fprintf(stderr, "%s\n", error.what()); });
  }
  return job.conclude(0, {});
}
