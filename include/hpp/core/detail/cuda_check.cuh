// Turns CUDA's status codes into exceptions.
#pragma once

#include <cuda_runtime.h>

#include <string>

#include "hpp/core/error.hpp"

namespace hpp::detail {

inline void checkCuda(cudaError_t status, const char* action) {
  if (status != cudaSuccess) throw Error(std::string(action) + " failed: " + cudaGetErrorString(status));
}

/// Call after every kernel launch.
inline void checkLaunch(const char* kernel) { checkCuda(cudaGetLastError(), kernel); }

}  // namespace hpp::detail

#define HPP_CHECK_CUDA(call) ::hpp::detail::checkCuda(call, #call)
