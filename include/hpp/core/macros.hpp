// Qualifiers for code that runs on the host, in SIMD lanes and in CUDA threads.
#pragma once

#if defined(__CUDACC__)
#define HPP_HD __host__ __device__ __forceinline__
#define HPP_HD_CALLED __host__ __device__ __noinline__
#define HPP_INLINE_LAMBDA
#else
#define HPP_HD inline __attribute__((always_inline))
#define HPP_HD_CALLED __attribute__((noinline))
#define HPP_INLINE_LAMBDA __attribute__((always_inline))
#endif

#if defined(__CUDA_ARCH__)
#define HPP_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define HPP_UNROLL
#else
#define HPP_UNROLL _Pragma("GCC unroll 32")
#endif
