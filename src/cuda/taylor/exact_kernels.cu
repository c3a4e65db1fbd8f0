#include "cuda/taylor/device_kernels.cuh"

namespace hpp::detail {

template struct DeviceKernels<ExactResponder<float>>;
template struct DeviceKernels<ExactResponder<double>>;
template struct DeviceKernels<ExactResponder<float, 12>>;

}  // namespace hpp::detail
