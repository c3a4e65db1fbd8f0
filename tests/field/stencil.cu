#include "cuda/field/for_each_cell.cuh"
#include "stencil.hpp"

namespace hpp::detail {
HPP_DEVICE_CELL_LOOP(test::PullStencil);
}
