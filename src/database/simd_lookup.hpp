// How a SIMD batch of crystals reads a series or a table.
#pragma once

#include <cstring>
#include <utility>

#include "core/simd_lanes.hpp"
#include "database/responders.hpp"

namespace hpp::detail::inline database {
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

}  // namespace

template <class T>
struct Lookup<SimdLanes<T>> {
  using Real = Batch<T>;
  static constexpr int width = laneCount<T>;
  using Register [[gnu::vector_size(sizeof(Real))]] = T;
  using Indices [[gnu::vector_size(width * sizeof(std::int32_t))]] = std::int32_t;
  /// The most of a node's first eight values that a register holds.
  static constexpr int run = width < 8 ? width : 8;
  using Run [[gnu::vector_size(run * sizeof(T))]] = T;

  template <int N>
  HPP_HD static BatchPoint<T, N> locate(const SpectralGrid<T, N>& grid, const Vector<Real, N>& angles) {
    BatchPoint<T, N> point{{}, Real(0)};
    for (int axis = 0; axis < N; ++axis) {
      const Real share = (angles[axis] - T(grid.lowers[axis])) * T(grid.inversePeriods[axis]);
      point.turns[axis] =
          grid.kinds[axis] == AxisKind::Periodic ? share : boundedTurns(share, Real(T(grid.slack(axis))));
    }
    return point;
  }

  /// Each lane sums whole nodes, and the sums are then transposed. That is several times faster than a gather
  /// for each value.
  template <bool Split = false>
  HPP_HD static Vector<Real, 9> interpolate(const TableNode<T>* nodes, const Vector<Real, 4>& places,
                                            const Vector<Real, 4>& weights) {
    static_assert((sizeof(TableNode<T>) << 24) < (1U << 31), "a node's offset fits in 32 bits");
    T laneWeights[4][width];
    std::uint32_t offsets[4][width];
    HPP_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      storeLanes(laneWeights[corner], weights[corner]);
      const Indices bytes = __builtin_convertvector(__builtin_bit_cast(Register, places[corner]), Indices) *
                            std::int32_t{sizeof(TableNode<T>)};
      std::memcpy(offsets[corner], &bytes, sizeof bytes);
    }
    Run sums[8 / run][width];
    T slips[width];
    for (int lane = 0; lane < width; ++lane) {
      Run sum[8 / run];
      T slip;
      HPP_UNROLL
      for (int corner = 0; corner < 4; ++corner) {
        const auto* values =
            reinterpret_cast<const T*>(reinterpret_cast<const char*>(nodes) + offsets[corner][lane]);
        const Run weight = laneWeights[corner][lane] - Run{};
        HPP_UNROLL
        for (int part = 0; part < 8 / run; ++part) {
          Run node;
          std::memcpy(&node, values + part * run, sizeof node);
          sum[part] = corner == 0 ? weight * node : sum[part] + weight * node;
        }
        slip = corner == 0 ? weight[0] * values[8] : slip + weight[0] * values[8];
      }
      HPP_UNROLL
      for (int part = 0; part < 8 / run; ++part) sums[part][lane] = sum[part];
      slips[lane] = slip;
    }
    Vector<Real, 9> result;
    HPP_UNROLL
    for (int part = 0; part < 8 / run; ++part) transpose(sums[part], &result[part * run]);
    result[8] = loadLanes(slips);
    return result;
  }

  /// The nodes are copied side by side and transposed while they are still packed. All the copies come first,
  /// so that their cache misses overlap.
  template <int Corners>
  HPP_HD static Vector<Real, 9> interpolate(const ReturnMapNode* nodes, const Vector<Real, Corners>& places,
                                            const Vector<Real, Corners>& weights) {
    std::uint32_t offsets[Corners][width];
    HPP_UNROLL
    for (int corner = 0; corner < Corners; ++corner) {
      const Indices bytes = __builtin_convertvector(__builtin_bit_cast(Register, places[corner]), Indices) *
                            std::int32_t{sizeof(ReturnMapNode)};
      std::memcpy(offsets[corner], &bytes, sizeof bytes);
    }
    alignas(Register) ReturnMapNode copies[Corners][width];
    for (int lane = 0; lane < width; ++lane) {
      HPP_UNROLL
      for (int corner = 0; corner < Corners; ++corner) {
        std::memcpy(&copies[corner][lane], reinterpret_cast<const char*>(nodes) + offsets[corner][lane],
                    sizeof(ReturnMapNode));
      }
    }
    constexpr auto lanes = std::make_index_sequence<width>();
    Vector<Real, 9> sum = filled<Real, 9>(Real(0));
    HPP_UNROLL
    for (int corner = 0; corner < Corners; ++corner) {
      Indices words[4];
      HPP_UNROLL
      for (int part = 0; part < 4; ++part) {
        std::memcpy(&words[part], reinterpret_cast<const char*>(copies[corner]) + part * sizeof(Indices),
                    sizeof(Indices));
      }
      const Indices halves[4] = {
          everyOther<0>(words[0], words[1], lanes), everyOther<0>(words[2], words[3], lanes),
          everyOther<1>(words[0], words[1], lanes), everyOther<1>(words[2], words[3], lanes)};
      words[0] = everyOther<0>(halves[0], halves[1], lanes);
      words[1] = everyOther<0>(halves[2], halves[3], lanes);
      words[2] = everyOther<1>(halves[0], halves[1], lanes);
      words[3] = everyOther<1>(halves[2], halves[3], lanes);
      HPP_UNROLL
      for (int i = 0; i < 9; ++i) {
        const Register value = __builtin_convertvector(ReturnMapNode::get(words, i), Register);
        sum[i] += weights[corner] * __builtin_bit_cast(Real, value);
      }
    }
    return sum;
  }

 private:
  template <int Offset, class Values, std::size_t... Lane>
  HPP_HD static Values everyOther(Values a, Values b, std::index_sequence<Lane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (2 * Lane + Offset)...);
  }

  /// Each round moves the lowest bit of a value's place to the top.
  HPP_HD static void transpose(const Run* runs, Real* columns) {
    constexpr auto lanes = std::make_index_sequence<width>();
    Register rows[run];
    HPP_UNROLL
    for (int row = 0; row < run; ++row) std::memcpy(&rows[row], runs + row * (width / run), sizeof(Register));
    HPP_UNROLL
    for (int left = run; left > 1; left /= 2) {
      Register last[run];
      HPP_UNROLL
      for (int row = 0; row < run; ++row) last[row] = rows[row];
      HPP_UNROLL
      for (int pair = 0; pair < run / 2; ++pair) {
        rows[pair] = everyOther<0>(last[2 * pair], last[2 * pair + 1], lanes);
        rows[run / 2 + pair] = everyOther<1>(last[2 * pair], last[2 * pair + 1], lanes);
      }
    }
    HPP_UNROLL
    for (int column = 0; column < run; ++column) columns[column] = rows[column];
  }
};

}  // namespace hpp::detail::inline database
