// The kernels of self-consistent averaging on the GPU.
#include "cuda/core/for_each.cuh"
#include "self_consistent/kernels.hpp"

namespace hpp::detail {

HPP_EMBEDDED_GRAIN_LOOPS;
HPP_DEVICE_LOOP(SumRuns);

}  // namespace hpp::detail
