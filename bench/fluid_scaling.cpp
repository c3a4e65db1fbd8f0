// The fluid's speed and memory for one lattice, on the ranks that mpirun starts.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <chrono>

#include "core/ranks.hpp"
#include "hpp/core/mpi.hpp"
#include "hpp/lb/fluid.hpp"

using namespace hpp;
using detail::reducedOverRanks;
using detail::Reduction;

namespace {

struct Options {
  std::array<std::int64_t, 3> cells{};
  std::array<std::int64_t, 3> blocks{1, 1, 1};
  std::string device = "auto";
  int threads = 0;
  int steps = 20;
  bool inDouble = false;
  bool thermal = false;
  bool particles = false;
};

/// One for every 64 of this rank's nodes, in no order.
std::vector<Particle> scatteredIn(const CellInterval& nodes, int rank) {
  std::vector<Particle> particles(nodes.count() / 64, {.mass = 20, .friction = 0.4});
  for (std::uint32_t i = 0; i < particles.size(); ++i) {
    const RandomBits bits = philox({i}, rank);
    for (int axis = 0; axis < 3; ++axis) {
      particles[i].position[axis] = static_cast<double>(nodes.min[axis]) +
                                    static_cast<double>(nodes.size(axis)) * toUniform(bits[axis]);
    }
  }
  return particles;
}

template <class T>
void measure(const ExecutionContext& context, const Options& options) {
  const auto cellOf = [](const auto& three) { return Cell{three[0], three[1], three[2]}; };
  FluidParameters parameters{.viscosity = 0.1, .thermalEnergy = 1e-5};
  Fluid<T> fluid(context, {cellOf(options.cells), {}, cellOf(options.blocks)}, parameters);
  Particles particles(context);
  if (options.particles) particles.uploadOwn(scatteredIn(fluid.ownNodes(), context.rank()));
  const auto secondsFor = [&](int steps) {
    detail::meet(context);
    const auto start = std::chrono::steady_clock::now();
    for (int step = 0; options.particles && step < steps; ++step) {
      fluid.couple(particles, 1);
      particles.move(1);
      fluid.step();
    }
    if (!options.particles) fluid.step(steps);
    context.synchronize();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    return reducedOverRanks(context, taken.count(), Reduction::Max);
  };
  secondsFor(2);  // The noise fills the populations with digits: zeros may move faster.
  if (!options.thermal) parameters.thermalEnergy = 0;
  fluid.setParameters(parameters);

  std::array<double, 5> seconds{};
  for (double& taken : seconds) taken = secondsFor(options.steps) / options.steps;
  std::ranges::sort(seconds);
  const double median = seconds[seconds.size() / 2];
  const std::int64_t bytes = reducedOverRanks(context, memoryUse(context.device).peak, Reduction::Max);
  if (context.rank() > 0) return;
  fmt::print(
      "ranks,nodes,first_rank_nodes,precision,seconds_per_step,updates_per_second,peak_bytes_per_rank,"
      "device\n");
  fmt::print("{},{},{},{},{:.4g},{:.4g},{},\"{}\"\n", context.rankCount(), fmt::join(options.cells, "x"),
             fmt::join(fluid.ownNodes().sizes().values, "x"), options.inDouble ? "double" : "single", median,
             static_cast<double>(fluid.nodeCount()) / median, bytes, context.describe());
}

}  // namespace

int main(int argc, char** argv) try {
  Options options;
  CLI::App app("Times the fluid's step: the median of five runs, each as long as its slowest rank's");
  app.add_option("NODES", options.cells, "Along x, y and z, over all ranks")->required();
  app.add_option("--blocks", options.blocks, "Along x, y and z (default: one for each rank)");
  app.add_option("--device", options.device, "auto, cpu or cuda");
  app.add_option("--threads", options.threads, "For each rank");
  app.add_option("--steps", options.steps, "In each run")->check(CLI::Range(1, 1000000));
  app.add_flag("--double", options.inDouble, "Double precision");
  app.add_flag("--thermal", options.thermal, "With noise");
  app.add_flag("--particles", options.particles, "One for every 64 nodes");
  CLI11_PARSE(app, argc, argv);

  std::optional<MpiJob> job;
  if (MpiJob::launched()) job.emplace();
  const ExecutionContext context =
      job ? job->context(options.device, options.threads) : makeContext(options.device, options.threads);
  (options.inDouble ? measure<double> : measure<float>)(context, options);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
