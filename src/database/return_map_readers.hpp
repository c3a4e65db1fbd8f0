// A return-map database as kernels read it. Each reader gives the solution of d(stress) + softness stress =
// unitDrive, where the strengths are the systems' ratios and the reference rate is 1. The drive and the
// response have crystal components, and the softness is from 0 to infinity. `Reads` is a Lookup.
#pragma once

#include "database/responders.hpp"
#include "database/return_map_chart.hpp"

namespace hpp::detail::inline database {

template <class T>
struct ReturnMapSeries {
  using Scalar = T;

  ReturnMapChart<T> chart;
  SpectralUnifiedView<T, returnMapRank, 9> series;

  template <class Reads, class Real>
  HPP_HD CrystalResponse<Real> respond(const Deviator<Real>& unitDrive, Real softness) const {
    return chart.respond(unitDrive, softness, [&](const ChartPoint<Real>& point) HPP_INLINE_LAMBDA {
      return getIDFTReal(series, Reads::locate(series.grid, point));
    });
  }
};

/// A regular grid over the chart, read in the simplex of six nodes that holds the point. Neighbouring cells
/// are cut into simplices as mirror images, so that no diagonal is favoured and their errors cancel.
template <class T>
struct ReturnMapTable {
  using Scalar = T;

  ReturnMapChart<T> chart;
  const ReturnMapNode* nodes;
  ChartPoint<T> cellsPerUnit;  ///< Rounded down, so that no point is beyond the last node.
  ChartPoint<T> strides;       ///< Node numbers stay below 2^24, so floating point holds them exactly.
  Vector<T, 9> units;          ///< Of the nodes' whole numbers.

  template <class Reads, class Real>
  HPP_HD CrystalResponse<Real> respond(const Deviator<Real>& unitDrive, Real softness) const {
    return chart.respond(unitDrive, softness, [&](ChartPoint<Real> point) HPP_INLINE_LAMBDA {
      // The nodes are even in atan(k / k0), which resolves small and large softnesses too.
      point[0] = within(quadrantAngle(math::sqrt(point[0]), math::sqrt(math::constant<Real>(1) - point[0])),
                        T(pi / 2));
      const Simplex<Real, returnMapRank + 1> around = simplexOf(point);
      Vector<Real, 9> values = Reads::interpolate(nodes, around.places, around.weights);
      HPP_UNROLL
      for (int i = 0; i < 9; ++i) values[i] *= Real(units[i]);
      return values;
    });
  }

  /// It starts at the nearest node whose indices are all even, and steps along the axes towards the point,
  /// first along that on which the point is farthest.
  template <class Real>
  HPP_HD Simplex<Real, returnMapRank + 1> simplexOf(const ChartPoint<Real>& point) const {
    const Real zero = math::constant<Real>(0);
    const Real half = math::constant<Real>(0.5);
    Simplex<Real, returnMapRank + 1> simplex;
    simplex.places[0] = zero;
    ChartPoint<Real> distances;
    ChartPoint<Real> steps;
    HPP_UNROLL
    for (int axis = 0; axis < returnMapRank; ++axis) {
      const Real position = point[axis] * Real(cellsPerUnit[axis]);
      const Real pairs = math::floor(half * position + half);
      const Real offset = position - (pairs + pairs);
      simplex.places[0] += (pairs + pairs) * Real(strides[axis]);
      distances[axis] = math::abs(offset);
      steps[axis] = math::where(offset < zero, Real(-strides[axis]), Real(strides[axis]));
      // Insertion keeps the distances so far in descending order.
      HPP_UNROLL
      for (int at = axis; at > 0; --at) {
        const auto farther = distances[at] > distances[at - 1];
        const Real distance = distances[at];
        const Real step = steps[at];
        distances[at] = math::smaller(distance, distances[at - 1]);
        distances[at - 1] = math::larger(distance, distances[at - 1]);
        steps[at] = math::where(farther, steps[at - 1], step);
        steps[at - 1] = math::where(farther, step, steps[at - 1]);
      }
    }
    simplex.weights[0] = math::constant<Real>(1) - distances[0];
    HPP_UNROLL
    for (int at = 0; at < returnMapRank; ++at) {
      simplex.places[at + 1] = simplex.places[at] + steps[at];
      simplex.weights[at + 1] = at + 1 < returnMapRank ? distances[at] - distances[at + 1] : distances[at];
    }
    return simplex;
  }
};

}  // namespace hpp::detail::inline database
