// Loop bodies over plain arrays, which are [component][cell].
#pragma once

#include <cstdint>

#include "hpp/core/tensor.hpp"

namespace hpp::detail::inline voxel {

template <int N, class T>
HPP_HD Vector<T, N> readCell(const T* array, std::int64_t count, std::int64_t cell) {
  Vector<T, N> value;
  HPP_UNROLL
  for (int i = 0; i < N; ++i) value[i] = array[i * count + cell];
  return value;
}

template <class T, int N>
HPP_HD void writeCell(T* array, std::int64_t count, std::int64_t cell, const Vector<T, N>& value) {
  HPP_UNROLL
  for (int i = 0; i < N; ++i) array[i * count + cell] = value[i];
}

/// target = a x + b y + offset. The arrays may be the same.
template <class T>
struct Combine {
  T* target;
  T a;
  const T* x;
  T b;
  const T* y;
  T offset = 0;

  HPP_HD void operator()(std::int64_t i) const { target[i] = a * x[i] + b * y[i] + offset; }
};

enum class Fold { Product, Sum, Largest };

/// The first stage of a reduction, in a fixed order. A CPU thread takes a run of values, and a CUDA thread
/// every parts-th one.
template <class T>
struct ReducePart {
  Fold kind;
  const T* x;
  const T* y;
  std::int64_t count;
  std::int64_t parts;
  bool interleaved;
  double* results;

  HPP_HD void operator()(std::int64_t part) const {
    const std::int64_t end = interleaved ? count : count * (part + 1) / parts;
    const std::int64_t stride = interleaved ? parts : 1;
    std::int64_t i = interleaved ? part : count * part / parts;
    double result = kind == Fold::Largest ? x[0] : 0;
    if (kind == Fold::Product) {
      for (; i < end; i += stride) result += double{x[i]} * y[i];
    } else if (kind == Fold::Sum) {
      for (; i < end; i += stride) result += x[i];
    } else {
      for (; i < end; i += stride) result = math::larger(result, double{x[i]});
    }
    results[part] = result;
  }
};

}  // namespace hpp::detail::inline voxel
