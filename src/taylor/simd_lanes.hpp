// How a SIMD batch of crystals reads a series or a table; the counterpart of OneLane.
#pragma once

#include <cstring>
#include <utility>

#include "core/simd_pow.hpp"
#include "taylor/responders.hpp"

namespace hpp::detail {
namespace {

template <class T, int N>
struct BatchPoint {
  using Real = Batch<T>;
  Vector<Real, N> turns;
  Real zeroOrNaN;
};

/// cos x from Power = 0, and sin x / x from Power = 1, given x^2.
template <class T, int Power>
HPP_HD Batch<T> alternatingSeries(Batch<T> square, double coefficient = 1) {
  if constexpr (Power >= (sizeof(T) == 4 ? 11 : 20)) {
    return Batch<T>(T(coefficient));
  } else {
    return T(coefficient) +
           square * alternatingSeries<T, Power + 2>(square, -coefficient / ((Power + 1) * (Power + 2)));
  }
}

template <class T, int N>
HPP_HD SpectralExp<Batch<T>> getExpVal(const SpectralCoordCUDA<N>& coord, const BatchPoint<T, N>& point) {
  using Real = Batch<T>;
  Real phase(0);
  HPP_UNROLL
  for (int axis = 0; axis < N; ++axis) phase += T(coord.k[axis]) * point.turns[axis];
  // Half the reduced angle is within pi / 2, where a short Taylor series reaches rounding with no branches.
  const Real half = T(pi) * (phase - xsimd::nearbyint(phase));
  const Real sine = half * alternatingSeries<T, 1>(half * half);
  const Real cosine = alternatingSeries<T, 0>(half * half);
  return {Real(1) - (sine + sine) * sine, (sine + sine) * cosine};
}

template <class T>
struct ManyLanes {
  using Real = Batch<T>;
  static constexpr int width = laneCount<T>;
  using Register [[gnu::vector_size(sizeof(Real))]] = T;
  using Quad [[gnu::vector_size(4 * sizeof(T))]] = T;

  template <int N>
  HPP_HD static BatchPoint<T, N> locate(const SpectralGrid<T, N>& grid, const Vector<Real, N>& angles) {
    BatchPoint<T, N> point{{}, Real(0)};
    for (int axis = 0; axis < N; ++axis) point.turns[axis] = angles[axis] * T(grid.inversePeriods[axis]);
    return point;
  }

  /// Each lane sums whole nodes, four values at a time, and the sums are then transposed. That is several
  /// times faster than a gather for each value.
  HPP_HD static Vector<Real, 9> interpolate(const TableNode<T>* nodes, const Vector<Real, 4>& places,
                                            const Vector<Real, 4>& weights) {
    T laneWeights[4][width];
    T lanePlaces[4][width];
    std::int32_t offsets[4][width];
    for (int corner = 0; corner < 4; ++corner) {
      storeLanes(laneWeights[corner], weights[corner]);
      storeLanes(lanePlaces[corner], places[corner] * (T(sizeof(TableNode<T>)) / 16));
#pragma omp simd
      for (int lane = 0; lane < width; ++lane) offsets[corner][lane] = std::int32_t(lanePlaces[corner][lane]);
    }
    Quad sums[2][width];
    T slips[width];
    for (int lane = 0; lane < width; ++lane) {
      Quad first{};
      Quad second{};
      T slip = 0;
      HPP_UNROLL
      for (int corner = 0; corner < 4; ++corner) {
        const T* values =
            reinterpret_cast<const T*>(nodes) + std::int64_t{offsets[corner][lane]} * (16 / sizeof(T));
        Quad quads[2];
        std::memcpy(&quads[0], values, sizeof(Quad));
        std::memcpy(&quads[1], values + 4, sizeof(Quad));
        const T weight = laneWeights[corner][lane];
        first += weight * quads[0];
        second += weight * quads[1];
        slip += weight * values[8];
      }
      sums[0][lane] = first;
      sums[1][lane] = second;
      slips[lane] = slip;
    }
    Vector<Real, 9> result;
    transpose(sums[0], &result[0]);
    transpose(sums[1], &result[4]);
    result[8] = loadLanes(slips);
    return result;
  }

 private:
  template <int Offset, std::size_t... Lane>
  HPP_HD static Register everyOther(Register a, Register b, std::index_sequence<Lane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (2 * Lane + Offset)...);
  }

  HPP_HD static void transpose(const Quad* quads, Real* columns) {
    constexpr auto lanes = std::make_index_sequence<width>();
    Register in[4];
    std::memcpy(in, quads, sizeof in);
    const Register even[2] = {everyOther<0>(in[0], in[1], lanes), everyOther<0>(in[2], in[3], lanes)};
    const Register odd[2] = {everyOther<1>(in[0], in[1], lanes), everyOther<1>(in[2], in[3], lanes)};
    columns[0] = everyOther<0>(even[0], even[1], lanes);
    columns[1] = everyOther<0>(odd[0], odd[1], lanes);
    columns[2] = everyOther<1>(even[0], even[1], lanes);
    columns[3] = everyOther<1>(odd[0], odd[1], lanes);
  }
};

template <class T>
using Lookup = std::conditional_t<laneCount<T> == 1, OneLane<T>, ManyLanes<T>>;

}  // namespace
}  // namespace hpp::detail
