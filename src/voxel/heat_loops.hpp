// Loop bodies of the heat step. Each term is divided by minus the diffusivity, as the Poisson solver wants
// it.
#pragma once

#include "voxel/neighbours.hpp"

namespace hpp::detail {

template <class T>
struct HeatSources {
  const T* rise;
  T screening;
  const T* power;  ///< May be null.
  T powerFactor;
  T* target;

  HPP_HD void operator()(std::int64_t cell) const {
    target[cell] = -screening * rise[cell] - (power != nullptr ? powerFactor * power[cell] : 0);
  }
};

/// A field's planes just outside a slab, going round the box.
template <class T>
struct AdjacentPlanes {
  const T* below = nullptr;
  const T* above = nullptr;
};

/// Adds the net outflow of heat. Both cells of a face give it the same value, which conserves energy. The
/// value is the mean of the two, leaning upstream just enough that no temperature overshoots.
template <class T>
struct Advect {
  Cell cells;  ///< Of the slab.
  const T* flux;
  Vector3<T> exchangeRates;  ///< The diffusivity over the spacing squared.
  Vector3<bool> periodic;
  Vector3<bool> held;  ///< Liquid enters at `inflow` along such an axis; along others it goes round the box.
  T inflow;
  const T* rise;  ///< Null for zero.
  T factor;
  T* target;
  bool bottom;  ///< Whether the slab begins where the box does.
  bool top;
  const T* fluxBelow = nullptr;  ///< Into the slab's first plane.
  AdjacentPlanes<T> riseAround = {};

  HPP_HD void operator()(std::int64_t cell) const {
    const Neighbours around(cells, cell);
    const std::int64_t count = cells[0] * cells[1] * cells[2];
    const auto at = [&](const T* array, std::int64_t index) { return rise != nullptr ? array[index] : T(0); };
    const T own = at(rise, cell);
    T outflow = 0;
    HPP_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const auto carried = [&](T outward, T other, bool atWall) {
        const T beyond = atWall && held[axis] ? inflow : other;
        const T conduction = atWall && !periodic[axis] ? 0 : exchangeRates[axis];
        const T lean = math::larger(math::abs(outward) / 2 - conduction, T(0));
        return outward * (own + beyond) / 2 + lean * (own - beyond);
      };
      const bool first = around.position[axis] == 0;
      const bool last = around.position[axis] == cells[axis] - 1;
      // From the last plane, Neighbours goes round to the first, so its index is also one within a plane.
      outflow += carried(flux[axis * count + cell],
                         at(axis == 2 && last ? riseAround.above : rise, around.high[axis]),
                         last && (axis < 2 || top));
      if (axis == 2 && first) {
        outflow += carried(-fluxBelow[cell], at(riseAround.below, cell), bottom);
      } else {
        outflow += carried(-flux[axis * count + around.low[axis]], at(rise, around.low[axis]), first);
      }
    }
    target[cell] += factor * outflow;
  }
};

}  // namespace hpp::detail
