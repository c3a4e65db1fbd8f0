#include "hpp/core/context.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <cstdlib>

#include "core/built_sets.hpp"
#include "core/cuda_runtime.hpp"
#include "core/gpu_obstacle.hpp"
#include "core/ranks.hpp"
#include "hpp/core/config.hpp"
#include "hpp/core/error.hpp"

namespace hpp {
namespace {

constexpr int maxThreads = 4096;

}  // namespace

bool supported(InstructionSet set) {
  if (!detail::isBuilt(set)) return false;
#ifdef __x86_64__
  if (set == InstructionSet::Avx2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (set == InstructionSet::Avx512) {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl");
  }
#endif
  return set <= InstructionSet::Baseline;
}

InstructionSet defaultInstructionSet() {
  const char* variable = std::getenv("HPP_SIMD");
  const std::string_view wanted = variable != nullptr ? variable : "";
  std::string choices;
  for (const auto set :
       {InstructionSet::Avx512, InstructionSet::Avx2, InstructionSet::Baseline, InstructionSet::Scalar}) {
    if (!supported(set)) continue;
    if (wanted.empty() || wanted == name(set)) return set;
    choices += fmt::format(" {}", name(set));
  }
  if (choices.empty()) throw InputError("this hpp was built for another processor; build it with -Dsimd=all");
  throw InputError(
      fmt::format("HPP_SIMD is \"{}\", but this processor runs only:{}{}", wanted, choices,
                  detail::builtSets.size() == 1 ? " (build with -Dsimd=all for the others)" : ""));
}

int ExecutionContext::threadCount() const { return threads > 0 ? threads : omp_get_max_threads(); }

int ExecutionContext::rank() const { return ranks != nullptr ? ranks->index : 0; }

int ExecutionContext::rankCount() const { return ranks != nullptr ? ranks->count : 1; }

void ExecutionContext::synchronize() const {
  if constexpr (cudaBuilt) {
    if (onGpu()) detail::gpu::synchronize(stream);
  }
}

std::string ExecutionContext::describe() const {
  const std::string each = rankCount() > 1 ? fmt::format("{} ranks, each on ", rankCount()) : "";
  if constexpr (cudaBuilt) {
    if (onGpu()) return each + detail::gpu::deviceName();
  }
  return fmt::format("{}CPU ({}, {} thread{})", each, name(instructionSet), threadCount(),
                     threadCount() == 1 ? "" : "s");
}

bool cudaAvailable() { return detail::findGpuObstacle().cause.empty(); }

ExecutionContext makeContext(std::string_view device, int threads) {
  if (threads < 0 || threads > maxThreads) {
    throw InputError(fmt::format("the thread count must be from 1 to {}, not {}", maxThreads, threads));
  }
  ExecutionContext context;
  context.threads = threads;
  if (device == "cpu") return context;
  if (device != "auto" && device != "cuda") {
    throw InputError(fmt::format("unknown device \"{}\"; choose auto, cpu or cuda", device));
  }
  const std::string obstacle = detail::findGpuObstacle().cause;
  if (obstacle.empty()) {
    context.device = Device::Cuda;
  } else if (device == "cuda") {
    throw InputError(fmt::format("no CUDA GPU can be used: {}; try --device cpu", obstacle));
  }
  return context;
}

std::string_view name(Device device) { return device == Device::Cuda ? "cuda" : "cpu"; }

std::string_view name(InstructionSet set) {
#ifdef __x86_64__
  constexpr std::string_view names[] = {"scalar", "sse2", "avx2", "avx512"};
#else
  constexpr std::string_view names[] = {"scalar", "neon", "avx2", "avx512"};
#endif
  return names[static_cast<int>(set)];
}

}  // namespace hpp
