#include "cuda/core/for_each.cuh"
#include "taylor/calibration/stress_sums.hpp"

namespace hpp::detail {

HPP_DEVICE_LOOPS(SumStresses);

}  // namespace hpp::detail
