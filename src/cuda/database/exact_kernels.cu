#include "cuda/database/device_kernels.cuh"

namespace hpp::detail::inline database {

template struct DeviceKernels<ExactResponder<float>>;
template struct DeviceKernels<ExactResponder<double>>;
template struct DeviceKernels<ExactResponder<float, 12>>;
template struct DeviceKernels<ExactResponder<double, 12>>;

}  // namespace hpp::detail::inline database
