#include "calibration/stress_sums.hpp"
#include "cuda/core/for_each.cuh"

namespace hpp::detail {

HPP_DEVICE_LOOPS(SumStresses);

}  // namespace hpp::detail
