#include "cuda/core/for_each.cuh"
#include "taylor/factor_loop.hpp"

namespace hpp::detail {

HPP_DEVICE_LOOP(LargestProduct);

}  // namespace hpp::detail
