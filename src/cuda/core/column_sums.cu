#include "core/column_sums.hpp"
#include "cuda/core/for_each.cuh"

namespace hpp::detail {

HPP_DEVICE_LOOPS(SumRows);

}  // namespace hpp::detail
