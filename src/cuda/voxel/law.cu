// The voxels' law on the GPU.
#include "cuda/core/for_each.cuh"
#include "voxel/array_loops.hpp"
#include "voxel/point_law.hpp"

namespace hpp::detail::inline voxel {

template <class T>
struct CellAccess {
  using Real = T;
  using Lanes = OneLane<T>;
  std::int64_t count;
  std::int64_t cell;

  template <int N>
  __device__ Vector<T, N> read(const T* array) const {
    return readCell<N>(array, count, cell);
  }

  template <int N>
  __device__ void write(T* array, const Vector<T, N>& values) const {
    writeCell(array, count, cell, values);
  }
};

template <class T, class Law>
struct EvaluateVoxel {
  LawArrays<T> arrays;
  Law law;

  __device__ void operator()(std::int64_t cell) const {
    evaluateVoxel(CellAccess<T>{arrays.count, cell}, arrays, law);
  }
};

template <class Law>
void evaluateOnDevice(Stream stream, const LawArrays<typename Law::Scalar>& arrays, const Law& law) {
  forEachOnDevice(stream, arrays.count, EvaluateVoxel<typename Law::Scalar, Law>{arrays, law});
}

#define HPP_INSTANTIATE(...) \
  template void evaluateOnDevice(Stream, const LawArrays<__VA_ARGS__::Scalar>&, const __VA_ARGS__&)
HPP_FOR_EACH_LAW(HPP_INSTANTIATE);

}  // namespace hpp::detail::inline voxel
