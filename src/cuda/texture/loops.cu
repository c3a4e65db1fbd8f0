#include "cuda/core/for_each.cuh"
#include "texture/count_poles.hpp"

namespace hpp::detail {

HPP_DEVICE_LOOP(CountPoles);

}  // namespace hpp::detail
