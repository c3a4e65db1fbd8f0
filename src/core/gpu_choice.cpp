#include "hpp/core/gpu_choice.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "core/cuda_runtime.hpp"
#include "core/gpu_obstacle.hpp"
#include "core/ranks.hpp"
#include "hpp/core/config.hpp"

namespace hpp {
namespace {

/// The two usual ways to hide them all.
bool gpusAreHidden() {
  const char* variable = std::getenv("CUDA_VISIBLE_DEVICES");
  return variable != nullptr && (*variable == '\0' || *variable == '-');
}

}  // namespace

detail::GpuObstacle detail::findGpuObstacle() {
  GpuObstacle obstacle;
  if constexpr (cudaBuilt) {
    static std::atomic<pid_t> starter = 0;
    if (starter != 0 && starter != getpid()) {
      return {
          "this process was forked after CUDA had started, which CUDA does not allow; in Python, start "
          "workers with the method \"spawn\""};
    }
    obstacle = gpu::probe();
    if (obstacle.cause.empty()) starter = getpid();
  } else {
    obstacle = {"this hpp was built without CUDA; build it with nvcc on the path",
                access("/dev/nvidiactl", F_OK) == 0};
  }
  if (gpusAreHidden()) obstacle.gpuIsThere = false;
  return obstacle;
}

std::string whyGpuWasPassedOver(const ExecutionContext& context) {
  if (context.onGpu()) return "";
  detail::GpuObstacle obstacle = detail::findGpuObstacle();
  if (!detail::onAnyRank(context, obstacle.gpuIsThere)) return "";
  const auto lowest = detail::reducedOverRanks<std::int64_t>(
      context, obstacle.cause.empty() ? context.rankCount() : context.rank(), detail::Reduction::Min);
  if (lowest == context.rankCount()) return "";
  detail::broadcast(context, obstacle.cause, static_cast<int>(lowest));
  if (context.rankCount() == 1) return "using the CPU, since the GPU cannot be used: " + obstacle.cause;
  return fmt::format("using CPUs, since rank {} cannot use a GPU: {}", lowest, obstacle.cause);
}

}  // namespace hpp
