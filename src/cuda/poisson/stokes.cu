#include "cuda/core/for_each.cuh"
#include "poisson/stokes_modes.hpp"

namespace hpp::detail {

HPP_DEVICE_LOOP(ProjectModes<float>);
HPP_DEVICE_LOOP(ProjectModes<double>);

}  // namespace hpp::detail
