// A Poisson solve beside a bare forward and inverse real FFT of the same size.
// The two alternate within one benchmark, so that a change in the machine's speed reaches both.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "hpp/core/fft.hpp"
#include "hpp/core/random.hpp"
#include "hpp/poisson/solver.hpp"

using namespace hpp;

namespace {

struct Case {
  const char* device;
  std::int64_t cells;
  const char* code;
  const char* stretching;
  bool lowMemory;
  double target;  ///< The most that a solve may cost, in bare FFT pairs; 0 for none.
};

bool targetMissed = false;

PoissonGrid gridOf(const Case& each) {
  PoissonGrid grid{{each.cells, each.cells, each.cells}, {1, 1, 1}, parseBoundaries(each.code)};
  const CosineStretching map{CosineStretching::Fine::AtBothWalls, 4};
  if (each.stretching == std::string_view("cosine")) grid.stretchingOfY = map;
  if (each.stretching == std::string_view("faces")) {
    FaceStretching given;
    for (int j = 0; j <= each.cells; ++j)
      given.faces.push_back(map.position(j / static_cast<double>(each.cells)));
    grid.stretchingOfY = given;
  }
  return grid;
}

/// One random plane, repeated with a shift, which is much quicker to make than a random box.
template <class T>
Buffer<T> randomBox(const ExecutionContext& context, std::int64_t n) {
  std::vector<T> values(n * n + n);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = static_cast<T>(toUniform(philox({static_cast<std::uint32_t>(i), 0, 0, 0}, 1)[0]) - 0.5);
  }
  const Buffer<T> plane(context, values);
  Buffer<T> box(context.device, n * n * n);
  for (std::int64_t z = 0; z < n; ++z)
    copyBytes(context, box.data() + z * n * n, plane.data() + z, n * n * sizeof(T));
  return box;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

template <class T>
void solveBesideFft(benchmark::State& state, const Case& each) {
  const ExecutionContext context = makeContext(each.device);
  const std::int64_t n = each.cells;
  const Buffer<T> f = randomBox<T>(context, n);
  Buffer<T> values(context.device, f.size());
  Buffer<std::complex<T>> spectrum(context.device, n * n * (n / 2 + 1));
  RealFft<T> forward(context, {n, n, n}, FftDirection::Forward);
  RealFft<T> inverse(context, {n, n, n}, FftDirection::Inverse);
  const auto solver = makePoissonSolver<T>(context, gridOf(each), {.lowMemory = each.lowMemory});

  const auto secondsOf = [&](const auto& work) {
    copyBytes(context, values.data(), f.data(), f.bytes());
    context.synchronize();
    const auto start = std::chrono::steady_clock::now();
    work();
    context.synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  const auto solve = [&] { solver->solve(values); };
  const auto bare = [&] {
    forward.forward(values.data(), spectrum.data(), context.stream);
    inverse.inverse(spectrum.data(), values.data(), context.stream);
  };
  secondsOf(solve);
  secondsOf(bare);

  const std::int64_t allocations = memoryUse(context.device).allocations;
  std::vector<double> solveTimes;
  std::vector<double> bareTimes;
  for ([[maybe_unused]] const auto iteration : state) {
    bareTimes.push_back(secondsOf(bare));
    solveTimes.push_back(secondsOf(solve));
    state.SetIterationTime(solveTimes.back());
  }
  const double ratio = median(solveTimes) / median(bareTimes);
  state.counters["solve_ms"] = 1e3 * median(solveTimes);
  state.counters["fft_ms"] = 1e3 * median(bareTimes);
  state.counters["ratio"] = ratio;
  state.counters["held_MB"] = static_cast<double>(solver->bytesHeld()) / 1e6;
  state.counters["allocations"] = static_cast<double>(memoryUse(context.device).allocations - allocations);
  if (each.target == 0) return;
  state.SetLabel(fmt::format("{} the target of {}", ratio <= each.target ? "meets" : "MISSES", each.target));
  targetMissed = targetMissed || ratio > each.target;
}

void add(const Case& each) {
  for (const bool single : {true, false}) {
    const std::string name =
        fmt::format("poisson/{}/{}/{}/{}/{}/{}", each.device, each.cells, single ? "float" : "double",
                    each.code, each.stretching, each.lowMemory ? "low_memory" : "default");
    benchmark::RegisterBenchmark(name.c_str(), single ? solveBesideFft<float> : solveBesideFft<double>, each)
        ->UseManualTime()
        ->Iterations(15)
        ->Unit(benchmark::kMillisecond);
  }
}

void addAll(const char* device, std::int64_t cells) {
  add({device, cells, "000", "uniform", false, 1.25});
  for (const char* code : {"010", "100", "110", "111"}) add({device, cells, code, "uniform", false, 1.8});
  add({device, cells, "DDD", "uniform", false, 0});
  for (const char* code : {"000", "111"}) add({device, cells, code, "uniform", true, 0});
  for (const char* stretching : {"cosine", "faces"}) {
    for (const bool lowMemory : {false, true}) add({device, cells, "010", stretching, lowMemory, 0});
  }
}

}  // namespace

int main(int argc, char** argv) {
  addAll("cpu", 192);
  if (cudaAvailable()) {
    addAll("cuda", 512);
    benchmark::AddCustomContext("GPU", makeContext("cuda").describe());
  }
  benchmark::AddCustomContext("CPU", makeContext("cpu").describe());
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return targetMissed ? 1 : 0;
}
