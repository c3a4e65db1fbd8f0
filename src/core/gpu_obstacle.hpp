// What keeps this process from using a GPU.
#pragma once

#include <string>

namespace hpp::detail {

struct GpuObstacle {
  std::string cause = {};  ///< Empty if the current GPU runs this build's kernels.
  bool gpuIsThere = true;  ///< False if there is simply none, or the user has hidden them all.
};

GpuObstacle findGpuObstacle();

}  // namespace hpp::detail
