// The fluid's step beside a plain copy on the same device.
// The two alternate within one benchmark, so that a change in the machine's speed reaches both.
#include "hpp/lb/fluid.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstring>

using namespace hpp;

namespace {

enum class Flow { Plain, Thermal, Sheared, Porous, Particles };
constexpr const char* flowNames[] = {"plain", "thermal", "sheared", "porous", "particles"};

struct Case {
  const char* device;
  std::int64_t side;
  Flow flow;
  double target = 0;  ///< The least fraction of the copy's bandwidth; 0 for none.
};

constexpr double mostBytesPerPlainNode = 80;
bool anyMissed = false;

/// Two facing walls, or overlapping spheres of radius 10 that leave about 40% of the box open.
std::vector<std::int32_t> flagsOf(const Case& each) {
  const std::int64_t n = each.side;
  std::vector<std::int32_t> flags(n * n * n);
  if (each.flow == Flow::Sheared) {
    std::fill_n(flags.begin(), n * n, 1);
    std::fill_n(flags.rbegin(), n * n, 2);
    return flags;
  }
  const CellInterval around{{-10, -10, -10}, {10, 10, 10}};
  for (std::int64_t sphere = 0; sphere < n * n * n / 4550; ++sphere) {
    const Vector<std::int64_t, 4> centre =
        cast<std::int64_t>(philox({static_cast<std::uint32_t>(sphere)}, 1));
    for (std::int64_t i = 0; i < around.count(); ++i) {
      const Cell d = around.cellAt(i);
      const auto wrapped = [&](int axis) { return (centre[axis] + n + d[axis]) % n; };
      if (dot(d, d) <= 100) flags[wrapped(0) + n * (wrapped(1) + n * wrapped(2))] = 1;
    }
  }
  return flags;
}

/// One for every 64 nodes, in no order.
std::vector<Particle> scatteredParticles(std::int64_t side) {
  std::vector<Particle> particles(side * side * side / 64);
  for (std::uint32_t i = 0; i < particles.size(); ++i) {
    const RandomBits bits = philox({i}, 2);
    const Vector3<double> place{toUniform(bits[0]), toUniform(bits[1]), toUniform(bits[2])};
    particles[i] = {.position = static_cast<double>(side) * place, .mass = 20, .friction = 0.4};
  }
  return particles;
}

template <class T>
Fluid<T> fluidOf(const ExecutionContext& context, const Case& each) {
  FluidParameters parameters{.viscosity = 0.1, .thermalEnergy = 1e-5};
  Fluid<T> fluid(context, {{each.side, each.side, each.side}}, parameters);
  if (each.flow == Flow::Sheared || each.flow == Flow::Porous) {
    fluid.addBoundary();
    if (each.flow == Flow::Sheared) fluid.addBoundary({0.01, 0, 0});
    fluid.setFlags(flagsOf(each));
  }
  fluid.step(2);  // The noise fills the populations with digits: zeros may move faster.
  if (each.flow != Flow::Thermal && each.flow != Flow::Particles) parameters.thermalEnergy = 0;
  if (each.flow == Flow::Porous) parameters.forceDensity = {1e-6, 0, 0};
  fluid.setParameters(parameters);
  return fluid;
}

/// The CPU copies on as many threads as it steps.
void copyAll(const ExecutionContext& context, Buffer<char>& target, const Buffer<char>& source) {
  if (context.onGpu()) return copyBytes(context, target.data(), source.data(), source.bytes());
  const int threads = context.threadCount();
  const std::size_t part = source.bytes() / threads;
#pragma omp parallel for num_threads(threads)
  for (int i = 0; i < threads; ++i) std::memcpy(target.data() + i * part, source.data() + i * part, part);
}

template <class T>
void stepBesideCopy(benchmark::State& state, const Case& each) {
  const ExecutionContext context = makeContext(each.device);
  try {
    requireMemory(context.device, 3.2 * std::pow(each.side, 3) * d3q19::size * sizeof(T),
                  "a fluid and the copy");
  } catch (const InputError& error) {
    return state.SkipWithError(error.what());
  }
  const std::int64_t heldBefore = memoryUse(context.device).current;
  Fluid<T> fluid = fluidOf<T>(context, each);
  Particles particles(context,
                      each.flow == Flow::Particles ? scatteredParticles(each.side) : std::vector<Particle>());
  const auto step = [&] {
    fluid.couple(particles, 1);
    particles.move(1);
    fluid.step();
  };
  step();
  const auto nodes = static_cast<double>(fluid.nodeCount());
  const double bytesPerNode = static_cast<double>(memoryUse(context.device).current - heldBefore) / nodes;

  Buffer<char> source(context.device, fluid.nodeCount() * d3q19::size * sizeof(T));
  Buffer<char> target(context.device, source.size());
  fillBytes(context, source.data(), 0x5A, source.bytes());
  copyAll(context, target, source);

  // Even and odd steps differ, so a timing takes as many of each.
  const int repeats = context.onGpu() ? 4 : 2;
  const auto secondsEach = [&](const auto& work, std::vector<double>& times) {
    context.synchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) work();
    context.synchronize();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    return times.emplace_back(taken.count() / repeats);
  };
  std::vector<double> stepTimes;
  std::vector<double> copyTimes;
  for ([[maybe_unused]] const auto iteration : state) {
    secondsEach([&] { copyAll(context, target, source); }, copyTimes);
    state.SetIterationTime(secondsEach(step, stepTimes));
  }
  std::ranges::sort(stepTimes);
  std::ranges::sort(copyTimes);

