// Elastic points on the GPU.
#include "cuda/core/for_each.cuh"
#include "grains/grain_loops.hpp"

namespace hpp::detail {

template <class T>
struct PointAccess : ScalarRows<T> {
  __device__ PointAccess(const PointArrays<T>& arrays, std::int64_t index)
      : point(index),
        cell(arrays.cells != nullptr ? arrays.cells[index] : index),
        cellCount(arrays.cellCount) {}

  template <int N>
  __device__ Vector<T, N> gather(const T* field) const {
    Vector<T, N> values;
    HPP_UNROLL
    for (int i = 0; i < N; ++i) values[i] = field[i * cellCount + cell];
    return values;
  }

  template <int N>
  __device__ void scatter(T* field, const Vector<T, N>& values) const {
    HPP_UNROLL
    for (int i = 0; i < N; ++i) field[i * cellCount + cell] = values[i];
  }

  std::int64_t point;
  std::int64_t cell;
  std::int64_t cellCount;
};

template <class T>
struct UpdatePoint {
  PointArrays<T> arrays;
  PointStep<T> step;
  ElasticFlow<T> flow;

  __device__ void operator()(std::int64_t point) const {
    updatePoint(PointAccess<T>(arrays, point), arrays, step, flow);
  }
};

template <class T>
struct StiffenPoint {
  PointArrays<T> arrays;
  T* field;

  __device__ void operator()(std::int64_t point) const {
    stiffenPoint(PointAccess<T>(arrays, point), arrays, field);
  }
};

template <class T>
void DevicePointKernels<T>::update(Stream stream, const PointArrays<T>& arrays, const PointStep<T>& step,
                                   const ElasticFlow<T>& flow) {
  static_assert(sizeof(UpdatePoint<T>) < 32000, "the limit on a kernel's parameters");
  forEachOnDevice(stream, arrays.count, UpdatePoint<T>{arrays, step, flow});
}

template <class T>
void DevicePointKernels<T>::stiffen(Stream stream, const PointArrays<T>& arrays, T* field) {
  forEachOnDevice(stream, arrays.count, StiffenPoint<T>{arrays, field});
}

template struct DevicePointKernels<float>;
template struct DevicePointKernels<double>;
HPP_DEVICE_LOOPS(SumResponses);
HPP_DEVICE_LOOPS(SumLatticeStrains);
HPP_DEVICE_LOOPS(ExportPoints);
HPP_DEVICE_LOOPS(ExportRows);

}  // namespace hpp::detail