  // By convention an update moves its populations twice and one byte of flags. Only fluid nodes count.
  constexpr double bytesPerUpdate = 2 * d3q19::size * sizeof(T) + 1;
  const double updateRate = static_cast<double>(fluid.totals().nodes) / stepTimes[stepTimes.size() / 2];
  const double copyRate = 2 * static_cast<double>(source.bytes()) / copyTimes[copyTimes.size() / 2];
  const double fraction = updateRate * bytesPerUpdate / copyRate;
  state.counters["MLUPS"] = updateRate / 1e6;
  state.counters["copy_GBps"] = copyRate / 1e9;
  state.counters["of_copy"] = fraction;
  state.counters["bytes_per_node"] = bytesPerNode;
  if (each.target == 0) return;
  const bool met =
      fraction >= each.target && (each.flow != Flow::Plain || bytesPerNode <= mostBytesPerPlainNode);
  state.SetLabel(fmt::format("{} the target of {}", met ? "meets" : "MISSES", each.target));
  anyMissed = anyMissed || !met;
}

template <class T>
void add(const Case& each) {
  const std::string name =
      fmt::format("fluid/{}/{}/{}/{}", each.device, each.side, sizeof(T) == 4 ? "float" : "double",
                  flowNames[static_cast<int>(each.flow)]);
  benchmark::RegisterBenchmark(name.c_str(), stepBesideCopy<T>, each)
      ->UseManualTime()
      ->Iterations(9)
      ->Unit(benchmark::kMillisecond);
}

void addAll(const char* device, double plainTarget, double thermalTarget, double porousTarget) {
  for (const std::int64_t side : {256, 512}) {
    add<float>({device, side, Flow::Plain, plainTarget});
    add<float>({device, side, Flow::Thermal, thermalTarget});
  }
  add<float>({device, 250, Flow::Plain});
  add<float>({device, 256, Flow::Porous, porousTarget});
  for (const Flow flow : {Flow::Sheared, Flow::Particles}) add<float>({device, 256, flow});
  for (const Flow flow : {Flow::Plain, Flow::Thermal, Flow::Porous}) add<double>({device, 256, flow});
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  addAll("cpu", 0.5, 0, 0);
  if (cudaAvailable()) addAll("cuda", 0.85, 0.6, 0.7);
  for (const char* device : {"cpu", "auto"})
    benchmark::AddCustomContext(device, makeContext(device).describe());
  benchmark::RunSpecifiedBenchmarks();
  return anyMissed ? 1 : 0;
}
